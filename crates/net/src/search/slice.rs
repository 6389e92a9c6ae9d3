//! Cutting a run down to the steps that matter.

use crate::{IdVec, Marking, Net, PlaceId, Run, Tokens, TransitionId};

/// The part of `run` that is needed to put `tokens` on `place`, if the steps that this seems to need can run on
/// their own and do so. The whole run need not end that way: steps that take the tokens away are left out too.
pub fn slice(net: &Net, run: &[TransitionId], place: PlaceId, tokens: Tokens) -> Option<Run> {
    let nothing = IdVec::filled(net.places().len(), 0);
    // Counting on the initial tokens drops others' turns at a shared resource, but it may count one token twice.
    [net.initial(), &nothing].into_iter().find_map(|given| {
        let part = causal_past(net, run, place, tokens, given);
        net.replay(&part).is_ok_and(|end| end[place] >= tokens).then_some(part)
    })
}

fn causal_past(net: &Net, run: &[TransitionId], place: PlaceId, tokens: Tokens, given: &Marking) -> Run {
    let mut needed: Marking = IdVec::filled(net.places().len(), 0);
    let mut must_drain = IdVec::filled(net.places().len(), false);
    needed[place] = tokens;
    let mut kept = Run::new();
    for &t in run.iter().rev() {
        let supplies = net
            .outputs(t)
            .iter()
            .any(|arc| needed[arc.place] > given[arc.place] && net.can_increase(t, arc.place));
        let mut drained = net.inputs(t).iter().map(|arc| arc.place).chain(net.resets(t).iter().copied());
        if !supplies && !drained.any(|place| must_drain[place] && net.can_decrease(t, place)) {
            continue;
        }
        kept.push(t);
        net.outputs(t)
            .iter()
            .for_each(|arc| needed[arc.place] = needed[arc.place].saturating_sub(arc.weight));
        net.inputs(t).iter().for_each(|arc| needed[arc.place] = needed[arc.place].saturating_add(arc.weight));
        net.inhibitors(t).iter().for_each(|arc| must_drain[arc.place] = true);
    }
    kept.reverse();
    kept
}
