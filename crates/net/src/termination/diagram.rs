//! The same question on a decision diagram, for nets whose search does not end soon.

use super::exploration::{Order, explore};
use super::{Evidence, Limit, Outcome, Requirements, Symptom};
use crate::symbolic::{Set, Space, Step};
use crate::{Allowance, GaveUp, Marking, Net, Run, TransitionId};

pub(super) fn decide(
    net: &Net,
    requirements: &Requirements,
    order: Order,
    allowance: Allowance<'_>,
) -> Result<Outcome, GaveUp> {
    let safe = || net.places().filter(|&place| requirements.limits[place] == Limit::One);
    // A third token shows nothing that the second has not.
    let up_to_two = |t: TransitionId, step: Step| {
        let filled = net.outputs(t).iter().filter(|arc| requirements.limits[arc.place] == Limit::One);
        filled.fold(step, |step, arc| step.when(arc.place, 0..2))
    };
    let mut space = Space::explore(net, up_to_two, allowance)?;
    let reachable = space.reachable;
    let mut outcome = Outcome::empty(net);
    let maxima = space.forest.maxima(reachable);
    if let Some(place) = safe().find(|&place| maxima[place] > 1) {
        let overflows = space.forest.select(reachable, Step::default().when(place, 2..i64::MAX))?;
        let (run, _) = run_into(&mut space, net, overflows)?;
        outcome.evidence.push(Evidence { symptom: Symptom::Overflow(place), run, cycle: Run::new() });
        return Ok(outcome);
    }

    let (dead, finals) = (space.dead()?, space.matching(&requirements.finals)?);
    let mut doomed = space.forest.difference(dead, finals)?;
    if doomed.is_empty() && !requirements.finals.is_empty() {
        let exits = if order == Order::EveryToLiveFinals { finals } else { dead };
        let hopeful = space.forest.coclosure(exits, space.all, reachable)?;
        doomed = space.forest.difference(reachable, hopeful)?;
    }
    if doomed.is_empty() {
        let left = space.forest.maxima(dead);
        for place in
            net.places().filter(|&place| requirements.limits[place] == Limit::Buffer && left[place] > 0)
        {
            let ends = space.forest.select(dead, Step::default().when(place, 1..i64::MAX))?;
            let (run, _) = run_into(&mut space, net, ends)?;
            outcome.evidence.push(Evidence { symptom: Symptom::Leftover(place), run, cycle: Run::new() });
        }
    } else {
        // Every way on from here is a flaw, and a search tells which kind.
        let (run, marking) = run_into(&mut space, net, doomed)?;
        let mut rest = net.to_builder();
        marking.entries().for_each(|(place, &tokens)| rest.mark(place, tokens));
        let found = explore(&rest.build(), requirements, order, allowance);
        found.gave_up.map_or(Ok(()), Err)?;
        let prefixed = |found: Evidence| Evidence { run: [run.clone(), found.run].concat(), ..found };
        outcome.evidence = found.evidence.into_iter().map(prefixed).collect();
    }
    for t in net.transitions() {
        outcome.fired[t] = space.forest.meets(reachable, Step::testing(net, t))?;
    }
    Ok(Outcome { others_are_dead: true, ..outcome })
}

fn run_into(space: &mut Space<'_>, net: &Net, goal: Set) -> Result<(Run, Marking), GaveUp> {
    Ok(space
        .run_into(goal, net.initial(), (space.all, |_| true))?
        .expect("the goal holds reachable markings"))
}
