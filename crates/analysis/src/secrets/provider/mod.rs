//! The cheapest plan in which one provider, seeing all its tasks together, learns nothing that it must not.
//!
//! More tasks never tell less. So each set that tells has a minimal *core*, of which some task has to stay in house,
//! and the plan is a cheapest hitting set of the cores. They are found as plans run into them (Moreno-Centeno and
//! Karp).

mod oracle;
mod solver;

use flowproof_budget::Budget;
use flowproof_index::{Id, IdVec};
use flowproof_model::{
    Channel, Conclusion, Cost, ElementId, ItemId, Label, Observer, Policy, TaskId, Workflow,
};

use super::channels::Channels;
use super::sight::Sight;
use super::{Question, wording};
use oracle::{Oracle, Probe};
pub(crate) use solver::Demands;

/// With up to so many tasks, every plan is tried in which the provider takes decisions of its own.
const MAX_ENUMERATED: usize = 12;

/// Which tasks to outsource. They get the bottom level; the others stay in house.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The costs of the tasks that stay in house, declassifiers aside.
    pub cost: Cost,
    /// The tasks to outsource: as many as that cost allows.
    pub outsourced: Vec<TaskId>,
    /// Why each other task stays, if the policy has secrets or rules on data.
    pub kept: Option<Vec<Kept>>,
}

/// Why a task stays in house.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kept {
    /// The task.
    pub task: TaskId,
    /// What outsourcing it too would do.
    pub ground: Ground,
    /// The other tasks that this takes.
    pub with: Vec<TaskId>,
}

/// The kinds of reason for which a task is [`Kept`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// The provider could tell whether a secret takes place.
    Infers {
        /// The task, event or branch.
        secret: ElementId,
        /// Through what.
        channel: Channel,
        /// What it would know.
        conclusion: Conclusion,
    },
    /// The provider would learn an item that it has no clearance for.
    Reads(ItemId),
    /// The provider would learn two items behind a Chinese wall.
    Wall(ItemId, ItemId),
    /// The provider would perform two tasks that are to be separate.
    Separate,
    /// The labels or a binding of duty tie it to what stays.
    Tied,
    /// It costs less in house.
    Cheaper,
}

/// Whether `policy` asks anything of a provider beyond its labels.
pub(crate) fn is_asked(policy: &Policy) -> bool {
    !policy.secrets.is_empty() || crate::data::is_asked(policy)
}

struct Planner<'a> {
    oracle: Oracle<'a>,
    demands: Demands,
    /// What each core of the demands tells.
    grounds: Vec<Ground>,
    costs: &'a IdVec<TaskId, Cost>,
}

/// The result of [`plan`].
#[derive(Default)]
pub(crate) struct Planning {
    pub cheapest: Option<Plan>,
    /// If there is no plan: a task that the labels make public, and why it would have to stay.
    pub impasse: Option<Kept>,
    pub assumptions: Vec<String>,
    pub undecided: Vec<String>,
}

/// The cheapest plan, or why there is none. `demands` are those of the labels.
pub(crate) fn plan(workflow: &Workflow, policy: &Policy, mut demands: Demands, budget: &Budget) -> Planning {
    let mut result = Planning::default();
    let channels = Channels::new(workflow, policy, budget);
    let mut oracle = Oracle::new(workflow, policy, &channels);
    let declassifies = |task: TaskId| policy.labels[task] == Some(Label::Declassify);
    policy
        .labels
        .ids()
        .filter(|&task| declassifies(task))
        .for_each(|task| demands.stays[task.index()] = Some(true));
    demands.implications.extend(oracle.bound_together().iter().map(|(a, b)| (a.index(), b.index())));
    let grounds;
    (demands.cores, grounds) = oracle.by_rules().into_iter().unzip();
    let by_rules = demands.cores.len();
    let mut planner = Planner { oracle, demands, grounds, costs: &policy.costs };
    let mut stays = planner.strict();

    let everything =
        Observer { parties: Vec::new(), steps: workflow.tasks.iter().map(|task| task.element).collect() };
    let rules_out = |it: &Ground| matches!(it, Ground::Infers { conclusion: Conclusion::RulesOut, .. });
    if planner.grounds.iter().any(rules_out)
        && Sight::new(workflow, &everything).choices.iter().any(Option::is_some)
    {
        if workflow.tasks.len() <= MAX_ENUMERATED {
            stays = planner.lenient(stays.as_ref(), by_rules).or(stays);
        } else {
            result
                .assumptions
                .push("The provider is not to rule a secret out even by a decision of its own.".into());
        }
    }
    if !policy.secrets.is_empty() {
        channels.assume(&mut result.assumptions);
    }
    for secret in &policy.secrets {
        let sight = Sight::new(workflow, &Observer::default());
        let question = Question::new(workflow, policy, secret, &sight);
        if channels.is_constant(&question) {
            let name = wording::secret(workflow, secret.elements[0]);
            result
                .assumptions
                .push(format!("All cases agree on whether {name} takes place, so it is no secret."));
        }
    }
    if let Some(stays) = stays.as_ref().filter(|_| !policy.secrets.is_empty()) {
        let outsourced = workflow.tasks.entries().filter(|(task, _)| !stays[*task]);
        let provider = Observer { parties: Vec::new(), steps: outsourced.map(|it| it.1.element).collect() };
        planner.oracle.open.extend(channels.doubt(&Sight::new(workflow, &provider)));
    }
    let open = &planner.oracle.open;
    let undecided = |(channel, obstacle): &(Channel, _)| {
        format!("What a provider learns by {} is undecided: {obstacle}.", channel.name())
    };
    result.undecided.extend(open.iter().map(undecided));
    let Some(stays) = stays else {
        let is_public = |task: &TaskId| planner.demands.stays[task.index()] == Some(false);
        let mut cores = planner.demands.cores.iter().zip(&planner.grounds);
        let (core, &ground) = cores
            .clone()
            .find(|it| it.0.iter().all(is_public))
            .or(cores.next_back())
            .expect("the labels alone have a plan");
        result.impasse = Some(Kept { task: core[0], ground, with: core[1..].to_vec() });
        return result;
    };
    if open.is_empty() {
        let (kept, outsourced): (Vec<_>, _) =
            stays.ids().filter(|&task| !declassifies(task)).partition(|&task| stays[task]);
        let cost = kept.iter().map(|&task| policy.costs[task]).sum();
        let kept = kept.into_iter().map(|task| planner.explain(task, &stays)).collect();
        result.cheapest = Some(Plan { cost, outsourced, kept: Some(kept) });
    }
    result
}

fn outsourced(stays: &IdVec<TaskId, bool>) -> Vec<TaskId> {
    stays.ids().filter(|&task| !stays[task]).collect()
}

impl Planner<'_> {
    /// The cheapest plan in which the provider learns nothing, not even by its own decisions.
    fn strict(&mut self) -> Option<IdVec<TaskId, bool>> {
        loop {
            let stays = self.demands.cheapest(self.costs)?;
            let (mut rest, known) = (outsourced(&stays), self.grounds.len());
            for probe in self.oracle.probes() {
                while let Some(mut ground) = self.oracle.ask(probe, &rest, false) {
                    let core = self.shrink(probe, &mut Vec::new(), &rest, &mut ground);
                    let cheapest = core.iter().copied().min_by_key(|&task| self.costs[task])?;
                    rest.retain(|&task| task != cheapest);
                    self.grounds.push(self.oracle.ask(probe, &core, false).unwrap_or(ground));
                    self.demands.cores.push(core);
                }
            }
            if self.grounds.len() == known {
                return Some(stays);
            }
        }
    }

    /// A minimal part of `tasks` that tells together with `given`, which tells nothing alone (Junker's QuickXplain).
    fn shrink(
        &mut self,
        probe: Probe,
        given: &mut Vec<TaskId>,
        tasks: &[TaskId],
        ground: &mut Ground,
    ) -> Vec<TaskId> {
        if tasks.len() <= 1 {
            return tasks.to_vec();
        }
        let (front, back) = tasks.split_at(tasks.len() / 2);
        let mut needed = |added: &[TaskId], others: &[TaskId]| {
            given.extend(added);
            let tells = (!added.is_empty()).then(|| self.oracle.ask(probe, given, false)).flatten();
            *ground = tells.unwrap_or(*ground);
            let needed = if tells.is_some() { Vec::new() } else { self.shrink(probe, given, others, ground) };
            given.truncate(given.len() - added.len());
            needed
        };
        let of_back = needed(front, back);
        [needed(&of_back, front), of_back].concat()
    }

    /// The cheapest plan below the cost of `strict` in which the provider rules secrets out only by its own
    /// decisions. There more tasks can tell less, so all plans are tried. The first `by_rules` cores still hold.
    fn lenient(
        &mut self,
        strict: Option<&IdVec<TaskId, bool>>,
        by_rules: usize,
    ) -> Option<IdVec<TaskId, bool>> {
        let cost = |stays: &IdVec<TaskId, bool>| {
            stays.ids().filter(|&it| stays[it]).map(|it| self.costs[it]).sum::<Cost>()
        };
        let plans = (0..1usize << self.costs.len())
            .map(|bits| self.costs.ids().map(|it| bits >> it.index() & 1 == 1).collect());
        let mut plans: Vec<IdVec<TaskId, bool>> = plans.collect();
        plans.retain(|stays| {
            strict.is_none_or(|strict| cost(stays) < cost(strict))
                && self.demands.cores[..by_rules].iter().all(|core| core.iter().any(|&task| stays[task]))
                && self.demands.allow(stays)
        });
        plans.sort_by_cached_key(|stays| (cost(stays), stays.iter().filter(|&&it| it).count()));
        let probes = self.oracle.probes();
        let mut tells =
            |tasks: &[TaskId]| probes.iter().find_map(|&probe| self.oracle.ask(probe, tasks, true));
        let stays = plans.into_iter().find(|stays| tells(&outsourced(stays)).is_none())?;
        // The strict cores no longer explain it.
        self.demands.cores.truncate(by_rules);
        self.grounds.truncate(by_rules);
        for task in stays.ids().filter(|&task| stays[task]) {
            let mut cores = [vec![task], [outsourced(&stays), vec![task]].concat()].into_iter();
            if let Some((core, ground)) = cores.find_map(|core| tells(&core).map(|ground| (core, ground))) {
                self.demands.cores.push(core);
                self.grounds.push(ground);
            }
        }
        Some(stays)
    }

    fn explain(&mut self, task: TaskId, stays: &IdVec<TaskId, bool>) -> Kept {
        // A rule may have kept it in house before anybody asked what it tells.
        if let Some(ground) = self.oracle.as_secret(task) {
            return Kept { task, ground, with: Vec::new() };
        }
        let cores = self.demands.cores.iter().zip(&self.grounds);
        let hit_by_it_alone =
            cores.filter(|(core, _)| core.iter().copied().filter(|&it| stays[it]).eq([task]));
        match hit_by_it_alone.min_by_key(|it| it.0.len()) {
            Some((core, &ground)) => {
                Kept { task, ground, with: core.iter().copied().filter(|&it| it != task).collect() }
            }
            None if self.costs[task].millionths() < 0 => {
                Kept { task, ground: Ground::Cheaper, with: Vec::new() }
            }
            None => Kept { task, ground: Ground::Tied, with: Vec::new() },
        }
    }
}
