//! Evaluation that stops at the first thing it does not know yet, so that its caller can try each answer.

use hashbrown::HashMap;

use super::{COMPLETE, CellId, Content, MAY_BE_COMPLETE, OPEN, Store};
use crate::cdl::term::{Op, Term, Value, binary};
use crate::cdl::tree::{ConditionId, Reference};

/// What an evaluation must know to go on.
pub enum Need {
    Cell(CellId),
    /// The outcome of the test with this number, which may go either way.
    Open(usize),
}

type Result<T> = std::result::Result<T, Need>;

/// A condition on a variable that is not available does not hold, and neither does its negation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Truth {
    Is(bool),
    Either,
    Unavailable,
}

/// The tests that several guards of one decision share, numbered. Each has the same outcome in all.
pub type Shared<'c> = HashMap<&'c Term<Reference>, usize>;

/// One evaluation, with the answers that it has been given.
pub struct Run<'s> {
    store: &'s Store<'s>,
    /// `None` in the initial state. A value is given by its position in the cell.
    tests: Option<&'s [(CellId, usize)]>,
    opens: &'s [(usize, bool)],
    /// What it has stored so far.
    pub sets: Vec<(CellId, Value)>,
    /// Whether the condition at hand is waited for.
    awaits: bool,
}

impl<'s> Run<'s> {
    pub fn new(store: &'s Store<'s>, tests: &'s [(CellId, usize)], opens: &'s [(usize, bool)]) -> Self {
        Self { tests: Some(tests), opens, ..Self::initial(store) }
    }

    pub fn initial(store: &'s Store<'s>) -> Self {
        Self { store, tests: None, opens: &[], sets: Vec::new(), awaits: false }
    }

    fn open(&self, number: usize) -> Result<bool> {
        self.opens.iter().find(|open| open.0 == number).map(|open| open.1).ok_or(Need::Open(number))
    }

    fn cell(&self, cell: CellId) -> Result<Value> {
        let values = &self.store.cells[cell].values;
        Ok(match (self.sets.iter().rfind(|set| set.0 == cell), self.tests) {
            (Some((_, value)), _) => value,
            (None, Some(tests)) if values.len() > 1 => {
                &values[tests.iter().find(|test| test.0 == cell).ok_or(Need::Cell(cell))?.1]
            }
            _ => &values[0],
        }
        .clone())
    }

    /// The value of the copies that have one, and `None` if nothing in the choreography writes any.
    fn variable(&self, copies: &Reference) -> Result<Option<Value>> {
        let mut found = None;
        for &cell in copies.iter().filter_map(|slot| self.store.by_slot.get(slot)) {
            found = Some(match (found, self.cell(cell)?) {
                (None | Some(Value::Unset), value) | (Some(value), Value::Unset) => value,
                (Some(one), other) if one == other => one,
                _ => Value::Unknown,
            });
        }
        // To wait for what nobody writes is a flaw that an unknown value would hide.
        let is_missing = self.awaits && !copies.iter().any(|slot| self.store.is_outside(slot));
        Ok(found.or(is_missing.then_some(Value::Unset)))
    }

    fn value(&self, term: &Term<Reference>) -> Result<Value> {
        Ok(match term {
            Term::Value(value) => value.clone(),
            Term::Variable(copies) => self.variable(copies)?.unwrap_or(Value::Unknown),
            Term::Apply(Op::Not | Op::And | Op::Or, _) => match self.truth(term, &Shared::new())? {
                Truth::Is(truth) => Value::Bool(truth),
                Truth::Either => Value::Unknown,
                Truth::Unavailable => Value::Unset,
            },
            Term::Apply(Op::Available, arguments) => match &arguments[..] {
                [Term::Variable(copies)] => {
                    self.variable(copies)?.map_or(Value::Unknown, |value| Value::Bool(value != Value::Unset))
                }
                _ => Value::Unknown,
            },
            Term::Apply(op, arguments) => {
                let values =
                    arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>>>()?;
                match (op, &values[..]) {
                    (Op::Among, [Value::Text(a), Value::Text(b)]) => {
                        Value::Bool(a.split(' ').any(|word| b.split(' ').any(|other| word == other)))
                    }
                    (Op::Among, _) => Value::Bool(false),
                    _ if values.contains(&Value::Unset) => Value::Unset,
                    (_, [a, b]) => binary(op, a, b),
                    _ => Value::Unknown,
                }
            }
        })
    }

    fn truth(&self, term: &Term<Reference>, shared: &Shared<'_>) -> Result<Truth> {
        Ok(match term {
            Term::Apply(Op::Not, only) => match self.truth(&only[0], shared)? {
                Truth::Is(truth) => Truth::Is(!truth),
                other => other,
            },
            Term::Apply(op @ (Op::And | Op::Or), arguments) => {
                let neutral = *op == Op::And;
                let mut whole = Truth::Is(neutral);
                for argument in arguments {
                    whole = match (whole, self.truth(argument, shared)?) {
                        (_, Truth::Is(truth)) if truth != neutral => return Ok(Truth::Is(truth)),
                        (_, Truth::Is(_)) => whole,
                        (Truth::Is(_), other) => other,
                        (one, other) if one == other => one,
                        _ if neutral => Truth::Unavailable,
                        _ => Truth::Either,
                    };
                }
                whole
            }
            _ => match self.value(term)? {
                Value::Unset => Truth::Unavailable,
                value => match (value.truth(), shared.get(term)) {
                    (Some(truth), _) => Truth::Is(truth),
                    (None, Some(&number)) => Truth::Is(self.open(number)?),
                    (None, None) => Truth::Either,
                },
            },
        })
    }

    fn condition(&mut self, condition: ConditionId, shared: &Shared<'_>) -> Result<Truth> {
        let condition = &self.store.tree.conditions[condition];
        self.awaits = condition.awaited;
        let truth = self.truth(&condition.term, shared);
        self.awaits = false;
        truth
    }

    /// The position of the first of `guards` that holds.
    pub fn first_match(&mut self, guards: &[ConditionId], shared: &Shared<'_>) -> Result<Option<usize>> {
        for (index, &guard) in guards.iter().enumerate() {
            match self.condition(guard, shared)? {
                Truth::Is(true) => return Ok(Some(index)),
                Truth::Either if self.open(shared.len() + index)? => return Ok(Some(index)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// The value for the cell of a `complete` condition.
    pub fn completion(&mut self, condition: ConditionId) -> Result<Value> {
        Ok(match self.condition(condition, &Shared::new())? {
            Truth::Is(true) => COMPLETE,
            Truth::Either => MAY_BE_COMPLETE,
            _ => OPEN,
        })
    }

    /// What `cell` holds once `source` is stored in it.
    pub fn stored(&self, cell: CellId, source: &Term<Reference>) -> Result<Value> {
        let Store { tree, cells, literals, bound, settles, .. } = self.store;
        let is_boolean = matches!(&cells[cell].holds,
            Content::Slot(slot) if slot.part.is_whole() && tree.variables[slot.variable].is_boolean);
        Ok(match self.value(source)? {
            Value::Unset if matches!(source, Term::Value(_)) => Value::Unset,
            Value::Unset | Value::Unknown if is_boolean && *settles => {
                Value::Int(self.open(self.sets.len())?.into())
            }
            Value::Unset => Value::Unknown,
            Value::Bool(truth) => Value::Int(truth.into()),
            Value::Int(number) if number.abs() > *bound && !literals.contains(&number) => Value::Unknown,
            value => value,
        })
    }
}
