//! Arithmetic and comparisons, on integers, clocks and floating-point constants.

use flowproof_timed::model::{BinaryOp, ClockTest, Comparison, Condition, Expr, UnaryOp};

use super::Elaborator;
use super::types::{REAL, contains, is_data, noun, same_shape};
use super::value::{Difference, Value};
use crate::automata::flaw::Result;
use crate::automata::identifiers::is_library_function;
use crate::automata::syntax::ast;

impl Elaborator<'_> {
    pub(super) fn minus(&mut self, operand: &ast::Expr) -> Result<Value> {
        let value = self.value(operand)?;
        match self.load(value) {
            Value::Number(number) => Ok(Value::Number(Expr::unary(UnaryOp::Negate, number))),
            other => {
                self.apply(BinaryOp::Sub, (Value::Number(Expr::Const(0)), operand.at), (other, operand.at))
            }
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, [left, right]: &[ast::Expr; 2]) -> Result<Value> {
        let (a, b) = (self.value(left)?, self.value(right)?);
        self.apply(op, (a, left.at), (b, right.at))
    }

    pub(super) fn sum(&mut self, terms: &[(BinaryOp, ast::Expr)]) -> Result<Value> {
        let first = &terms[0].1;
        let mut sum = self.value(first)?;
        for (op, term) in &terms[1..] {
            let value = self.value(term)?;
            sum = self.apply(*op, (sum, first.at), (value, term.at))?;
        }
        Ok(sum)
    }

    /// Each operand comes with its offset.
    pub(super) fn apply(&self, op: BinaryOp, left: (Value, usize), right: (Value, usize)) -> Result<Value> {
        use Value::{Clocks, Number, Place, Real};
        Ok(match (self.load(left.0), self.load(right.0)) {
            (Number(a), Number(b)) => Number(arithmetic(op, a, b)),
            (a @ (Number(_) | Clocks(_)), b @ (Number(_) | Clocks(_))) => {
                on_clocks(op, a, b).unwrap_or(Real(None))
            }
            (a @ (Number(_) | Clocks(_) | Real(_)), b @ (Number(_) | Clocks(_) | Real(_))) => {
                a.as_real().zip(b.as_real()).map_or(Real(None), |(a, b)| on_reals(op, a, b))
            }
            (Place(a, _), b)
                if let BinaryOp::Compare(comparison @ (Comparison::Eq | Comparison::Ne)) = op
                    && is_data(self.network.type_of(&a)) =>
            {
                let ty = self.network.type_of(&a);
                match b {
                    Place(..) if contains(ty, &|part| *part == REAL) => Real(None),
                    Place(b, _) if same_shape(ty, self.network.type_of(&b)) => {
                        let same = Expr::Same(Box::new([a, b]));
                        Number(if comparison == Comparison::Eq {
                            same
                        } else {
                            Expr::unary(UnaryOp::Not, same)
                        })
                    }
                    other => return Err(self.mismatch(&noun(ty), &other, right.1)),
                }
            }
            (a, b) => Number(Expr::binary(op, self.as_number(a, left.1)?, self.as_number(b, right.1)?)),
        })
    }
}

impl Value {
    pub(super) fn as_real(&self) -> Option<f64> {
        match self {
            Self::Real(value) => *value,
            Self::Number(number) => number.constant().map(|value| value as f64),
            _ => None,
        }
    }
}

/// Keeps a long sum flat.
fn arithmetic(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let additive = |op| matches!(op, BinaryOp::Add | BinaryOp::Sub);
    let mut terms = match left {
        Expr::Sum(terms) if additive(op) => terms,
        Expr::Binary(last, ref operands)
            if additive(op) && additive(last) && matches!(operands[0], Expr::Binary(..)) =>
        {
            vec![left]
        }
        left => return Expr::binary(op, left, right),
    };
    terms.push(if op == BinaryOp::Add { right } else { Expr::unary(UnaryOp::Negate, right) });
    Expr::Sum(terms)
}

/// `None` if the result is neither a difference of clocks nor a constraint on one.
fn on_clocks(op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    let difference = |value| match value {
        Value::Clocks(difference) => Some(*difference),
        Value::Number(offset) => Some(Difference { plus: None, minus: None, offset }),
        _ => None,
    };
    let (a, mut b) = (difference(left)?, difference(right)?);
    if op != BinaryOp::Add {
        (b.plus, b.minus) = (b.minus, b.plus);
    }
    if a.plus.is_some() && b.plus.is_some() || a.minus.is_some() && b.minus.is_some() {
        return None;
    }
    let (plus, minus) = (a.plus.or(b.plus), a.minus.or(b.minus));
    let combine = |op, a, b| match (a, b) {
        (a, Expr::Const(0)) => a,
        (Expr::Const(0), b) if op == BinaryOp::Add => b,
        (a, b) => arithmetic(op, a, b),
    };
    let test = match (op, plus) {
        (BinaryOp::Add | BinaryOp::Sub, plus) => {
            return Some(Value::Clocks(Box::new(Difference {
                plus,
                minus,
                offset: combine(op, a.offset, b.offset),
            })));
        }
        (BinaryOp::Compare(comparison), Some(clock)) => {
            ClockTest { clock, minus, comparison, bound: combine(BinaryOp::Sub, b.offset, a.offset) }
        }
        (BinaryOp::Compare(comparison), None) => {
            let bound = combine(BinaryOp::Sub, a.offset, b.offset);
            ClockTest { clock: minus?, minus: None, comparison: comparison.mirrored(), bound }
        }
        _ => return None,
    };
    Some(Value::Condition(Condition::Clock(Box::new(test))))
}

fn on_reals(op: BinaryOp, a: f64, b: f64) -> Value {
    Value::Real(match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a * b),
        BinaryOp::Div => Some(a / b),
        BinaryOp::Pow => Some(a.powf(b)),
        BinaryOp::Compare(comparison) if let Some(order) = a.partial_cmp(&b) => {
            return Value::Number(Expr::Const(comparison.holds(order as i64, 0).into()));
        }
        _ => None,
    })
}

/// A function of UPPAAL's floating-point library, evaluated if it is a common one and its arguments are known.
pub(super) fn library(name: &str, arguments: &[Option<f64>]) -> Option<Value> {
    let one = |function: fn(f64) -> f64| if let &[Some(a)] = arguments { Some(function(a)) } else { None };
    let two = |function: fn(f64, f64) -> f64| match arguments {
        &[Some(a), Some(b)] => Some(function(a, b)),
        _ => None,
    };
    Some(Value::Real(match name {
        "fint" => match one(f64::trunc).filter(|whole| whole.abs() <= i32::MAX.into()) {
            Some(whole) => return Some(Value::Number(Expr::Const(whole as i64))),
            None => None,
        },
        "abs" | "fabs" => one(f64::abs),
        "ceil" => one(f64::ceil),
        "floor" => one(f64::floor),
        "round" => one(f64::round),
        "trunc" => one(f64::trunc),
        "sqrt" => one(f64::sqrt),
        "exp" => one(f64::exp),
        "ln" | "log" => one(f64::ln),
        "log2" => one(f64::log2),
        "log10" => one(f64::log10),
        "pow" => two(f64::powf),
        "fmin" => two(f64::min),
        "fmax" => two(f64::max),
        _ => return is_library_function(name).then_some(Value::Real(None)),
    }))
}
