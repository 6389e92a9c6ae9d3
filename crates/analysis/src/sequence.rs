//! Can some steps take place in a given order in one run?

use flowproof_net::termination::find_pump;
use flowproof_net::{Allowance, Arcs, GaveUp, Id, Net, PlaceId, Run, TransitionId, reach, refute};

/// The markings that a search may visit, besides a few per transition, before dearer arguments are tried.
const FIRST_EFFORT: usize = 1024;
/// In an unbounded net a search for what cannot happen never ends.
const EFFORT_IF_UNBOUNDED: usize = 50_000;

/// A run after which `goal` is enabled, if there is one.
pub fn decide(net: &Net, goal: TransitionId, allowance: Allowance<'_>) -> Result<Option<Run>, GaveUp> {
    let brief = allowance.at_most(FIRST_EFFORT + 4 * net.transitions().len());
    match reach(net, net.initial(), goal, brief) {
        Err(GaveUp::Markings(_)) if refute(net, goal, allowance.budget)? => Ok(None),
        Err(GaveUp::Markings(_)) => {
            let is_unbounded = find_pump(net, brief).is_some();
            let allowance = if is_unbounded { allowance.at_most(EFFORT_IF_UNBOUNDED) } else { allowance };
            reach(net, net.initial(), goal, allowance)
        }
        answer => answer,
    }
}

/// A transition that also moves a token which watches the run, from one of its states to another.
#[derive(Clone, Copy)]
pub struct Move {
    /// The transition.
    pub transition: TransitionId,
    /// The state that the token leaves.
    pub from: usize,
    /// The state that it gets to.
    pub to: usize,
}

/// A firing, with the index of the move that it makes, if it makes one.
pub type Step = (TransitionId, Option<usize>);

/// A run in which a token that may start in any of `starts` gets to the state `end` by `moves`. Any transition
/// may also fire without moving the token.
pub fn run_moving(
    net: &Net,
    starts: &[usize],
    moves: &[Move],
    end: usize,
    allowance: Allowance<'_>,
) -> Result<Option<Vec<Step>>, GaveUp> {
    let mut builder = net.to_builder();
    let mentioned = moves.iter().flat_map(|it| [it.from, it.to]).chain(starts.iter().copied());
    let states: Vec<PlaceId> = (0..=mentioned.fold(end, usize::max)).map(|_| builder.place(0)).collect();
    for &Move { transition, from, to } in moves {
        let mut arcs = net.arcs(transition);
        arcs.inputs.push(states[from].into());
        arcs.outputs.push(states[to].into());
        builder.transition(arcs);
    }
    let undecided = builder.place(1);
    starts.iter().for_each(|&start| _ = builder.transition(Arcs::moving([undecided], [states[start]])));
    let goal = builder.transition(Arcs::moving([states[end]], []));
    let step = |t: TransitionId| match t.index().checked_sub(net.transitions().len()) {
        None => Some((t, None)),
        Some(index) => Some((moves.get(index)?.transition, Some(index))),
    };
    Ok(decide(&builder.build(), goal, allowance)?.map(|run| run.into_iter().filter_map(step).collect()))
}

/// A run that takes one transition of each of `stages`, in that order, and ends with the last.
pub fn run_through(
    net: &Net,
    stages: &[&[TransitionId]],
    allowance: Allowance<'_>,
) -> Result<Option<Run>, GaveUp> {
    let moves = stages.iter().enumerate().flat_map(|(from, stage)| {
        stage.iter().map(move |&transition| Move { transition, from, to: from + 1 })
    });
    let run = run_moving(net, &[0], &moves.collect::<Vec<_>>(), stages.len(), allowance)?;
    Ok(run.map(|run| run.into_iter().map(|(t, _)| t).collect()))
}
