//! Conditions on whole states, clocks included, and the queries made of them.

use super::{Expr, Place, UnaryOp};

/// A relation between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `>=`
    Ge,
    /// `>`
    Gt,
}

impl Comparison {
    /// Whether `a` and `b` are so related.
    #[inline(always)]
    pub fn holds(self, a: i64, b: i64) -> bool {
        match self {
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Ge => a >= b,
            Self::Gt => a > b,
        }
    }

    /// The relation that holds exactly when this one does not.
    #[must_use]
    pub fn negated(self) -> Self {
        match self {
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ge => Self::Lt,
            Self::Gt => Self::Le,
        }
    }

    /// The same relation with its sides swapped.
    #[must_use]
    pub fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Ge => Self::Le,
            Self::Gt => Self::Lt,
            symmetric => symmetric,
        }
    }
}

/// `clock - minus` compared with `bound`.
#[derive(Clone, Debug, PartialEq)]
pub struct ClockTest {
    /// The clock.
    pub clock: Place,
    /// The other clock of a diagonal constraint.
    pub minus: Option<Place>,
    /// The relation.
    pub comparison: Comparison,
    /// The number on the right.
    pub bound: Expr,
}

/// A guard, an invariant or a state formula, in negation normal form.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// A condition on variables and locations, without side effects.
    Data(Expr),
    /// A condition on clocks.
    Clock(Box<ClockTest>),
    /// The conjunction.
    All(Vec<Condition>),
    /// The disjunction.
    Any(Vec<Condition>),
    /// With `true`: no transition is possible, now or after a delay. With `false`: one is. For queries only.
    Deadlock(bool),
}

impl Condition {
    /// The condition that always holds.
    pub const TRUE: Self = Self::Data(Expr::Const(1));

    /// One clock compared with a number.
    pub fn clock(clock: impl Into<Place>, comparison: Comparison, bound: Expr) -> Self {
        Self::Clock(Box::new(ClockTest { clock: clock.into(), minus: None, comparison, bound }))
    }

    /// The conjunction, simplified.
    pub fn all(parts: impl IntoIterator<Item = Condition>) -> Self {
        Self::junction(true, parts)
    }

    /// The disjunction, simplified.
    pub fn any(parts: impl IntoIterator<Item = Condition>) -> Self {
        Self::junction(false, parts)
    }

    /// Puts all the data first, as one expression, so that it can rule a case out before clocks are read.
    fn junction(neutral: bool, parts: impl IntoIterator<Item = Condition>) -> Self {
        let (mut data, mut rest) = (Vec::new(), Vec::new());
        for part in parts {
            let inner = match part {
                Self::All(inner) if neutral => inner,
                Self::Any(inner) if !neutral => inner,
                part => vec![part],
            };
            for part in inner {
                match part {
                    Self::Data(expr) => data.push(expr),
                    part => rest.push(part),
                }
            }
        }
        match if neutral { Expr::all(data) } else { Expr::any(data) } {
            Expr::Const(value) if (value != 0) != neutral || rest.is_empty() => {
                return Self::Data(Expr::Const(value));
            }
            Expr::Const(_) => {}
            data => rest.insert(0, Self::Data(data)),
        }
        match rest.len() {
            1 => rest.remove(0),
            _ if neutral => Self::All(rest),
            _ => Self::Any(rest),
        }
    }

    /// The negation.
    #[must_use]
    pub fn negated(self) -> Self {
        match self {
            Self::Data(Expr::Unary(UnaryOp::Not, inner)) => Self::Data(*inner),
            Self::Data(expr) => Self::Data(Expr::unary(UnaryOp::Not, expr)),
            Self::Clock(test) => {
                Self::Clock(Box::new(ClockTest { comparison: test.comparison.negated(), ..*test }))
            }
            Self::All(parts) => Self::any(parts.into_iter().map(Self::negated)),
            Self::Any(parts) => Self::all(parts.into_iter().map(Self::negated)),
            Self::Deadlock(stuck) => Self::Deadlock(!stuck),
        }
    }

    /// Whether, for any values of the variables, it is a conjunction of clock constraints.
    pub fn is_convex(&self) -> bool {
        match self {
            Self::Data(_) => true,
            Self::Clock(test) => test.comparison != Comparison::Ne,
            Self::All(parts) => parts.iter().all(Self::is_convex),
            Self::Any(parts) => {
                parts.iter().all(Self::is_convex)
                    && parts.iter().filter(|part| !matches!(part, Self::Data(_))).count() <= 1
            }
            Self::Deadlock(_) => false,
        }
    }
}

/// A question about a network.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// `E<> p`: some reachable state satisfies `p`.
    Possibly(Condition),
    /// `A[] p`: every reachable state satisfies `p`.
    Invariantly(Condition),
    /// `E[] p`: on some maximal run every state satisfies `p`.
    PotentiallyAlways(Condition),
    /// `A<> p`: on every maximal run some state satisfies `p`.
    Eventually(Condition),
    /// `p --> q`: from every reachable state that satisfies `p`, every maximal run meets `q`.
    LeadsTo(Condition, Condition),
    /// `sup{p}: a, b` or `inf{p}: a, b`: each quantity's extreme over the reachable states that satisfy `p`.
    Extreme(Objective, Condition, Vec<Quantity>),
}

/// Which extreme is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The least upper bound.
    Supremum,
    /// The greatest lower bound.
    Infimum,
}

/// What an extreme is asked of.
#[derive(Clone, Debug, PartialEq)]
pub enum Quantity {
    /// An integer expression.
    Data(Expr),
    /// A clock.
    Clock(Place),
}
