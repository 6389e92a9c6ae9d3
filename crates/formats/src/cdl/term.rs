//! Values and expressions.

use std::rc::Rc;

/// What a variable holds.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Nothing yet: the variable is not available.
    Unset,
    /// Something that the choreography does not spell out.
    Unknown,
    Bool(bool),
    Int(i32),
    Text(Rc<str>),
}

/// Integers beyond this are unknown, which leaves room to encode the other values beside them.
const LARGEST: i64 = 1_000_000_000;

impl Value {
    /// The value of a literal. In XML data `'3'` is `3` and `'true'` is `true()`.
    pub fn literal(text: &str) -> Self {
        match (text, text.parse::<f64>()) {
            ("true", _) => Self::Bool(true),
            ("false", _) => Self::Bool(false),
            (_, Ok(number)) if number.is_finite() && number.fract() == 0.0 => Self::int(number as i64),
            (_, Ok(number)) if number.is_finite() => Self::Unknown,
            _ => Self::Text(text.into()),
        }
    }

    fn int(number: i64) -> Self {
        if (-LARGEST..=LARGEST).contains(&number) { Self::Int(number as i32) } else { Self::Unknown }
    }

    /// XPath's `boolean()`.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Unset | Self::Unknown => None,
            Self::Bool(truth) => Some(*truth),
            Self::Int(number) => Some(*number != 0),
            Self::Text(text) => Some(!text.is_empty()),
        }
    }
}

/// An expression over variables of type `V`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term<V> {
    Value(Value),
    Variable(V),
    Apply(Op, Vec<Term<V>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Not,
    And,
    Or,
    Equal,
    Less,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// Whether its argument has a value.
    Available,
    /// Whether two lists of words have one in common. An unset variable is the empty list.
    Among,
    /// Something that is not evaluated, told from others by this text.
    Opaque(Rc<str>),
}

impl<V> Term<V> {
    pub const UNKNOWN: Self = Self::Value(Value::Unknown);

    pub fn bool(truth: bool) -> Self {
        Self::Value(Value::Bool(truth))
    }

    pub fn text(text: &str) -> Self {
        Self::Value(Value::Text(text.into()))
    }

    pub fn negated(self) -> Self {
        Self::Apply(Op::Not, vec![self])
    }

    pub fn is(&self, truth: bool) -> bool {
        matches!(self, Self::Value(Value::Bool(it)) if *it == truth)
    }

    /// Calls `each` with it and all terms inside it.
    pub fn visit<'t>(&'t self, each: &mut impl FnMut(&'t Self)) {
        each(self);
        if let Self::Apply(_, arguments) = self {
            arguments.iter().for_each(|argument| argument.visit(each));
        }
    }

    pub fn variables(&self) -> Vec<&V> {
        let mut found = Vec::new();
        self.visit(&mut |term| {
            if let Self::Variable(variable) = term {
                found.push(variable);
            }
        });
        found
    }
}

/// `op` applied to two values that are set.
pub fn binary(op: &Op, a: &Value, b: &Value) -> Value {
    let (a, b) = match (op, a, b) {
        (_, Value::Unknown, _) | (_, _, Value::Unknown) => return Value::Unknown,
        (Op::Equal, Value::Bool(_), _) | (Op::Equal, _, Value::Bool(_)) => {
            return Value::Bool(a.truth() == b.truth());
        }
        (Op::Equal, ..) => return Value::Bool(a == b),
        (_, Value::Int(a), Value::Int(b)) => (i64::from(*a), i64::from(*b)),
        _ => return Value::Unknown,
    };
    match op {
        Op::Less => Value::Bool(a < b),
        Op::Add => Value::int(a + b),
        Op::Subtract => Value::int(a - b),
        Op::Multiply => Value::int(a * b),
        Op::Divide if b != 0 && a % b == 0 => Value::int(a / b),
        Op::Remainder if b != 0 => Value::int(a % b),
        _ => Value::Unknown,
    }
}
