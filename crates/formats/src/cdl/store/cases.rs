//! Effects and decisions as tables: for these values before, those after.

use hashbrown::HashSet;

use super::evaluate::{Need, Run, Shared};
use super::{CellId, Store};
use crate::cdl::term::{Op, Term};
use crate::cdl::tree::{ConditionId, Reference, WriteId};

/// The most cases that one step may have.
pub const MAX_CASES: usize = 20_000;
/// The most cells that one case may test. They have far more combinations than that.
const MAX_TESTS: usize = 64;

/// One way for a step to happen. Values are given by their position in the cell, and cells in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    pub tests: Vec<(CellId, usize)>,
    pub sets: Vec<(CellId, usize)>,
    /// The cases of an effect that have the same variant exclude each other.
    pub variant: Vec<bool>,
}

impl Case {
    pub fn tested(&self, cell: CellId) -> Option<usize> {
        self.tests.iter().find(|test| test.0 == cell).map(|test| test.1)
    }

    /// Whether some state passes the tests of both.
    pub fn meets(&self, other: &Self) -> bool {
        self.tests.iter().all(|&(cell, value)| other.tested(cell).is_none_or(|it| it == value))
    }
}

/// The cases of `effect` where one of `conditions` applies. `None` if they are too many.
pub fn conjoin(conditions: &[Case], effect: &[Case]) -> Option<Vec<Case>> {
    let mut all = Vec::new();
    for condition in conditions {
        for mut case in effect.iter().filter(|case| case.meets(condition)).cloned() {
            case.tests.extend(&condition.tests);
            case.tests.sort_unstable();
            case.tests.dedup();
            all.push(case);
        }
        (all.len() <= MAX_CASES).then_some(())?;
    }
    Some(all)
}

impl Store<'_> {
    /// Every result of `evaluate`, with the values that lead to it. `None` if they are too many.
    pub(super) fn split<T>(
        &self,
        evaluate: impl Fn(&mut Run<'_>) -> Result<T, Need>,
    ) -> Option<Vec<(Case, T)>> {
        let (mut found, mut pending) = (Vec::new(), vec![(Vec::new(), Vec::new())]);
        while let Some((mut tests, opens)) = pending.pop() {
            match evaluate(&mut Run::new(self, &tests, &opens)) {
                Ok(result) => {
                    tests.sort_unstable();
                    let variant = opens.iter().map(|open| open.1).collect();
                    found.push((Case { tests, sets: Vec::new(), variant }, result));
                }
                Err(Need::Cell(_)) if tests.len() == MAX_TESTS => return None,
                Err(Need::Cell(cell)) => {
                    let values = (0..self.cells[cell].values.len()).rev();
                    pending
                        .extend(values.map(|value| ([&tests[..], &[(cell, value)]].concat(), opens.clone())));
                }
                Err(Need::Open(number)) => {
                    pending.extend(
                        [false, true].map(|it| (tests.clone(), [&opens[..], &[(number, it)]].concat())),
                    );
                }
            }
            (found.len() + pending.len() <= MAX_CASES).then_some(())?;
        }
        Some(found)
    }

    /// The cases of a step that does `writes` in order. `None` if they are too many.
    pub fn effect(&self, writes: &[WriteId]) -> Option<Vec<Case>> {
        let updates = || writes.iter().flat_map(|&write| &self.updates[write]);
        let mut completions: Vec<_> =
            updates().filter_map(|(cell, _)| self.dependents.get(cell)).flatten().copied().collect();
        completions.sort_unstable();
        completions.dedup();
        let outcomes = self.split(|run| {
            for (cell, source) in updates() {
                run.sets.push((*cell, run.stored(*cell, source)?));
            }
            for &condition in &completions {
                let value = run.completion(condition)?;
                run.sets.push((self.completions[&condition], value));
            }
            Ok(std::mem::take(&mut run.sets))
        })?;
        let case = |(case, mut sets): (Case, Vec<_>)| {
            // The last write to a cell stands.
            sets.reverse();
            sets.sort_by_key(|&(cell, _)| cell);
            sets.dedup_by_key(|&mut (cell, _)| cell);
            sets.retain(|&(cell, _)| self.cells[cell].values.len() > 1);
            let index = |(cell, value)| (cell, self.index_of(cell, &value).expect("all values were found"));
            Case { sets: sets.into_iter().map(index).collect(), ..case }
        };
        Some(outcomes.into_iter().map(case).collect())
    }

    /// For each of `guards` the cases in which it is the first to hold, and then those in which none does.
    /// `None` if they are too many.
    pub fn decision(&self, guards: &[ConditionId]) -> Option<Vec<Vec<Case>>> {
        let mut all = Vec::new();
        guards.iter().for_each(|&guard| atoms(&self.tree.conditions[guard].term, &mut all));
        let (mut seen, mut shared) = (HashSet::new(), Shared::new());
        for atom in all.into_iter().filter(|&atom| !seen.insert(atom)) {
            let number = shared.len();
            shared.entry(atom).or_insert(number);
        }
        let mut outcomes = vec![Vec::new(); guards.len() + 1];
        for (case, first) in self.split(|run| run.first_match(guards, &shared))? {
            outcomes[first.unwrap_or(guards.len())].push(Case { variant: Vec::new(), ..case });
        }
        for cases in &mut outcomes {
            cases.sort_unstable();
            cases.dedup();
        }
        Some(outcomes)
    }
}

/// The tests that `term` combines.
fn atoms<'t>(term: &'t Term<Reference>, found: &mut Vec<&'t Term<Reference>>) {
    match term {
        Term::Apply(Op::Not | Op::And | Op::Or, parts) => parts.iter().for_each(|part| atoms(part, found)),
        _ => found.push(term),
    }
}
