//! `derive_task_levels`: each task takes the level of its party.

use std::collections::BTreeSet;

use flowproof_index::Id;
use flowproof_model::{
    Diagnostic, ItemId, Label, Lattice, Level, PartyId, Policy, Position, Preset, Workflow,
};

use super::ResolveError;
use super::data::Data;
use super::parse::Parser;

/// Where it is switched on.
#[derive(Debug, Default)]
pub(super) struct Derive(Option<Position>);

/// What a party may learn. More of both is higher.
#[derive(PartialEq, Eq)]
struct Standing {
    clearance: Level,
    items: BTreeSet<ItemId>,
}

impl Derive {
    pub fn parse(parser: &Parser<'_>, data: &Data) -> Result<Self, Diagnostic> {
        let Some(value) = parser.get("derive_task_levels") else { return Ok(Self(None)) };
        let error = parser.error(value, "there is nothing to derive the levels of tasks from".into());
        match parser.switch(value)? {
            true if data.clearances.is_empty() && data.readers.is_empty() => {
                Err(error.with_help("add [clearances] or [readers]"))
            }
            on => Ok(Self(error.position.filter(|_| on))),
        }
    }

    /// Labels the tasks that have no label yet.
    pub fn resolve(&self, workflow: &Workflow, policy: &mut Policy) -> Result<(), ResolveError> {
        let Some(position) = self.0 else { return Ok(()) };
        let parties: BTreeSet<_> = workflow.tasks.iter().map(|task| task.party).collect();
        let parties = Vec::from_iter(parties);
        let levels = if policy.data.readers.is_empty() {
            parties.iter().map(|&party| policy.data.clearance(workflow, &policy.lattice, party)).collect()
        } else {
            refine_by_readers(workflow, &parties, policy).ok_or_else(|| {
                let message = format!("[readers] gives more than {} levels", Lattice::MAX_LEVELS);
                let help = "derive the levels from fewer items at a time";
                ResolveError::File(Diagnostic::at(position, message).with_help(help))
            })?
        };
        for (id, task) in workflow.tasks.entries().filter(|(_, task)| task.preset != Some(Preset::Declassify))
        {
            let level = levels[parties.partition_point(|&party| party < task.party)];
            policy.labels[id].get_or_insert(Label::Level(level));
        }
        Ok(())
    }
}

/// Replaces the lattice of `policy` by one that also orders `parties` by the items they may read, and returns
/// their levels. The declared levels keep their order: the top may read every item, the others none.
fn refine_by_readers(
    workflow: &Workflow,
    parties: &[Option<PartyId>],
    policy: &mut Policy,
) -> Option<Vec<Level>> {
    let Policy { lattice, data, labels, .. } = policy;
    let all: BTreeSet<_> = data.readers.keys().copied().collect();
    let mut names: Vec<_> = lattice.levels().map(|level| lattice.name(level).to_owned()).collect();
    let declared = |clearance| Standing {
        clearance,
        items: if clearance == lattice.top() { all.clone() } else { BTreeSet::new() },
    };
    let mut standings: Vec<_> = lattice.levels().map(declared).collect();
    let first_party = standings.len();
    for &party in parties {
        let items: BTreeSet<_> =
            all.iter().copied().filter(|&item| data.is_reader(workflow, party, item)).collect();
        let mut clearance = data.clearance(workflow, lattice, party);
        if data.clearances.is_empty() && items == all {
            clearance = lattice.top();
        }
        let read: Vec<_> = items.iter().take(3).map(|&item| workflow.item_element(item).label()).collect();
        let read = match items.len() {
            0 => "no listed item".to_owned(),
            1..=3 => read.join(", "),
            count => format!("{} and {} more", read.join(", "), count - 3),
        };
        names.push(match data.clearances.is_empty() {
            true => format!("may read {read}"),
            false => format!("{}, may read {read}", lattice.name(clearance)),
        });
        standings.push(Standing { clearance, items });
    }
    let leq = |a: usize, b: usize| {
        let (a, b) = (&standings[a], &standings[b]);
        lattice.leq(a.clearance, b.clearance) && a.items.is_subset(&b.items)
    };
    let (refined, mut levels) = Lattice::completing(&names, leq).ok()?;
    let labelled = labels.as_mut_slice().iter_mut().filter_map(|label| match label {
        Some(Label::Level(level)) => Some(level),
        _ => None,
    });
    for level in labelled.chain(data.clearances.values_mut()).chain(data.levels.values_mut()) {
        *level = levels[level.index()];
    }
    *lattice = refined;
    Some(levels.split_off(first_party))
}
