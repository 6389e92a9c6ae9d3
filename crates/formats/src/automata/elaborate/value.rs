//! What an expression can stand for, and the conversions between those.

use flowproof_timed::model::{Condition, Expr, Place, Root, Selector, Storage, Type};

use super::Elaborator;
use super::types::{REAL, noun};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast;

pub(super) const REALS: &str = "a guard or a variable that depends on a floating-point number, \
                                a hybrid clock or arithmetic on clocks";

#[derive(Debug)]
pub(super) enum Value {
    Number(Expr),
    /// A variable or a part of one, and whether it may be written.
    Place(Place, bool),
    /// A floating-point number, if it is a known constant.
    Real(Option<f64>),
    Clocks(Box<Difference>),
    /// A truth value that depends on clocks or on `deadlock`.
    Condition(Condition),
    /// Something that is done for its effect and has no value.
    Effect(Expr),
}

/// `plus - minus + offset`.
#[derive(Debug)]
pub(super) struct Difference {
    pub plus: Option<Place>,
    pub minus: Option<Place>,
    pub offset: Expr,
}

impl From<Condition> for Value {
    fn from(condition: Condition) -> Self {
        match condition {
            Condition::Data(expr) => Self::Number(expr),
            condition => Self::Condition(condition),
        }
    }
}

impl Elaborator<'_> {
    /// Reads a number or a clock from its place. Arrays, records and channels stay places.
    pub(super) fn load(&self, value: Value) -> Value {
        let Value::Place(place, writable) = value else { return value };
        match self.network.type_of(&place) {
            Type::Int(..) | Type::Bool => Value::Number(match self.constant_at(&place) {
                Some(&[value]) => Expr::Const(value.into()),
                _ => Expr::Read(place),
            }),
            Type::Clock => {
                Value::Clocks(Box::new(Difference { plus: Some(place), minus: None, offset: Expr::Const(0) }))
            }
            ty if *ty == REAL => Value::Real(None),
            _ => Value::Place(place, writable),
        }
    }

    /// The scalars at a fixed place in a constant.
    pub(super) fn constant_at(&self, place: &Place) -> Option<&[i32]> {
        let Root::Variable(id) = place.root else { return None };
        let variable = Some(self.network.variable(id)).filter(|it| it.storage == Storage::Constant)?;
        let (mut ty, mut offset) = (&variable.ty, 0);
        for selector in &place.path {
            offset += match (selector, ty) {
                (Selector::Index(index), Type::Array { element, first, length }) => {
                    let position = usize::try_from(index.constant()?.checked_sub((*first).into())?).ok();
                    position.filter(|position| position < length)? * element.size()
                }
                (Selector::Field(field), _) => ty.offset_of(*field),
                _ => return None,
            };
            ty = ty.select(selector);
        }
        variable.initial.get(offset..offset + ty.size())
    }

    pub(super) fn number(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let value = self.value(expr)?;
        self.as_number(value, expr.at)
    }

    pub(super) fn as_number(&self, value: Value, at: usize) -> Result<Expr> {
        match self.load(value) {
            Value::Number(expr) => Ok(expr),
            Value::Real(_) => Ok(Expr::Unsupported(REALS.into())),
            Value::Condition(_) => Ok(Expr::Unsupported(
                "a comparison of clocks inside a function, an update or a number".into(),
            )),
            other => Err(self.mismatch("a number", &other, at)),
        }
    }

    /// A number that is to be stored in a variable of the type `target`.
    pub(super) fn stored(&self, target: &Type, value: Value, at: usize) -> Result<Expr> {
        Ok(match self.as_number(value, at)? {
            Expr::Read(place) if *self.network.type_of(&place) == Type::Bool => Expr::Read(place),
            number if *target == Type::Bool => number.truth(),
            number => number,
        })
    }

    pub(super) fn as_condition(&self, value: Value, at: usize) -> Result<Condition> {
        match value {
            Value::Condition(condition) => Ok(condition),
            value => self.as_number(value, at).map(Condition::Data),
        }
    }

    pub(super) fn mismatch(&self, wanted: &str, value: &Value, at: usize) -> Flaw {
        let found = match value {
            Value::Number(_) => "a number".into(),
            Value::Place(place, _) => noun(self.network.type_of(place)),
            Value::Real(_) => noun(&REAL),
            Value::Clocks(_) => noun(&Type::Clock),
            Value::Condition(_) => "a condition on clocks".into(),
            Value::Effect(_) => "an assignment or a call that has no value".into(),
        };
        Flaw::new(at, format!("expected {wanted}, but this is {found}"))
    }
}
