//! Values that must be known before the model runs.

use flowproof_timed::model::*;

use super::Elaborator;
use super::effects::Effects;
use super::types::{is_data, noun, same_shape};
use super::value::{REALS, Value};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, ExprKind};

impl Effects {
    pub(super) fn are_none(&self) -> bool {
        !self.reads_state && !self.reads_locals && self.writes == 0
    }
}

fn not_constant(at: usize) -> Flaw {
    Flaw::new(at, "this must be a constant, but it depends on a variable")
}

impl Elaborator<'_> {
    pub(super) fn constant(&mut self, expr: &ast::Expr) -> Result<i32> {
        let (value, effects) = self.watched(|this| this.value(expr))?;
        Ok(self.scalars_of(&Type::Int(i32::MIN, i32::MAX), value, &effects, expr.at)?[0])
    }

    /// The scalars of an initialiser for the type `ty`.
    pub(super) fn initial(&mut self, ty: &Type, expr: &ast::Expr) -> Result<Vec<i32>> {
        let ExprKind::List(parts) = &expr.kind else {
            let (value, effects) = self.watched(|this| this.value(expr))?;
            return self.scalars_of(ty, value, &effects, expr.at);
        };
        let mut scalars = Vec::new();
        for (selector, part) in selectors_for(ty, parts.len(), expr.at)?.iter().zip(parts) {
            scalars.extend(self.initial(ty.select(selector), part)?);
        }
        // The fields that are left out of a struct start at zero.
        scalars.resize(ty.size(), 0);
        in_range(ty, scalars.into_iter().map(i64::from).collect(), expr.at)
    }

    /// The scalars of `value`, which was found with these effects, for the type `ty`.
    pub(super) fn scalars_of(
        &mut self,
        ty: &Type,
        value: Value,
        effects: &Effects,
        at: usize,
    ) -> Result<Vec<i32>> {
        let numbers = match value {
            _ if ty.size() == 0 => Vec::new(),
            value if *ty == Type::Clock => match self.as_number(value, at)? {
                Expr::Const(0) => return Ok(vec![0]),
                _ => return Err(Flaw::unsupported(at, "a clock that does not start at 0, a hybrid feature")),
            },
            _ if !is_data(ty) => return Err(Flaw::new(at, format!("{} cannot be given a value", noun(ty)))),
            value if ty.is_number() => vec![self.stored(ty, value, at)?],
            Value::Place(place, _) if same_shape(ty, self.network.type_of(&place)) => {
                self.spend(at, ty.size())?;
                match self.constant_at(&place) {
                    Some(scalars) => scalars.iter().map(|&scalar| Expr::Const(scalar.into())).collect(),
                    None => scalar_places(ty, place).into_iter().map(Expr::Read).collect(),
                }
            }
            other => return Err(self.mismatch(&noun(ty), &other, at)),
        };
        let values = match numbers.iter().map(Expr::constant).collect() {
            Some(values) => values,
            None if effects.are_none() => self.evaluate(numbers, at)?,
            None => return Err(not_constant(at)),
        };
        in_range(ty, values, at)
    }

    /// Makes the indices of a place constants, and checks them.
    pub(super) fn fixed(&mut self, place: Place, at: usize) -> Result<Place> {
        let Root::Variable(root) = place.root else { return Err(not_constant(at)) };
        let mut fixed = Place::from(root);
        for mut selector in place.path {
            if let Selector::Index(index) = &mut selector
                && let Type::Array { first, length, .. } = *self.network.type_of(&fixed)
            {
                let value = match index.constant() {
                    Some(value) => value,
                    None if reads_only_constants(self.network, index) => {
                        self.evaluate(vec![index.clone()], at)?[0]
                    }
                    None => return Err(not_constant(at)),
                };
                let last = i64::from(first) + length as i64 - 1;
                if value < first.into() || value > last {
                    return Err(Flaw::new(
                        at,
                        format!("the index {value} is outside the range {first} to {last}"),
                    ));
                }
                *index = Expr::Const(value);
            }
            fixed.path.push(selector);
        }
        Ok(fixed)
    }

    /// Has the engine run what folding cannot: calls, and what fails.
    fn evaluate(&mut self, numbers: Vec<Expr>, at: usize) -> Result<Vec<i64>> {
        self.spend(at, 100 + self.network.variables.len() + self.network.functions.len())?;
        let (values, steps) =
            flowproof_timed::evaluate(self.network, &numbers).map_err(|cause| {
                match cause.starts_with(REALS) {
                    true => Flaw::unsupported(at, REALS),
                    false => Flaw::new(at, format!("this constant has no value: {cause}")),
                }
            })?;
        // No time limit holds while a model is read. A step keeps nothing, and so is cheaper than a part.
        self.spend(at, steps / 4)?;
        Ok(values)
    }
}

/// The parts of `ty` that the `count` items in a pair of braces initialise.
pub(super) fn selectors_for(ty: &Type, count: usize, at: usize) -> Result<Vec<Selector>> {
    match ty {
        Type::Array { length, .. } if *length == count => Ok(selectors(ty)),
        Type::Record(fields) if fields.len() >= count => Ok(selectors(ty)),
        _ => Err(Flaw::new(at, format!("expected {}, but these braces hold {count}", noun(ty)))),
    }
}

fn selectors(ty: &Type) -> Vec<Selector> {
    match *ty {
        Type::Array { first, length, .. } => {
            (i64::from(first)..).take(length).map(|index| Selector::Index(Expr::Const(index))).collect()
        }
        Type::Record(ref fields) => (0..fields.len()).map(Selector::Field).collect(),
        _ => Vec::new(),
    }
}

/// The place of each scalar in `whole`, which has the type `ty`.
pub(crate) fn scalar_places(ty: &Type, whole: Place) -> Vec<Place> {
    if !matches!(ty, Type::Array { .. } | Type::Record(_)) {
        return vec![whole];
    }
    let part = |selector: Selector| scalar_places(ty.select(&selector), whole.clone().select(selector));
    selectors(ty).into_iter().flat_map(part).collect()
}

pub(super) fn in_range(ty: &Type, values: Vec<i64>, at: usize) -> Result<Vec<i32>> {
    let mut ranges = Vec::with_capacity(values.len());
    ty.for_each_scalar(&mut |scalar| ranges.push(scalar.range()));
    let checked = |(value, (min, max)): (i64, (i32, i32))| {
        let fitting = i32::try_from(value).ok().filter(|value| (min..=max).contains(value));
        fitting.ok_or_else(|| Flaw::new(at, format!("the value {value} is outside the range {min} to {max}")))
    };
    values.into_iter().zip(ranges).map(checked).collect()
}

/// Whether an expression outside a function has the same value in every state.
fn reads_only_constants(network: &Network, expr: &Expr) -> bool {
    let mut uses = Uses::default();
    uses.expr(expr);
    let varies = |&id| matches!(network.variable(id).storage, Storage::State | Storage::Meta);
    !uses.through_calls(network).variables.iter().any(varies)
}
