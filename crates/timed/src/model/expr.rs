//! Expressions and statements over the discrete variables.

use super::{Comparison, FunctionId, LocationId, ProcessId, VariableId};

/// A variable, or an element or a field of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The whole that it is part of.
    pub root: Root,
    /// The way from the whole to the part.
    pub path: Vec<Selector>,
}

impl Place {
    /// One of its elements or fields.
    #[must_use]
    pub fn select(mut self, selector: Selector) -> Self {
        self.path.push(selector);
        self
    }
}

impl From<VariableId> for Place {
    fn from(variable: VariableId) -> Self {
        Self { root: Root::Variable(variable), path: Vec::new() }
    }
}

/// Where a [`Place`] starts.
#[derive(Clone, Debug, PartialEq)]
pub enum Root {
    /// A variable.
    Variable(VariableId),
    /// The array or record that a call returns.
    Result(FunctionId, Vec<Operand>),
    /// The first place if the condition holds, else the second.
    Either(Box<(Expr, Place, Place)>),
}

/// A step into an array or a record.
#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    /// The element with this index.
    Index(Expr),
    /// The field at this position.
    Field(usize),
}

/// What is passed to a function or returned from it.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A number.
    Value(Expr),
    /// Anything for a reference parameter, or an array or a record to be copied.
    Place(Place),
}

/// An integer expression. Anything but 0 is true.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// A constant.
    Const(i64),
    /// The number stored at a place.
    Read(Place),
    /// Whether a process is in a location.
    At(ProcessId, LocationId),
    /// An operator on one number.
    Unary(UnaryOp, Box<Expr>),
    /// An operator on two numbers.
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// Whether all are true. It stops at the first that is not.
    All(Vec<Expr>),
    /// Whether any is true. It stops at the first that is.
    Any(Vec<Expr>),
    /// The sum.
    Sum(Vec<Expr>),
    /// The second if the first is true, else the third.
    If(Box<[Expr; 3]>),
    /// Stores a number, combined with the old one if there is an operator, and yields what it stored.
    Assign(Place, Option<BinaryOp>, Box<Expr>),
    /// Adds 1 or -1 and yields the old number.
    PostAdd(Place, i64),
    /// Copies an array or a record from the second place to the first.
    Copy(Box<[Place; 2]>),
    /// Whether two arrays or records are equal.
    Same(Box<[Place; 2]>),
    /// Sets a clock to a number, plus the value of another clock if one is given.
    SetClock(Place, Option<Box<Place>>, Box<Expr>),
    /// Calls a function that returns a number or nothing.
    Call(FunctionId, Vec<Operand>),
    /// A feature, by name, that the engine lacks. To evaluate it makes the verdict unknown.
    Unsupported(String),
}

/// The constructors fold constants, and leave what would fail, such as `1 / 0`, to fail when it is run.
impl Expr {
    /// The value, if it is a constant.
    pub fn constant(&self) -> Option<i64> {
        if let Self::Const(value) = *self { Some(value) } else { None }
    }

    /// `op operand`.
    pub fn unary(op: UnaryOp, operand: Expr) -> Self {
        match operand.constant().map(|value| op.apply(value)) {
            Some(Ok(value)) => Self::Const(value),
            _ => Self::Unary(op, Box::new(operand)),
        }
    }

    /// `left op right`.
    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Self {
        match left.constant().zip(right.constant()).map(|(left, right)| op.apply(left, right)) {
            Some(Ok(value)) => Self::Const(value),
            _ => Self::Binary(op, Box::new([left, right])),
        }
    }

    /// The comparison of two numbers.
    pub fn compare(left: Expr, comparison: Comparison, right: Expr) -> Self {
        Self::binary(BinaryOp::Compare(comparison), left, right)
    }

    /// `condition ? then : otherwise`.
    pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Self {
        match condition.constant() {
            Some(0) => otherwise,
            Some(_) => then,
            None => Self::If(Box::new([condition, then, otherwise])),
        }
    }

    /// The conjunction.
    pub fn all(parts: impl IntoIterator<Item = Expr>) -> Self {
        Self::junction(true, parts)
    }

    /// The disjunction.
    pub fn any(parts: impl IntoIterator<Item = Expr>) -> Self {
        Self::junction(false, parts)
    }

    fn junction(neutral: bool, parts: impl IntoIterator<Item = Expr>) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match part {
                Self::Const(value) if (value != 0) == neutral => {}
                // What comes before a deciding constant still runs, for it may fail or have effects.
                Self::Const(_) => {
                    kept.push(Self::Const(i64::from(!neutral)));
                    break;
                }
                Self::All(inner) if neutral => kept.extend(inner),
                Self::Any(inner) if !neutral => kept.extend(inner),
                part => kept.push(part),
            }
        }
        match kept.len() {
            0 => Self::Const(i64::from(neutral)),
            1 => kept.remove(0).truth(),
            _ if neutral => Self::All(kept),
            _ => Self::Any(kept),
        }
    }

    /// 1 if it is true, else 0.
    #[must_use]
    pub fn truth(self) -> Self {
        if self.is_truth_value() { self } else { Self::compare(self, Comparison::Ne, Self::Const(0)) }
    }

    /// Whether its form alone shows that it is 0 or 1.
    pub fn is_truth_value(&self) -> bool {
        matches!(
            self,
            Self::Const(0 | 1)
                | Self::At(..)
                | Self::All(_)
                | Self::Any(_)
                | Self::Same(_)
                | Self::Unary(UnaryOp::Not, _)
                | Self::Binary(BinaryOp::Compare(_), _)
        )
    }
}

const OVERFLOW: &str = "arithmetic overflow";

/// An operator on one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `-a`
    Negate,
    /// `!a`
    Not,
    /// `abs(a)`
    Abs,
}

impl UnaryOp {
    /// The result, or why there is none.
    #[inline]
    pub fn apply(self, a: i64) -> Result<i64, &'static str> {
        match self {
            Self::Negate => a.checked_neg().ok_or(OVERFLOW),
            Self::Not => Ok(i64::from(a == 0)),
            Self::Abs => a.checked_abs().ok_or(OVERFLOW),
        }
    }
}

/// An operator on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, rounded towards 0.
    Div,
    /// `a % b`, with the sign of `a`.
    Rem,
    /// `a ** b`
    Pow,
    /// The lesser.
    Min,
    /// The greater.
    Max,
    /// `a & b`
    BitAnd,
    /// `a | b`
    BitOr,
    /// `a ^ b`
    BitXor,
    /// `a << b`, on 32 bits.
    Shl,
    /// `a >> b`
    Shr,
    /// 1 if the comparison holds, else 0.
    Compare(Comparison),
}

impl BinaryOp {
    /// A different number for each.
    pub(crate) fn number(self) -> i64 {
        use BinaryOp::*;
        match self {
            Compare(comparison) => -2 - comparison as i64,
            _ => {
                let others = [Add, Sub, Mul, Div, Rem, Pow, Min, Max, BitAnd, BitOr, BitXor, Shl, Shr];
                others.iter().take_while(|&&other| other != self).count() as i64
            }
        }
    }

    /// The result, or why there is none.
    #[inline(always)]
    pub fn apply(self, a: i64, b: i64) -> Result<i64, &'static str> {
        match self {
            Self::Add => a.checked_add(b).ok_or(OVERFLOW),
            Self::Sub => a.checked_sub(b).ok_or(OVERFLOW),
            Self::Mul => a.checked_mul(b).ok_or(OVERFLOW),
            Self::Div | Self::Rem if b == 0 => Err("division by zero"),
            Self::Div => a.checked_div(b).ok_or(OVERFLOW),
            Self::Rem => a.checked_rem(b).ok_or(OVERFLOW),
            Self::Pow if b < 0 => Err("a negative exponent"),
            Self::Pow => u32::try_from(b).ok().and_then(|b| a.checked_pow(b)).ok_or(OVERFLOW),
            Self::Min => Ok(a.min(b)),
            Self::Max => Ok(a.max(b)),
            Self::BitAnd => Ok(a & b),
            Self::BitOr => Ok(a | b),
            Self::BitXor => Ok(a ^ b),
            Self::Shl | Self::Shr if b < 0 => Err("a shift by a negative number"),
            Self::Shl => Ok(i64::from((a << b.min(32)) as i32)),
            Self::Shr => Ok(a >> b.min(63)),
            Self::Compare(comparison) => Ok(i64::from(comparison.holds(a, b))),
        }
    }
}

/// A step of an update or a function.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// Evaluates an expression for its effect.
    Do(Expr),
    /// Gives a local its initial value again.
    Initialise(VariableId),
    /// Runs the first block if the condition is true, else the second.
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// A `while`, `for` or `do` loop.
    Loop {
        /// The loop goes on while this is true.
        condition: Expr,
        /// Whether the first round runs without a test.
        at_least_once: bool,
        /// One round.
        body: Vec<Statement>,
        /// What is evaluated after each round.
        step: Vec<Expr>,
    },
    /// Runs the block with each value in the range of a local.
    ForEach(VariableId, Vec<Statement>),
    /// Leaves the innermost loop.
    Break,
    /// Ends the round of the innermost loop.
    Continue,
    /// Leaves the function.
    Return(Option<Operand>),
}

impl Statement {
    /// `place = value`.
    pub fn assign(place: impl Into<Place>, value: Expr) -> Self {
        Self::Do(Expr::Assign(place.into(), None, Box::new(value)))
    }

    /// `clock = value`.
    pub fn set_clock(clock: impl Into<Place>, value: Expr) -> Self {
        Self::Do(Expr::SetClock(clock.into(), None, Box::new(value)))
    }
}
