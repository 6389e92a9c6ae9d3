//! Undoing completed scopes, against the direction of control. A handler is built anew wherever it is called.

use flowproof_index::id_type;
use flowproof_model::{Diagnostic, Role};
use flowproof_net::PlaceId;
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::{Context, Result, Translator};
use crate::bpel::order::Moment;
use crate::bpel::tree::ActivityId;
use crate::scope::{Link, Step};

id_type!(
    /// The scopes that one scope directly encloses and can undo, in the order of the source.
    pub(super) LedgerId
);

/// A scope that can be undone.
#[derive(Clone, Copy)]
pub(super) struct Completed {
    scope: ActivityId,
    handler: ActivityId,
    /// Marked from its completion until it is undone.
    installed: PlaceId,
    /// The outermost activity around it that can run more than once before that.
    repeated: Option<ActivityId>,
    inner: LedgerId,
}

/// What a part of the net has to do with compensation.
#[derive(Clone, Copy, Default)]
pub(super) struct Memory {
    /// Where its scopes are noted. Those directly in a handler cannot be undone.
    pub records: Option<LedgerId>,
    /// The outermost activity around it that can run more than once in one pass through the scope of `records`.
    pub repeated: Option<ActivityId>,
    /// What `compensate` undoes.
    pub undoes: Option<LedgerId>,
    /// Whether that belongs to one of several passes, of which the net remembers nothing.
    pub is_forgotten: bool,
}

impl Completed {
    /// What takes its turn as a whole. The net does not know how the rounds of a loop went, so the scopes in one
    /// are undone side by side, which covers every order.
    fn unit(&self) -> ActivityId {
        self.repeated.unwrap_or(self.scope)
    }
}

impl Memory {
    /// That of a handler of the scope with `ledger`.
    pub fn undoing(ledger: LedgerId) -> Self {
        Self { undoes: Some(ledger), ..Self::default() }
    }
}

impl Translator<'_> {
    /// The part of a step that installs the compensation handler of the scope `id`, if it has one.
    pub(super) fn install(&mut self, id: ActivityId, inner: LedgerId, context: Context) -> Step {
        let handler = self.tree.activities[id].scope().and_then(|scope| scope.compensation);
        let Some((handler, ledger)) = handler.zip(context.memory.records) else { return Step::default() };
        let repeated = context.memory.repeated;
        // The copies of a scope share a place.
        let installed = match self.ledgers[ledger].binary_search_by_key(&id, |it| it.scope) {
            Ok(at) => self.ledgers[ledger][at].installed,
            Err(at) => {
                let installed = self.net.place(self.net.world(), self.element(id), Role::Memory);
                self.ledgers[ledger].insert(at, Completed { scope: id, handler, installed, repeated, inner });
                installed
            }
        };
        if repeated.is_some() { Step::default().set(installed) } else { Step::giving(installed) }
    }

    /// The part of a step that makes a new pass through a scope forget the last.
    pub(super) fn forget(&self, ledger: LedgerId, context: Context) -> Step {
        let stale = self.ledgers[ledger].iter().filter(|_| context.may_rerun);
        stale.map(|it| Link::Clear(it.installed)).fold(Step::default(), Step::with)
    }

    /// Lets `step`, the activity `id`, undo `target` or all scopes.
    pub(super) fn compensate(
        &mut self,
        id: ActivityId,
        target: Option<ActivityId>,
        mut step: Step,
        exit: &Step,
        context: Context,
    ) -> Result<()> {
        let all = context.memory.undoes.map_or(&[][..], |ledger| &self.ledgers[ledger]);
        let targets: Vec<_> =
            all.iter().filter(|it| target.is_none_or(|id| id == it.scope)).copied().collect();
        self.order.count(all.len());
        if targets.is_empty() {
            self.net.add(step.and(exit));
            return Ok(());
        }
        let groups: Vec<_> = targets.chunk_by(|a, b| a.unit() == b.unit()).collect();
        let units: Vec<_> = groups.iter().map(|group| group[0].unit()).collect();
        let pairs = self.dependencies(id, &units)?;
        let region = self.net.region(context.region);
        let is_chain =
            pairs.iter().filter(|&&(earlier, later)| earlier + 1 == later).count() + 1 == units.len();
        let inner =
            if is_chain && units.len() == targets.len() { context } else { context.beside_others(region) };
        // For each unit, the parts of a step that take its turn and that pass the turn on.
        let mut turns = vec![(Step::default(), Step::default()); units.len()];
        for (earlier, later) in
            pairs.into_iter().filter(|&(earlier, later)| !is_chain || earlier + 1 == later)
        {
            let place = self.place(inner.region, units[earlier]);
            turns[earlier].0.links.push(Link::Take(place));
            turns[later].1.links.push(Link::Give(place, 1));
        }
        let mut end = exit.clone();
        for (group, (mut turn, mut pass)) in groups.into_iter().zip(turns) {
            if turn.links.is_empty() {
                let place = self.place(inner.region, group[0].scope);
                (step, turn) = (step.give(place), turn.take(place));
            }
            if pass.links.is_empty() {
                let place = self.place(inner.region, group[0].scope);
                (pass, end) = (pass.give(place), end.take(place));
            }
            for &target in group {
                let (due, done) =
                    (self.place(inner.region, target.scope), self.place(inner.region, target.scope));
                (turn, pass) = (turn.give(due), pass.take(done));
                self.undo(target, due, done, inner)?;
            }
            self.net.add(turn);
            self.net.add(pass);
        }
        self.net.add(step);
        self.net.add(end);
        Ok(())
    }

    /// Builds the steps from `due` to `undone`, which run the handler of `target` if that is installed.
    fn undo(&mut self, target: Completed, due: PlaceId, undone: PlaceId, context: Context) -> Result<()> {
        let (was_forgotten, repeats) = (context.memory.is_forgotten, target.repeated.is_some());
        let (mut run, mut omit) = (Step::taking(due), Step::taking(due).give(undone));
        if !was_forgotten {
            (run, omit) = (run.take(target.installed), omit.unless([target.installed]));
        }
        let memory = Memory { is_forgotten: was_forgotten || repeats, ..Memory::undoing(target.inner) };
        let context = Context { memory, caught: None, may_rerun: context.may_rerun || repeats, ..context };
        let done = self.place(context.region, target.scope);
        let input = self.branch(target.handler, &Step::giving(done), context)?;
        self.net.add(run.give(input).leading_to(self.order.first_tasks(target.handler)));
        self.net.add(omit);
        self.net.add(Step::taking(done).give(undone));
        if repeats {
            self.net.add(Step::taking(done).give(input));
            let name = self.tree.label(self.element(target.scope));
            self.assumptions.push(format!(
                "\"{name}\" can complete more than once, and is then undone once or any number of times."
            ));
        }
        Ok(())
    }

    /// Pairs of indices into `units`, the second of which follows on the first. They imply all other such pairs.
    fn dependencies(&self, caller: ActivityId, units: &[ActivityId]) -> Result<Vec<(usize, usize)>> {
        let tree = self.tree;
        let (first, last) = (units[0], units[units.len() - 1]);
        let around = tree.upwards(first).find(|&it| tree.activities[it].contains(last)).unwrap_or(first);
        let mut pairs = Vec::new();
        for (earlier, &unit) in units.iter().enumerate().filter(|_| first != last) {
            self.check_limits()?;
            self.order.walk(Moment::Start(unit), |moment| {
                let at = moment.activity();
                let before = units.partition_point(|&it| it <= at).checked_sub(1);
                let holder = before.filter(|&it| it != earlier && tree.activities[units[it]].contains(at));
                pairs.extend(holder.map(|later| (earlier, later)));
                holder.is_none() && moment != Moment::End(around)
            });
        }
        pairs.sort_unstable();
        pairs.dedup();
        let graph = DiGraph::<(), ()>::from_edges(pairs.iter().map(|&(a, b)| (a as u32, b as u32)));
        toposort(&graph, None).map_err(|cycle| {
            let name = tree.label(self.element(units[cycle.node_id().index()]));
            let message = format!(
                "\"{name}\" and another scope wait for each other's links, so neither can be undone first"
            );
            Diagnostic::at(tree.elements[self.element(caller)].position, message)
        })?;
        Ok(pairs)
    }
}
