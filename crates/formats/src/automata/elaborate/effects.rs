//! Assignments, and the record of what an expression reads and writes.

use flowproof_timed::model::{BinaryOp, Expr, Place, Root, Statement, Storage, Type, VariableId};

use super::Elaborator;
use super::types::{REAL, is_data, noun, same_shape};
use super::value::{Difference, REALS, Value};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast;

#[derive(Clone, Debug, Default)]
pub(super) struct Effects {
    pub reads_state: bool,
    pub reads_locals: bool,
    /// Where the state is first changed.
    pub writes_state: Option<usize>,
    /// The reference parameters that are written.
    pub references: Vec<VariableId>,
    /// The number of writes of any kind.
    pub writes: usize,
}

impl Elaborator<'_> {
    /// Does `work`, and returns what it alone reads and writes.
    pub(super) fn watched<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Effects)> {
        let outer = std::mem::take(&mut self.effects);
        let result = work(self);
        let own = std::mem::replace(&mut self.effects, outer);
        Ok((result?, own))
    }

    /// Does `work` for `what`, which must change nothing.
    pub(super) fn pure<T>(&mut self, what: &str, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (result, effects) = self.watched(work)?;
        let Some(at) = effects.writes_state else { return Ok(result) };
        Err(Flaw::new(at, format!("{what} must not change a variable, but this does"))
            .with_help(Some("a comparison is written `==`")))
    }

    pub(super) fn note_read(&mut self, place: &Place) {
        let Root::Variable(id) = place.root else { return };
        match self.network.variable(id).storage {
            Storage::State | Storage::Meta => self.effects.reads_state = true,
            Storage::Local | Storage::Reference => self.effects.reads_locals = true,
            Storage::Constant => {}
        }
    }

    pub(super) fn note_write(&mut self, place: &Place, at: usize) {
        self.effects.writes += 1;
        match &place.root {
            Root::Variable(id) => match self.network.variable(*id).storage {
                Storage::Local => {}
                Storage::Reference => self.effects.references.push(*id),
                _ => _ = self.effects.writes_state.get_or_insert(at),
            },
            Root::Either(either) => [&either.1, &either.2].into_iter().for_each(|it| self.note_write(it, at)),
            Root::Result(..) => {}
        }
    }

    /// What is left to do of an expression whose value is not needed.
    pub(super) fn effect(&mut self, expr: &ast::Expr) -> Result<Option<Expr>> {
        let writes = self.effects.writes;
        Ok(match self.value(expr)? {
            Value::Number(Expr::Const(_)) => None,
            Value::Number(effect) | Value::Effect(effect) => Some(effect),
            _ if self.effects.writes == writes => None,
            Value::Place(Place { root: Root::Result(function, operands), path }, _) if path.is_empty() => {
                Some(Expr::Call(function, operands))
            }
            Value::Place(place, _) if self.network.type_of(&place).is_number() => Some(Expr::Read(place)),
            _ => Some(Expr::Unsupported(REALS.into())),
        })
    }

    fn target(&mut self, target: &ast::Expr) -> Result<Place> {
        match self.value(target)? {
            Value::Place(place, true) => Ok(place),
            _ => Err(Flaw::new(target.at, "this is not a variable, so it cannot be changed")),
        }
    }

    pub(super) fn post_add(&mut self, target: &ast::Expr, by: i64) -> Result<Value> {
        let place = self.target(target)?;
        match self.network.type_of(&place) {
            ty if ty.is_number() => {
                self.note_write(&place, target.at);
                Ok(Value::Number(Expr::PostAdd(place, by)))
            }
            ty if *ty == REAL => Ok(Value::Real(None)),
            _ => Err(self.mismatch("a number", &Value::Place(place, true), target.at)),
        }
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &ast::Expr,
        source: &ast::Expr,
    ) -> Result<Value> {
        let (place, value) = (self.target(target)?, self.value(source)?);
        if self.network.type_of(&place).size() > 0 {
            self.note_write(&place, target.at);
        }
        self.store(place, op, value, source.at)
    }

    /// `place op= value`, where the value stands at the offset `at`.
    pub(super) fn store(&self, place: Place, op: Option<BinaryOp>, value: Value, at: usize) -> Result<Value> {
        let ty = self.network.type_of(&place);
        Ok(match (ty, value) {
            (ty, value) if ty.is_number() => {
                let number =
                    if op.is_none() { self.stored(ty, value, at)? } else { self.as_number(value, at)? };
                Value::Number(Expr::Assign(place, op, Box::new(number)))
            }
            (ty, _) if ty.size() == 0 => Value::Real(None),
            (Type::Clock, value) => {
                let own = (Value::Place(place.clone(), true), at);
                let value =
                    if let Some(op) = op { self.apply(op, own, (value, at))? } else { self.load(value) };
                Value::Effect(match value {
                    Value::Clocks(sum) => match *sum {
                        Difference { plus, minus: None, offset } => {
                            Expr::SetClock(place, plus.map(Box::new), Box::new(offset))
                        }
                        _ => Expr::Unsupported(REALS.into()),
                    },
                    // `x = y = 0`
                    Value::Effect(inner) if let Some(start) = constant_reset(&inner) => {
                        Expr::Sum(vec![inner, Expr::SetClock(place, None, Box::new(Expr::Const(start)))])
                    }
                    value => Expr::SetClock(place, None, Box::new(self.as_number(value, at)?)),
                })
            }
            (ty, _) if op.is_some() || !is_data(ty) => {
                return Err(Flaw::new(at, format!("{} cannot be assigned like this", noun(ty))));
            }
            (ty, Value::Place(source, _)) if same_shape(ty, self.network.type_of(&source)) => {
                Value::Effect(Expr::Copy(Box::new([place, source])))
            }
            (ty, other) => return Err(self.mismatch(&noun(ty), &other, at)),
        })
    }
}

/// The constant that an assignment sets its last clock to.
fn constant_reset(effect: &Expr) -> Option<i64> {
    match effect {
        Expr::SetClock(_, None, start) => start.constant(),
        Expr::Sum(effects) => constant_reset(effects.last()?),
        _ => None,
    }
}

/// The statements that do `effect`: several for a chain of assignments to clocks.
pub(super) fn statements(effect: Expr, out: &mut Vec<Statement>) {
    match effect {
        Expr::Sum(effects) => effects.into_iter().for_each(|effect| statements(effect, out)),
        effect => out.push(Statement::Do(effect)),
    }
}
