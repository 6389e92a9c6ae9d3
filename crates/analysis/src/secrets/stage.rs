//! What all questions about secrets need to know of a net, whoever watches it.

use flowproof_budget::Budget;
use flowproof_index::IdVec;
use flowproof_model::{Role, Workflow};
use flowproof_net::symbolic::{Set, Space, Step};
use flowproof_net::termination::find_pump;
use flowproof_net::{Allowance, Arcs, Marking, Net, NetBuilder, Pattern, PlaceId, Run, Tokens, TransitionId};

use super::Obstacle;
use crate::behaviour::buffers::{self, Saturating, pumped_places};
use crate::behaviour::proof::requirements;

/// How many markings to spend on looking for a run that piles up tokens.
const BRIEFLY: usize = 2000;
/// A place that gathers this many tokens more than any arc or the start gives it is taken to have no bound.
const HEADROOM: Tokens = 64;

/// A workflow's net, made finite.
pub struct Stage {
    pub net: Net,
    /// The workflow's transition behind each of the net's.
    pub originals: IdVec<TransitionId, TransitionId>,
    /// The places that hold shared resources.
    pub resources: Vec<PlaceId>,
    /// No place ever holds more. This is what holds without the resources, and so with them too.
    pub maxima: Marking,
    /// The final markings, if a case can be in one and yet never come to rest.
    pub live_finals: Vec<Pattern>,
    pub assumption: Option<String>,
}

impl Stage {
    pub fn new(workflow: &Workflow, resources: &[PlaceId], budget: &Budget) -> Result<Self, Obstacle> {
        let allowance = Allowance::all(budget);
        let (mut bounded, mut finite) = (Vec::new(), Saturating::new(&workflow.net, &[]));
        let relaxed = loop {
            let relaxed = without(&finite.net, resources);
            let pump = find_pump(&relaxed, allowance.at_most(BRIEFLY));
            let Some(pumped) = pump.and_then(|pump| pumped_places(&relaxed, &pump)) else { break relaxed };
            if pumped
                .iter()
                .any(|place| workflow.places[*place].role != Role::Buffer || bounded.contains(place))
            {
                return Err(Obstacle::Unbounded);
            }
            bounded.extend(pumped);
            finite = Saturating::new(&workflow.net, &bounded);
        };
        let (mut space, mut maxima) = explore(&relaxed, allowance)?;
        resources.iter().for_each(|&place| maxima[place] = Tokens::MAX);
        let finals = requirements(workflow).finals;
        let has_live_finals = !restless(&mut space, &finals)?.is_empty();
        Ok(Self {
            net: finite.net,
            originals: finite.originals,
            resources: resources.to_vec(),
            maxima,
            live_finals: if has_live_finals { finals } else { Vec::new() },
            assumption: (!bounded.is_empty()).then(|| buffers::assumption(workflow, &bounded)),
        })
    }

    /// `run` in the workflow's own transitions.
    pub fn lift(&self, run: &[TransitionId]) -> Run {
        run.iter().map(|&t| self.originals[t]).collect()
    }
}

/// A net with these transitions.
pub fn net_of(initial: &Marking, transitions: impl IntoIterator<Item = Arcs>) -> Net {
    let mut builder = NetBuilder::default();
    initial.iter().for_each(|&tokens| _ = builder.place(tokens));
    transitions.into_iter().for_each(|arcs| _ = builder.transition(arcs));
    builder.build()
}

/// `net` with no arcs at `places`, so that nothing waits for them.
pub fn without(net: &Net, places: &[PlaceId]) -> Net {
    let cut = |t| {
        let mut arcs = net.arcs(t);
        arcs.inputs.retain(|arc| !places.contains(&arc.place));
        arcs.outputs.retain(|arc| !places.contains(&arc.place));
        arcs
    };
    net_of(net.initial(), net.transitions().map(cut))
}

/// The state space of `net`, and the most tokens on each place.
pub fn explore<'a>(net: &'a Net, allowance: Allowance<'a>) -> Result<(Space<'a>, Marking), Obstacle> {
    let weights = net.transitions().flat_map(|t| net.outputs(t).iter().chain(net.inputs(t)));
    let most = weights.map(|arc| arc.weight).chain(net.initial().iter().copied()).max().unwrap_or(0);
    let cap = net.initial().iter().fold(most.saturating_add(HEADROOM), |cap, &it| cap.saturating_add(it));
    let below_cap =
        |t, step: Step| net.outputs(t).iter().fold(step, |step, arc| step.when(arc.place, 0..cap.into()));
    let space = Space::explore(net, below_cap, allowance)?;
    let maxima = space.forest.maxima(space.reachable);
    if maxima.iter().any(|&most| most >= cap) { Err(Obstacle::Unbounded) } else { Ok((space, maxima)) }
}

/// The reachable markings that match one of `finals`, and from which no dead marking can be reached.
pub fn restless(space: &mut Space<'_>, finals: &[Pattern]) -> Result<Set, Obstacle> {
    if finals.is_empty() {
        return Ok(Set::EMPTY);
    }
    let (matching, dead) = (space.matching(finals)?, space.dead()?);
    if space.forest.difference(matching, dead)?.is_empty() {
        return Ok(Set::EMPTY);
    }
    let stopping = space.forest.coclosure(dead, space.all, space.reachable)?;
    Ok(space.forest.difference(matching, stopping)?)
}
