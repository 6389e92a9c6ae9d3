//! One search of the reachable states, with many jobs looking at each state.

use std::cell::OnceCell;

use super::job::{Job, Open, Request, apart, purpose};
use super::screen::{Screen, Screening};
use super::{Finding, Outcome, exhaustive_order};
use crate::Extremum;
use crate::abstraction::{Abstraction, Precision};
use crate::model::{BinaryOp, Comparison};
use crate::program::{Code, Fault, FaultKind, Test};
use crate::search::{Context, Guide, NodeId, Order, STOPWATCHES, Search, Stop, with_width};
use crate::trace::Witness;
use crate::zone::Entry;

/// Probes get at most one visit for every so many of the main search.
pub(super) const PROBE_SHARE: u64 = 8;
/// They also stop when they have stored so many nodes for each visit that they get.
const PROBE_WIDTH: u64 = 4;
/// The symmetry of each job is looked at once, and the later the more jobs there are.
const JOBS_PER_ROUND: usize = 8;

/// Takes a job's position and its outcome.
type Done<'a> = &'a mut dyn FnMut(usize, Outcome);

/// Reports each job once, as soon as it is decided. All demand the same. With an `order` the search keeps strictly to it.
///
/// Returns the positions of the jobs that it leaves to searches of their own, in groups.
pub(super) fn run(
    context: &Context<'_>,
    jobs: &[Request<'_>],
    order: Option<Order>,
    done: Done<'_>,
) -> Vec<Vec<usize>> {
    let Some(demand) = jobs.first().map(|(job, _)| job.demand()) else { return Vec::new() };
    let formulas: Vec<_> = jobs.iter().flat_map(|(job, _)| job.formulas()).collect();
    match Abstraction::new(context.program, &formulas, demand.precision(), &context.on) {
        Ok(abstraction) => with_width!(abstraction, run_with(context, &abstraction, jobs, order, done)),
        Err(fault) => {
            (0..jobs.len()).for_each(|job| done(job, Err(fault.clone().into())));
            Vec::new()
        }
    }
}

fn run_with<E: Entry>(
    context: &Context<'_>,
    abstraction: &Abstraction,
    jobs: &[Request<'_>],
    order: Option<Order>,
    done: Done<'_>,
) -> Vec<Vec<usize>> {
    let screens = jobs.iter().map(|_| None).collect();
    let coarse = OnceCell::new();
    let mut sweep = Sweep::<E> {
        context,
        abstraction,
        open: Open::all(context.program, jobs),
        coarse: &coarse,
        screens,
        done,
    };
    sweep.run(order).unwrap_or_else(|stop| {
        sweep.open.drain(..).for_each(|open| (sweep.done)(open.position, Err(stop.clone())));
        Vec::new()
    })
}

struct Sweep<'a, 'd, E> {
    context: &'a Context<'a>,
    abstraction: &'a Abstraction,
    open: Vec<Open<'a>>,
    /// By the position of the job.
    screens: Vec<Option<Box<Screen<'a, E>>>>,
    /// The abstraction for those.
    coarse: &'a OnceCell<Option<Abstraction>>,
    done: Done<'d>,
}

impl<'a, E: Entry> Sweep<'a, '_, E> {
    fn run(&mut self, order: Option<Order>) -> Result<Vec<Vec<usize>>, Stop> {
        let first_probe = self.context.on.probe_after.filter(|_| order.is_none());
        let order = order.unwrap_or_else(|| exhaustive_order(self.context));
        let mut search =
            Search::<E>::start(self.context, self.abstraction, order, Some(purpose(&self.open)))?;
        let (mut round, mut may_part) =
            (0, self.context.on.symmetry && self.abstraction.diagonals.is_empty());
        while let jobs @ 1.. = self.open.len() {
            let (open, next_probe) = (&self.open, first_probe.map_or(0, |first| first << round));
            let next = search.next(&|graph| open.iter().any(|open| open.is_interested(graph)), next_probe);
            let Some(node) = next.map_err(|stop| doubt(&search, stop))? else { break };
            self.decide(|sweep, open| sweep.look(open, &mut search, node).transpose());
            if let Some(first) = first_probe.filter(|_| search.visited() >= next_probe) {
                let goals = self.open.iter().filter(|open| matches!(open.job, Job::Find(_))).count();
                let visits = first.max(search.visited() / PROBE_SHARE) / goals.max(1) as u64;
                self.decide(|sweep, open| sweep.screen(open, round, 2 * search.visited()).map(Ok));
                self.decide(|sweep, open| sweep.probe(open.job, round, visits + 1).transpose());
                round += 1;
                if may_part && self.open.len() > 1 && self.open.len() <= JOBS_PER_ROUND << round {
                    may_part = false;
                    if let Some(groups) = apart(self.context.program, &self.open) {
                        return Ok(groups);
                    }
                }
            }
            if self.open.len() < jobs {
                search.narrow(purpose(&self.open));
            }
        }
        self.decide(|_, open| Some(conclude(open, &search)));
        Ok(Vec::new())
    }

    /// Closes the jobs for which `outcome` has one.
    fn decide(&mut self, mut outcome: impl FnMut(&mut Self, &mut Open<'a>) -> Option<Outcome>) {
        let mut open = std::mem::take(&mut self.open);
        open.retain_mut(|open| {
            let Some(outcome) = outcome(self, open) else { return true };
            self.screens[open.position] = None;
            (self.done)(open.position, outcome);
            false
        });
        self.open = open;
    }

    /// Shows a job the node that `search` rests on.
    fn look(
        &mut self,
        open: &mut Open<'a>,
        search: &mut Search<'a, E>,
        node: NodeId,
    ) -> Result<Option<Finding>, Stop> {
        match open.job {
            Job::Count => {}
            Job::Find(goal) => return find(goal, search, node),
            Job::Extreme(objective, condition, quantity) => {
                if holds(condition, search, node)? {
                    let value = search.graph.machine.memory.value(quantity);
                    let value = value.map_err(|fault| Stop::from(fault).after(|| search.path(node)))?;
                    if open.beats_best(*objective, value) {
                        open.best = Some((value, node));
                    }
                    if open.utmost == Some(value) {
                        return conclude(open, search).map(Some);
                    }
                }
            }
        }
        Ok(None)
    }

    /// Lets a job's [`Screen`] catch up to `visits`. It starts in the first round.
    fn screen(&mut self, open: &Open<'a>, round: u32, visits: u64) -> Option<Finding> {
        let (context, slot) = (self.context, &mut self.screens[open.position]);
        if let (0, Job::Find(goal), Some(query)) = (round, open.job, open.query)
            && goal.mentions_deadlock()
        {
            let coarse = self.coarse.get_or_init(|| {
                Abstraction::new(context.program, &[], Precision::Reachability, &context.on).ok()
            });
            *slot = Screen::start(context, coarse.as_ref()?, query, goal).ok().map(Box::new);
        }
        match slot.as_mut()?.advance(visits) {
            Screening::Undecided => {}
            Screening::Unreachable => return Some(Finding::default()),
            Screening::Suspect => *slot = None,
        }
        None
    }

    /// A short search that heads for the goal, since an exhaustive one reaches deep states last.
    fn probe(&self, job: &Job, round: u32, visits: u64) -> Result<Option<Finding>, Stop> {
        let Job::Find(goal) = job else { return Ok(None) };
        if round % 3 != 2 {
            return self.dive(
                goal,
                Order::Towards(Guide::new(self.context.program, goal), round.into()),
                visits,
            );
        }
        // The estimate can lead into a large dead end, so some probes go without it. So can one early choice, so some
        // of those start again often.
        let (length, seeds) = (visits.isqrt(), (1..).map(|number| u64::from(round) << 32 | (2 * number + 1)));
        let short = seeds.take(length as usize).map(|seed| (seed, length));
        let mut dives = [(round.into(), visits)].into_iter().chain(short);
        dives
            .find_map(|(seed, visits)| {
                self.dive(goal, Order::Towards(Guide::BLIND, seed), visits).transpose()
            })
            .transpose()
    }

    fn dive(&self, goal: &Test, order: Order, visits: u64) -> Result<Option<Finding>, Stop> {
        let mut search = Search::<E>::start(self.context, self.abstraction, order, None)?;
        while search.visited() < visits && search.stored() < PROBE_WIDTH * visits {
            let next = search.next(&|_| true, 0);
            let Some(node) = next.map_err(|stop| doubt(&search, stop))? else {
                return Ok(Some(Finding::default()));
            };
            if let Some(finding) = find(goal, &mut search, node)? {
                return Ok(Some(finding));
            }
        }
        Ok(None)
    }
}

/// Whether a formula holds somewhere in the node that `search` rests on. Under stopwatches only "no" is sure.
pub(super) fn holds<E: Entry>(test: &Test, search: &mut Search<'_, E>, node: NodeId) -> Result<bool, Stop> {
    match search.graph.satisfies(test) {
        Ok(true) if search.graph.approximate => Err(Fault::unsupported(STOPWATCHES).into()),
        holds => holds.map_err(|fault| doubt(search, Stop::from(fault).after(|| search.path(node)))),
    }
}

fn find<E: Entry>(goal: &Test, search: &mut Search<'_, E>, node: NodeId) -> Result<Option<Finding>, Stop> {
    let witness =
        holds(goal, search, node)?.then(|| Witness::Reach { path: search.path(node), goal: goal.clone() });
    Ok(witness.map(|witness| Finding { value: None, witness: Some(witness) }))
}

/// An error in a state that only an over-approximation reaches may not be real.
pub(super) fn doubt<E>(search: &Search<'_, E>, stop: Stop) -> Stop {
    match stop {
        Stop::Fault(fault, _) if fault.kind == FaultKind::Error && search.graph.approximate => {
            Fault::unsupported(format!("{STOPWATCHES}; an error may be reachable: {}", fault.message)).into()
        }
        stop => stop,
    }
}

/// The outcome of a job that has seen every state.
fn conclude<E: Entry>(open: &Open<'_>, search: &Search<'_, E>) -> Outcome {
    match (open.job, open.best) {
        (Job::Count, _) if search.graph.approximate => Err(Fault::unsupported(STOPWATCHES).into()),
        (Job::Count, _) => {
            let count = search
                .discrete_states()
                .ok_or_else(|| Fault::unsupported(format!("a count above {}", i64::MAX)))?;
            Ok(Finding { value: Some(Extremum::Reached(count)), witness: None })
        }
        (Job::Extreme(_, condition, quantity), Some((value, node))) => {
            let sides = Box::new([quantity.clone(), Code::Const(value)]);
            let attained = Test::Data(Code::Binary(BinaryOp::Compare(Comparison::Eq), sides));
            let witness = Witness::Reach {
                path: search.path(node),
                goal: Test::All(vec![condition.clone(), attained]),
            };
            Ok(Finding { value: Some(Extremum::Reached(value)), witness: Some(witness) })
        }
        _ => Ok(Finding::default()),
    }
}
