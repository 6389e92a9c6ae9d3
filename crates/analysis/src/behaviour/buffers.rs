//! Message buffers that can grow for ever. Such a buffer is no flaw, so it is explored up to a bound.

use flowproof_index::{IdVec, distinct};
use flowproof_model::{Role, Workflow};
use flowproof_net::termination::{self, Evidence, Outcome, Reductions, Requirements, Symptom};
use flowproof_net::{Allowance, Arc, Net, NetBuilder, PlaceId, Tokens, TransitionId};

/// How many waiting messages are told apart in a buffer that has no bound of its own.
pub const BOUND: Tokens = 3;

pub struct Explored {
    /// In terms of the workflow's net. Under an assumption its runs may not replay there.
    pub outcome: Outcome,
    pub assumption: Option<String>,
}

/// Checks the net as it is; each time that a buffer turns out to grow for ever, again with that buffer bounded.
pub fn explore(workflow: &Workflow, requirements: &Requirements, allowance: Allowance<'_>) -> Explored {
    let net = &workflow.net;
    let mut outcome = termination::check(net, requirements, Reductions::default(), allowance);
    let (mut bounded, mut variant): (Vec<PlaceId>, Option<Saturating>) = (Vec::new(), None);
    loop {
        let pump = outcome.evidence.iter().find(|found| found.symptom == Symptom::Pump);
        let pumped =
            pump.and_then(|pump| pumped_places(variant.as_ref().map_or(net, |variant| &variant.net), pump));
        let is_new_buffer =
            |place: &PlaceId| workflow.places[*place].role == Role::Buffer && !bounded.contains(place);
        let Some(pumped) = pumped.filter(|pumped| pumped.iter().all(is_new_buffer)) else { break };
        bounded.extend(pumped);
        let saturating = variant.insert(Saturating::new(net, &bounded));
        outcome = termination::check(&saturating.net, requirements, Reductions::default(), allowance);
    }
    match variant {
        None => Explored { outcome, assumption: None },
        Some(variant) => {
            Explored { outcome: variant.lift(net, outcome), assumption: Some(assumption(workflow, &bounded)) }
        }
    }
}

/// What to tell the user when `buffers` were explored only up to the bound.
pub fn assumption(workflow: &Workflow, buffers: &[PlaceId]) -> String {
    let names = workflow.mention_all(&distinct(buffers.iter().map(|&place| workflow.places[place].element)));
    format!("Any number of messages can wait in {names}; up to {BOUND} at a time were explored.")
}

/// The net in which a message to a full buffer is dropped. A sender that waited instead could deadlock.
pub struct Saturating {
    pub net: Net,
    pub originals: IdVec<TransitionId, TransitionId>,
}

impl Saturating {
    pub fn new(net: &Net, buffers: &[PlaceId]) -> Self {
        let mut builder = NetBuilder::default();
        net.initial().iter().for_each(|&tokens| _ = builder.place(tokens));
        let mut originals = IdVec::new();
        for t in net.transitions() {
            let mut variants = vec![net.arcs(t)];
            for &place in buffers.iter().filter(|&&place| net.can_increase(t, place)) {
                let full = Arc { place, weight: BOUND.max(net.takes(t, place)) };
                let mut dropping = variants.clone();
                variants.iter_mut().for_each(|arcs| arcs.inhibitors.push(full));
                for side in dropping.iter_mut().flat_map(|arcs| [&mut arcs.inputs, &mut arcs.outputs]) {
                    side.retain(|arc| arc.place != place);
                    side.push(full);
                }
                variants.append(&mut dropping);
            }
            for arcs in variants {
                builder.transition(arcs);
                originals.push(t);
            }
        }
        Self { net: builder.build(), originals }
    }

    fn lift(&self, net: &Net, outcome: Outcome) -> Outcome {
        let lift = |run: &[TransitionId]| run.iter().map(|&t| self.originals[t]).collect();
        let mut fired = IdVec::filled(net.transitions().len(), false);
        outcome.fired.entries().for_each(|(t, &has_fired)| fired[self.originals[t]] |= has_fired);
        let evidence = outcome.evidence.iter().map(|found| Evidence {
            run: lift(&found.run),
            cycle: lift(&found.cycle),
            ..*found
        });
        Outcome { evidence: evidence.collect(), fired, others_are_dead: false, gave_up: outcome.gave_up }
    }
}

/// The places to which the cycle of `pump` adds, if it replays and takes from none.
pub fn pumped_places(net: &Net, pump: &Evidence) -> Option<Vec<PlaceId>> {
    let before = net.replay(&pump.run).ok()?;
    let after = net.replay_from(before.clone(), &pump.cycle).ok()?;
    let covers = net.places().all(|place| after[place] >= before[place]);
    covers.then(|| net.places().filter(|&place| after[place] > before[place]).collect())
}
