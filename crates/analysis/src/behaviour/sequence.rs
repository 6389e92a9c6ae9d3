//! Can some steps take place in a given order in one run?

use flowproof_index::Id;
use flowproof_net::termination::find_pump;
use flowproof_net::{Allowance, Arcs, GaveUp, Net, Run, TransitionId, reach, refute};
use hashbrown::HashMap;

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

/// The way that a watching token is to go.
pub struct Journey {
    /// The states in which it may start.
    pub starts: Vec<usize>,
    /// How it can move. Any transition may also fire without moving it.
    pub moves: Vec<Move>,
    /// The state that it must get to.
    pub end: usize,
}

/// A run in which some journeys are made.
pub struct Travelled {
    /// The run.
    pub run: Run,
    /// For each journey, the indices of the moves that were made.
    pub moves: Vec<Vec<usize>>,
}

/// A run in which all of `journeys` get to their ends. One firing may move several tokens.
pub fn run_moving(
    net: &Net,
    journeys: &[Journey],
    allowance: Allowance<'_>,
) -> Result<Option<Travelled>, GaveUp> {
    let mut builder = net.to_builder();
    // The transitions that move tokens, with the journey and the index of each move that they make.
    let mut variants = Vec::<(TransitionId, Arcs, Vec<(usize, usize)>)>::new();
    let (mut entries, mut ends) = (Vec::new(), Vec::new());
    for (at, journey) in journeys.iter().enumerate() {
        let (undecided, mut places) = (builder.place(1), HashMap::new());
        let mut place = |state: usize| *places.entry(state).or_insert_with(|| builder.place(0));
        let mut earlier = HashMap::<_, Vec<_>>::new();
        variants.iter().for_each(|variant| earlier.entry(variant.0).or_default().push(variant.clone()));
        for (index, &Move { transition, from, to }) in journey.moves.iter().enumerate() {
            let alone = (transition, net.arcs(transition), Vec::new());
            for (_, mut arcs, mut made) in
                earlier.get(&transition).into_iter().flatten().cloned().chain([alone])
            {
                arcs.inputs.push(place(from).into());
                arcs.outputs.push(place(to).into());
                made.push((at, index));
                variants.push((transition, arcs, made));
            }
        }
        entries.extend(journey.starts.iter().map(|&start| Arcs::moving([undecided], [place(start)])));
        ends.push(place(journey.end));
    }
    for arcs in variants.iter_mut().map(|variant| std::mem::take(&mut variant.1)).chain(entries) {
        builder.transition(arcs);
    }
    let goal = builder.transition(Arcs::moving(ends, []));
    Ok(decide(&builder.build(), goal, allowance)?.map(|run| {
        let mut travelled = Travelled { run: Run::new(), moves: vec![Vec::new(); journeys.len()] };
        for t in run {
            match t.index().checked_sub(net.transitions().len()).map(|index| variants.get(index)) {
                None => travelled.run.push(t),
                Some(Some((original, _, made))) => {
                    travelled.run.push(*original);
                    made.iter().for_each(|&(at, index)| travelled.moves[at].push(index));
                }
                Some(None) => {}
            }
        }
        travelled
    }))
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
    let journey = Journey { starts: vec![0], moves: moves.collect(), end: stages.len() };
    Ok(run_moving(net, &[journey], allowance)?.map(|travelled| travelled.run))
}
