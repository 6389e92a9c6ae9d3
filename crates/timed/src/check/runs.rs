//! `E[]`, `A<>` and `-->`, which a maximal run decides.
//!
//! Three searches take turns, each time with twice the effort: the whole search in depth, a probe that tries another
//! order for a short while, and a [`Survey`] that can rule all runs out.

use super::shared::{PROBE_SHARE, doubt, holds};
use super::survey::Survey;
use super::{Finding, Outcome, exhaustive_order};
use crate::abstraction::{Abstraction, Precision};
use crate::program::Test;
use crate::search::{
    Context, Guide, Liveness, NodeId, Order, Path, Preference, Purpose, Search, Skeleton, Sought, Stop,
    ZoneGraph, with_width,
};
use crate::trace::Witness;
use crate::zone::Entry;

/// The turns begin so many times earlier than the probes for states, since a search in depth is sooner lost.
const HASTE: u64 = 8;

pub(super) fn find(context: &Context<'_>, sought: &Sought<'_>) -> Outcome {
    let formulas: Vec<_> = sought.trigger.iter().chain([&sought.keep]).collect();
    let is_untimed = formulas.iter().all(|formula| matches!(formula, Test::Data(_)));
    let is_coarse = is_untimed && context.on.lower_upper && !context.program.has_rates();
    let mut precision = if is_coarse { Precision::Reachability } else { Precision::Bisimulation };
    let abstractions = Default::default();
    let mut survey = Survey::new(context, sought, &abstractions);
    let mut turns = Turns { context, sought, survey: &mut survey, may_turn: context.on.symmetry };
    loop {
        let abstraction = Abstraction::new(context.program, &formulas, precision, &context.on)?;
        match with_width!(abstraction, take_turns(&mut turns, &abstraction)) {
            Err(Stop::TooCoarse) => precision = Precision::Bisimulation,
            // An error is told of the very state in which it happens, and not of a representative.
            Err(Stop::Turned) => turns.may_turn = false,
            outcome => return outcome,
        }
    }
}

struct Turns<'a, 's> {
    context: &'a Context<'a>,
    sought: &'a Sought<'a>,
    survey: &'s mut Survey<'a>,
    /// Whether the search in depth may take up symmetry.
    may_turn: bool,
}

fn take_turns<E: Entry>(turns: &mut Turns<'_, '_>, abstraction: &Abstraction) -> Outcome {
    let Turns { context, sought, .. } = *turns;
    let purpose = Purpose { queries: vec![sought.query], ..Purpose::default() };
    let causes = (exhaustive_order(context), Some(purpose));
    let mut hunt = Hunt::<E>::start(context, abstraction, sought, causes, Preference::Last)?;
    hunt.symmetry_due = turns.may_turn.then(|| context.patience());
    let first = context.on.probe_after.map_or(u64::MAX, |visits| visits.div_ceil(HASTE));
    let (mut effort, mut round) = (first, 0);
    loop {
        let skeleton = turns.survey.skeleton();
        if let Some(finding) = hunt.advance(effort, skeleton)? {
            return Ok(finding);
        }
        let guide = match &sought.trigger {
            Some(trigger) if round % 3 != 2 => Guide::new(context.program, trigger),
            _ => Guide::BLIND,
        };
        // An odd seed keeps the probe out of local time, in which a state has no one way that leads to it.
        let causes = (Order::Towards(guide, 2 * round + 1), None);
        let preference = if round % 2 == 0 { Preference::Rest(round) } else { Preference::Processes(round) };
        let mut probe = Hunt::<E>::start(context, abstraction, sought, causes, preference)?;
        if let Some(finding) = probe.advance(first.max(effort / PROBE_SHARE), skeleton)? {
            return Ok(finding);
        }
        drop(probe);
        turns.survey.advance(effort.saturating_mul(context.on.survey_share))?;
        if turns.survey.skeleton().is_some_and(Skeleton::refutes) {
            return Ok(Finding::default());
        }
        (effort, round) = (effort.saturating_mul(2), round + 1);
    }
}

/// A search for a run as sought, which can pause.
struct Hunt<'a, E> {
    sought: &'a Sought<'a>,
    /// Finds the states in which the trigger holds.
    causes: Option<Search<'a, E>>,
    /// The last of those.
    cause: Option<NodeId>,
    liveness: Liveness<'a, E>,
    /// With how many nodes that takes up symmetry.
    symmetry_due: Option<usize>,
}

impl<'a, E: Entry> Hunt<'a, E> {
    fn start(
        context: &'a Context<'a>,
        abstraction: &'a Abstraction,
        sought: &'a Sought<'a>,
        (order, purpose): (Order, Option<Purpose<'a>>),
        preference: Preference,
    ) -> Result<Self, Stop> {
        let mut liveness = Liveness::new(context, abstraction, &sought.keep, preference);
        let causes = match sought.trigger {
            Some(_) => Some(Search::start(context, abstraction, order, purpose)?),
            None => liveness.start_initially().map(|()| None)?,
        };
        Ok(Self { sought, causes, cause: None, liveness, symmetry_due: None })
    }

    /// Goes on until it has the answer or has spent `effort` in all.
    fn advance(&mut self, effort: u64, skeleton: Option<&Skeleton<'_>>) -> Result<Option<Finding>, Stop> {
        let Sought { query, trigger, keep, convex } = self.sought;
        loop {
            if self.symmetry_due.take_if(|due| *due <= self.liveness.stored()).is_some() {
                self.liveness.take_up_symmetry(query);
            }
            let visited = self.causes.as_ref().map_or(0, |search| search.visited());
            if !self.liveness.is_idle() {
                if visited + self.liveness.effort >= effort {
                    return Ok(None);
                }
                if let Some(run) = self.liveness.step(skeleton).map_err(|stop| self.prefixed(stop))? {
                    let after = self.way_to_cause().zip(trigger.clone());
                    let witness = Witness::Keep { after, run, keep: keep.clone(), convex: *convex };
                    return Ok(Some(Finding { value: None, witness: Some(witness) }));
                }
                continue;
            }
            let (Some(search), Some(trigger)) = (&mut self.causes, trigger) else {
                return Ok(Some(Finding::default()));
            };
            let pause = effort.saturating_sub(self.liveness.effort);
            if visited >= pause {
                return Ok(None);
            }
            let next =
                search.next(&|graph: &mut ZoneGraph<'_, E>| graph.satisfies(trigger).unwrap_or(true), pause);
            let Some(node) = next.map_err(|stop| doubt(search, stop))? else {
                return Ok(Some(Finding::default()));
            };
            if holds(trigger, search, node)? {
                self.cause = Some(node);
                search.load(node, &mut self.liveness.graph);
                self.liveness.start_in_source(trigger, skeleton).map_err(|stop| self.prefixed(stop))?;
            }
        }
    }

    fn way_to_cause(&self) -> Option<Path> {
        Some(self.causes.as_ref()?.path(self.cause?))
    }

    /// Puts the way to the cause before the path of a fault.
    fn prefixed(&self, stop: Stop) -> Stop {
        match (stop, self.way_to_cause()) {
            (Stop::Fault(fault, rest), Some(mut path)) => {
                path.moves.extend(rest.into_iter().flat_map(|rest| rest.moves));
                Stop::Fault(fault, Some(path))
            }
            (stop, _) => stop,
        }
    }
}
