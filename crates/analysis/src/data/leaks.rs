//! Read-up, write-down and the Chinese wall.

use std::collections::{BTreeMap, BTreeSet};

use flowproof_index::{IdVec, distinct};
use flowproof_model::words::list;
use flowproof_model::{ElementId, ElementKind, ItemId, PartyId, Policy, Rule, Workflow};
use flowproof_net::GaveUp;

use super::graph::NodeId;
use super::propagation::{Propagation, Source, Trail};
use super::{finding, party_name};
use crate::answer::Answer;

/// After this many write-downs, each further item gets only the one with the shortest path.
const MAX_WRITE_DOWNS: usize = 1000;

pub(super) struct Leaks<'p, 'a> {
    workflow: &'a Workflow,
    policy: &'p Policy,
    propagation: &'p Propagation<'a>,
    performers: IdVec<ElementId, Option<PartyId>>,
    /// What each party sees. `None` stands for whoever performs the tasks that have no party.
    views: BTreeMap<Option<PartyId>, Vec<NodeId>>,
    write_downs: usize,
}

impl<'p, 'a> Leaks<'p, 'a> {
    pub fn new(workflow: &'a Workflow, policy: &'p Policy, propagation: &'p Propagation<'a>) -> Self {
        let mut views = BTreeMap::<_, Vec<_>>::new();
        for learner in propagation.learners() {
            let is_manual =
                !workflow.diagram.automated && workflow.elements[learner.element].kind == ElementKind::Task;
            if learner.party.is_some() || is_manual {
                views.entry(learner.party).or_default().push(learner.node);
            }
        }
        Self { workflow, policy, propagation, performers: workflow.performers(), views, write_downs: 0 }
    }

    /// Follows each item that has readers, or a level above the lowest.
    pub fn check_items(&mut self, answer: &mut Answer) -> Result<(), GaveUp> {
        let Self { workflow, policy, propagation, .. } = *self;
        let data = &policy.data;
        let names_parties = !data.clearances.is_empty() || !data.readers.is_empty();
        let (mut unattributed, mut is_cut) = (Vec::new(), false);
        let above_lowest = data.levels.keys().filter(|&item| data.levels[item] != policy.lattice.bottom());
        for &item in above_lowest.chain(data.readers.keys()).collect::<BTreeSet<_>>() {
            let mut spread = propagation.spread(Source::Item(item))?;
            for (&party, view) in &self.views {
                if data.may_learn(workflow, &policy.lattice, party, item) {
                    continue;
                }
                match spread.trail_to(view)? {
                    Some(trail) if party.is_none() && !names_parties => {
                        unattributed.extend(trail.path.last())
                    }
                    Some(trail) => {
                        let message = self.read_up(item, party, &trail);
                        answer.findings.push(finding(Rule::ReadUp, message, party, vec![item], trail));
                    }
                    None => {}
                }
            }
            let before = self.write_downs;
            for (node, target) in spread.possible_items() {
                let Some(why) = self.why_lower(item, target) else { continue };
                if self.write_downs >= MAX_WRITE_DOWNS.max(before + 1) {
                    is_cut = true;
                    break;
                }
                let Some(trail) = spread.trail_to(&[node])? else { continue };
                let writer = trail.path[trail.path.len() - 2];
                let (name, step) = (self.name(item), workflow.mention(writer));
                let message =
                    format!("{name} flows into {}, {why}, when {step} writes it.", self.name(target));
                let mut finding =
                    finding(Rule::WriteDown, message, self.performers[writer], vec![item], trail);
                finding.elements.swap(0, 1);
                answer.findings.push(finding);
                self.write_downs += 1;
            }
        }
        if !unattributed.is_empty() {
            let tasks = workflow.mention_all(&distinct(unattributed));
            let advice = "[performers] and [clearances] would check that";
            answer
                .assumptions
                .push(format!("Tasks without a party, such as {tasks}, may see what they read: {advice}."));
        }
        if is_cut {
            let note =
                format!("After {MAX_WRITE_DOWNS} write-downs, only the nearest of each item is listed.");
            answer.assumptions.push(note);
        }
        Ok(())
    }

    /// Checks that nobody learns two items of `wall`.
    pub fn check_wall(&self, wall: &[ItemId], answer: &mut Answer) -> Result<(), GaveUp> {
        let workflow = self.workflow;
        let spreads = wall.iter().map(|&item| self.propagation.spread(Source::Item(item)));
        let mut spreads = spreads.collect::<Result<Vec<_>, _>>()?;
        for (&party, view) in &self.views {
            let mut known = Vec::new();
            for (at, spread) in spreads.iter_mut().enumerate() {
                known.extend(spread.trail_to(view)?.map(|trail| (at, trail.path[trail.path.len() - 1])));
            }
            if party.is_none() {
                answer.undecided.extend(known.first().map(|&(at, task)| {
                    let (task, item) = (workflow.mention(task), self.name(wall[at]));
                    format!("The wall around {item} is undecided: say in [performers] who performs {task}.")
                }));
                continue;
            }
            let pairs =
                known.iter().enumerate().flat_map(|(at, a)| known[at + 1..].iter().map(|b| (a.0, b.0)));
            for (a, b) in
                pairs.filter(|&(a, b)| workflow.item_element(wall[a]) != workflow.item_element(wall[b]))
            {
                let (who, both) =
                    (party_name(workflow, party), list([a, b].map(|at| self.name(wall[at])).into_iter()));
                let (earlier, later) = spreads.split_at_mut(b);
                let Some([first, second]) = earlier[a].trails_with(&mut later[0], view)? else {
                    answer
                        .assumptions
                        .push(format!("{who} learns {both}, but never in one case, which is allowed."));
                    continue;
                };
                let message = format!("{who} learns both {both}, which a wall keeps apart.");
                let trail = Trail { path: [first.path, second.path].concat(), ..second };
                answer.findings.push(finding(
                    Rule::ChineseWall,
                    message,
                    party,
                    vec![wall[a], wall[b]],
                    trail,
                ));
            }
        }
        Ok(())
    }

    fn name(&self, item: ItemId) -> String {
        let name = self.workflow.quoted(self.workflow.diagram.items[item].element);
        match self.policy.data.levels.get(&item) {
            Some(&level) => format!("{name} ({})", self.policy.lattice.name(level)),
            None => name,
        }
    }

    fn read_up(&self, item: ItemId, party: Option<PartyId>, trail: &Trail) -> String {
        let (workflow, Policy { data, lattice, .. }) = (self.workflow, self.policy);
        let last = trail.path[trail.path.len() - 1];
        let how = match workflow.elements[last].kind {
            ElementKind::MessageFlow => {
                format!("from a message of {}", workflow.mention(trail.path[trail.path.len() - 2]))
            }
            _ => format!("in {}", workflow.mention(last)),
        };
        let why = match data.is_cleared(workflow, lattice, party, item) {
            true => "is not among its readers".to_owned(),
            false => {
                format!("is cleared for {} only", lattice.name(data.clearance(workflow, lattice, party)))
            }
        };
        format!("{} learns {} {how}, but {why}.", party_name(workflow, party), self.name(item))
    }

    /// In what way `target` is less protected than `item`, if it is.
    fn why_lower(&self, item: ItemId, target: ItemId) -> Option<String> {
        let (workflow, Policy { data, lattice, .. }) = (self.workflow, self.policy);
        if let Some((&from, &to)) = data.levels.get(&item).zip(data.levels.get(&target))
            && !lattice.leq(from, to)
        {
            return Some(
                if lattice.leq(to, from) { "which is lower" } else { "which is not as high" }.into(),
            );
        }
        let outsider =
            data.readers.get(&target)?.iter().find(|&&it| !data.is_reader(workflow, Some(it), item))?;
        Some(format!("which {} may read too", party_name(workflow, Some(*outsider))))
    }
}
