//! The variables whose values matter, each with the finitely many values that it can take.

mod cases;
mod evaluate;

use flowproof_index::{IdVec, id_type};
use flowproof_model::ElementId;
use flowproof_model::words::quoted;
use hashbrown::{HashMap, HashSet};

pub use self::cases::{Case, MAX_CASES, conjoin};
use self::evaluate::Run;
use super::term::{Term, Value};
use super::tree::{Activity, Choreography, ConditionId, Reference, Slot, Timers, VariableId, WriteId};

/// Computed numbers are followed as far as twice the largest constant up to this.
const MAX_COUNT: i32 = 250;

/// The values of the cell that says whether a `complete` condition holds.
const OPEN: Value = Value::Int(0);
pub const COMPLETE: Value = Value::Int(1);
pub const MAY_BE_COMPLETE: Value = Value::Int(2);

id_type!(pub CellId);

/// Which variables get a cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracked {
    /// Those that conditions depend on.
    Tested,
    /// Also those that can have a known value, for queries to ask about.
    Known,
}

pub struct Cell {
    pub holds: Content,
    /// The first is the initial one.
    pub values: Vec<Value>,
}

pub enum Content {
    Slot(Slot),
    /// Whether a `complete` condition holds. Every step that changes that says so here at once.
    Completion(ElementId),
}

pub struct Store<'c> {
    tree: &'c Choreography,
    pub cells: IdVec<CellId, Cell>,
    pub completions: HashMap<ConditionId, CellId>,
    pub assumptions: Vec<String>,
    by_slot: HashMap<Slot, CellId>,
    /// What each write stores in each cell.
    updates: IdVec<WriteId, Vec<(CellId, Term<Reference>)>>,
    /// The completions that depend on each cell.
    dependents: HashMap<CellId, Vec<ConditionId>>,
    literals: HashSet<i32>,
    bound: i32,
    /// Whether an unknown truth value is settled when it is stored, so that all later tests agree.
    settles: bool,
}

impl<'c> Store<'c> {
    pub fn new(tree: &'c Choreography, tracked: Tracked) -> Self {
        let tested = || tree.conditions.iter().flat_map(|it| it.term.variables()).flatten().cloned();
        let mut seeds: Vec<_> = tested().collect();
        if tracked == Tracked::Known {
            let targets =
                tree.writes.iter().filter(|write| write.by.is_some()).map(|write| write.target.clone());
            let all = Self::following(tree, targets.filter(|slot| slot.at.is_some()).collect(), false);
            seeds.extend(all.cells.into_iter().filter_map(|cell| match cell.holds {
                Content::Slot(slot) if cell.values.iter().any(|it| it.truth().is_some()) => Some(slot),
                _ => None,
            }));
        }
        let mut store = Self::following(tree, seeds, true);
        store.add_completions(&tree.body);
        store.note_endless_waits();
        store
    }

    /// A cell for each of `slots` that is written, and for those that they get their values from.
    fn following(tree: &'c Choreography, mut slots: Vec<Slot>, settles: bool) -> Self {
        let mut literals = HashSet::new();
        for term in tree.conditions.iter().map(|it| &it.term).chain(tree.writes.iter().map(|it| &it.source)) {
            term.visit(&mut |term| {
                if let Term::Value(Value::Int(number)) = term {
                    literals.extend([*number, -number]);
                }
            });
        }
        let bound = 2 + 2 * literals.iter().copied().filter(|&it| it <= MAX_COUNT).max().unwrap_or(0).max(0);
        let mut store = Self {
            tree,
            cells: IdVec::new(),
            completions: HashMap::new(),
            assumptions: Vec::new(),
            by_slot: HashMap::new(),
            updates: IdVec::filled(tree.writes.len(), Vec::new()),
            dependents: HashMap::new(),
            literals,
            bound,
            settles,
        };
        let mut writes: HashMap<VariableId, Vec<WriteId>> = HashMap::new();
        for (id, write) in tree.writes.entries() {
            writes.entry(write.target.variable).or_default().push(id);
        }
        let mut seen = HashSet::new();
        slots.reverse();
        while let Some(slot) = slots.pop() {
            if tree.variables[slot.variable].is_silent || !seen.insert(slot.clone()) {
                continue;
            }
            let all = writes.get(&slot.variable).into_iter().flatten().copied();
            let sources: Vec<_> =
                all.filter_map(|write| Some((write, source(tree, write, &slot)?))).collect();
            if sources.iter().any(|(_, source)| *source != Term::Value(Value::Unset)) {
                let cell =
                    store.cells.push(Cell { holds: Content::Slot(slot.clone()), values: vec![Value::Unset] });
                store.by_slot.insert(slot, cell);
                for (write, source) in sources {
                    slots.extend(source.variables().into_iter().flatten().cloned());
                    store.updates[write].push((cell, source));
                }
            }
        }
        store.find_values();
        store
    }

    /// Runs all writes, in any order, until no cell gets a new value.
    fn find_values(&mut self) {
        let indices = |write| (0..self.updates[write].len()).map(move |index| (write, index));
        let mut pending: Vec<_> = self.updates.ids().flat_map(indices).rev().collect();
        let mut readers: HashMap<CellId, Vec<_>> = HashMap::new();
        for &(write, index) in &pending {
            for cell in self.cells_in(&self.updates[write][index].1) {
                readers.entry(cell).or_default().push((write, index));
            }
        }
        let mut is_pending: HashSet<_> = pending.iter().copied().collect();
        let mut known = HashSet::new();
        while let Some((write, index)) = pending.pop() {
            is_pending.remove(&(write, index));
            let (cell, source) = &self.updates[write][index];
            let cell = *cell;
            let Some(outcomes) = self.split(|run| run.stored(cell, source)) else {
                let name = quoted(&self.tree.variables[self.tree.writes[write].target.variable].name);
                self.assumptions
                    .push(format!("The variable {name} is computed from too many values to follow."));
                self.updates[write][index].1 = Term::UNKNOWN;
                pending.push((write, index));
                continue;
            };
            for (_, value) in outcomes {
                if value != Value::Unset && known.insert((cell, value.clone())) {
                    self.cells[cell].values.push(value);
                    pending.extend(
                        readers.get(&cell).into_iter().flatten().filter(|&&it| is_pending.insert(it)),
                    );
                }
            }
        }
        self.cells.as_mut_slice().iter_mut().for_each(|cell| cell.values.sort_unstable());
    }

    fn cells_in(&self, term: &Term<Reference>) -> Vec<CellId> {
        term.variables().into_iter().flatten().filter_map(|slot| self.by_slot.get(slot).copied()).collect()
    }

    fn add_completions(&mut self, body: &Activity) {
        body.visit(&mut |activity| {
            let Activity::Scope(scope) = activity else { return };
            let Some((condition, event)) = scope.complete else { return };
            if let Timers::Only(_) = self.tree.conditions[condition].timers {
                return;
            }
            let initial = Run::initial(self).completion(condition).unwrap_or(MAY_BE_COMPLETE);
            let mut values = vec![initial, OPEN];
            match self.split(|run| run.completion(condition)) {
                Some(outcomes) => values.extend(outcomes.into_iter().map(|(_, value)| value)),
                None => values.extend([COMPLETE, MAY_BE_COMPLETE]),
            }
            let mut seen = HashSet::new();
            values.retain(|value| seen.insert(value.clone()));
            for cell in self.cells_in(&self.tree.conditions[condition].term) {
                self.dependents.entry(cell).or_default().push(condition);
            }
            self.completions
                .insert(condition, self.cells.push(Cell { holds: Content::Completion(event), values }));
        });
    }

    fn note_endless_waits(&mut self) {
        for condition in self.tree.conditions.iter().filter(|it| it.awaited) {
            for reference in condition.term.variables() {
                if reference.iter().all(|slot| !self.by_slot.contains_key(slot) && !self.is_outside(slot)) {
                    self.assumptions.push(format!(
                        "The variable {} is waited for, but nothing writes it at that role. If it is set outside \
                         the choreography, declare it with silent=\"true\".",
                        quoted(&self.tree.variables[reference[0].variable].name)
                    ));
                }
            }
        }
    }

    /// Whether `slot` can have a value that nothing in the choreography has written.
    fn is_outside(&self, slot: &Slot) -> bool {
        let variable = &self.tree.variables[slot.variable];
        variable.is_silent || variable.is_channel
    }

    /// The position of `value` among those of `cell`.
    pub fn index_of(&self, cell: CellId, value: &Value) -> Option<usize> {
        let Cell { holds, values } = &self.cells[cell];
        match holds {
            Content::Slot(_) => values.binary_search(value).ok(),
            Content::Completion(_) => values.iter().position(|it| it == value),
        }
    }

    /// The variable that `cell` is for.
    pub fn variable_of(&self, cell: CellId) -> ElementId {
        let declared = match &self.cells[cell].holds {
            Content::Slot(slot) => self.tree.variables[slot.variable].element,
            Content::Completion(_) => None,
        };
        declared.unwrap_or(self.tree.bookkeeping())
    }
}

/// What `write` stores in `slot`, if it touches it.
fn source(tree: &Choreography, write: WriteId, slot: &Slot) -> Option<Term<Reference>> {
    let write = &tree.writes[write];
    write.target.changes(slot).then(|| match &write.source {
        source if write.target.part == slot.part || *source == Term::Value(Value::Unset) => source.clone(),
        Term::Variable(copies)
            if write.target.part.is_whole() && copies.iter().all(|it| it.part.is_whole()) =>
        {
            Term::Variable(copies.iter().map(|it| Slot { part: slot.part.clone(), ..it.clone() }).collect())
        }
        _ => Term::UNKNOWN,
    })
}
