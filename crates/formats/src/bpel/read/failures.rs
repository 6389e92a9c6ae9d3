//! Activities that end in a fault, and the data that goes with it to a handler.

use flowproof_index::Rows;
use flowproof_model::{AccessMode, ElementId, Flow, ItemId};

use super::Reader;
use crate::bpel::Faults;
use crate::bpel::fault::{Data, Fault, Raised};
use crate::bpel::tree::ActivityId;

pub(super) type Fallible = (ActivityId, Raised);

impl Reader<'_> {
    pub(super) fn may_raise(&mut self, id: ActivityId, raised: Raised) {
        self.fallible.push((id, raised));
    }

    /// Gives each activity that can fail an element for that: it reads the same, but leaves its outputs alone.
    pub(super) fn failures(&mut self, possible: Faults) {
        if possible == Faults::Handled && self.fallible.iter().any(|it| it.1 == Raised::Any) {
            self.fallible.iter_mut().filter(|it| it.1 == Raised::Any).for_each(|it| it.1 = Raised::Handled);
            let assumption = "No call ends in a fault that has no handler, since unhandled_faults = false.";
            self.tree.assumptions.push(assumption.into());
        }
        let diagram = &self.tree.diagram;
        let count = self.tree.elements.len();
        let reads = diagram.accesses.iter().filter(|it| it.mode == AccessMode::Read);
        let reads: Rows<ElementId, ItemId> = Rows::grouped(count, reads.map(|it| (it.by, it.item)));
        let sent: Rows<ElementId, (ElementId, ElementId)> =
            Rows::grouped(count, diagram.message_flows.iter().map(|it| (it.source, (it.element, it.target))));
        let relays = self.tree.relaying_scopes();
        for (id, raised) in std::mem::take(&mut self.fallible) {
            let callers = relays.iter().filter(|_| self.tree.is_called(id));
            let guards =
                self.tree.guards(id).chain(callers.filter_map(|&it| self.tree.activities[it].scope()));
            let faults = raised.faults(guards.flat_map(|scope| &scope.catches));
            let (mut by, task) = (self.tree.activities[id].element, self.tree.activities[id].task);
            if faults.is_empty() {
                continue;
            }
            if !matches!(raised, Raised::Known(_)) {
                let original = by;
                by = self.alias(original, "fails");
                self.tree.diagram.failures.push(by);
                reads[original].iter().for_each(|&item| self.read(by, item));
                let flows = sent[original].iter().map(|&(element, target)| Flow {
                    element,
                    source: by,
                    target,
                    condition: None,
                });
                self.tree.diagram.message_flows.extend(flows);
                let party = task.and_then(|task| self.tree.tasks[task].party);
                self.tree.diagram.members.extend(party.map(|party| (by, party)));
                self.tree.activities[id].failure = Some((raised, by));
            }
            for fault in faults.iter().filter(|fault| fault.data != Data::None) {
                self.fault_variables(id, fault, &relays).into_iter().for_each(|item| self.write(by, item));
            }
        }
    }

    /// The variables of the handlers that `fault` can get to from `thrower`.
    fn fault_variables(&self, thrower: ActivityId, fault: &Fault, relays: &[ActivityId]) -> Vec<ItemId> {
        let (tree, variables) = (&self.tree, &self.scopes.fault_variables);
        if variables.is_empty() {
            return Vec::new();
        }
        let is_called = tree.is_called(thrower);
        let mut reached = Vec::new();
        for scope in tree.guards(thrower) {
            let (chosen, passes) = fault.handlers(&scope.catches);
            let chosen = chosen.into_iter().map(|at| &scope.catches[at]);
            reached.extend(chosen.clone());
            if !passes && !is_called && chosen.clone().all(|catch| !catch.rethrows) {
                break;
            }
        }
        if is_called || reached.iter().any(|catch| catch.rethrows) {
            for scope in relays.iter().filter_map(|&it| tree.activities[it].scope()) {
                reached.extend(fault.handlers(&scope.catches).0.into_iter().map(|at| &scope.catches[at]));
            }
        }
        reached.into_iter().filter_map(|catch| variables.get(&catch.body).copied()).collect()
    }
}
