//! Follows a witness's moves with zones that are not abstracted, and notes the constraints on the way.
//!
//! A move or a delay may come in several pieces, of which only some lead on, so this is a search too.

use super::{Ending, ROUNDS, Witness};
use crate::abstraction::Abstraction;
use crate::program::{ArcId, Test};
use crate::search::{Context, Stop, Wait, ZoneGraph};
use crate::semantics::{Piece, Stay};
use crate::zone::{Dbm, Reset};

/// A transition, or with no arcs just a test of the clocks, and the delays after it.
#[derive(Clone, Debug, Default)]
pub(super) struct Leg {
    pub guard: Piece,
    pub arcs: Vec<ArcId>,
    pub resets: Vec<Reset>,
    pub stay: Stay,
    pub waits: Vec<Wait>,
}

/// A run with constraints in place of times. The first leg is the start.
pub(super) struct Plan {
    pub start: u32,
    pub legs: Vec<Leg>,
    /// The first leg on which the witness's formula must be kept.
    pub kept_from: usize,
    /// The first leg of the loop, and the length of a round.
    pub lasso: Option<(usize, usize)>,
    pub ending: Ending,
}

enum Stage<'a> {
    Move(u32),
    Trigger(&'a Test),
}

/// A state after some stages.
struct Point {
    stages: usize,
    /// Its entry in [`Trail::legs`].
    leg: usize,
    packed: Vec<u32>,
    zone: Dbm<i64>,
}

#[derive(Default)]
struct Trail {
    /// Each with the one before it.
    legs: Vec<(Option<usize>, Leg)>,
    open: Vec<Point>,
}

impl Trail {
    /// Lets time pass in the target of `graph`, which `leg` led to from `previous`.
    fn extend(
        &mut self,
        graph: &mut ZoneGraph<'_, i64>,
        previous: Option<&Point>,
        leg: &Leg,
        keep: &Test,
    ) -> Result<(), Stop> {
        graph.linger(keep, |graph, waits| {
            self.open.push(Point {
                stages: previous.map_or(0, |point| point.stages + 1),
                leg: self.legs.len(),
                packed: graph.machine.memory.packed.clone(),
                zone: graph.target.zone.clone(),
            });
            let leg = Leg { stay: graph.stay.clone(), waits: waits.to_vec(), ..leg.clone() };
            self.legs.push((previous.map(|point| point.leg), leg));
            Ok(())
        })
    }

    fn legs_to(&mut self, last: usize) -> Vec<Leg> {
        let indices: Vec<_> = std::iter::successors(Some(last), |&index| self.legs[index].0).collect();
        indices.into_iter().rev().map(|index| std::mem::take(&mut self.legs[index].1)).collect()
    }
}

/// The stages of a witness, and its plan without the legs.
fn outline(witness: &Witness) -> (Vec<Stage<'_>>, Plan) {
    let moves = |moves: &[u32]| moves.iter().map(|&fingerprint| Stage::Move(fingerprint)).collect::<Vec<_>>();
    let mut plan = Plan { start: 0, legs: Vec::new(), kept_from: 0, lasso: None, ending: Ending::Reached };
    let (after, run) = match witness {
        Witness::Reach { path, .. } => {
            return (moves(&path.moves), Plan { start: path.start, kept_from: usize::MAX, ..plan });
        }
        Witness::Keep { after, run, .. } => (after, run),
    };
    let mut stages = Vec::new();
    plan.start = run.path.start;
    if let Some((path, trigger)) = after {
        stages = moves(&path.moves);
        stages.push(Stage::Trigger(trigger));
        (plan.start, plan.kept_from) = (path.start, stages.len());
    }
    plan.lasso = run.stem.map(|stem| (stages.len() + stem + 1, run.path.moves.len() - stem));
    stages.extend(moves(&run.path.moves));
    if let Some(stem) = run.stem {
        stages.extend(moves(&run.path.moves[stem..].repeat(ROUNDS - 1)));
    }
    (stages, plan)
}

pub(super) fn follow(
    context: &Context<'_>,
    abstraction: &Abstraction,
    witness: &Witness,
) -> Result<Option<Plan>, Stop> {
    let (stages, plan) = outline(witness);
    let anything = Test::TRUE;
    let keep_on = |leg: usize| match witness {
        Witness::Keep { keep, .. } if leg >= plan.kept_from => keep,
        _ => &anything,
    };
    let mut graph = ZoneGraph::<i64>::new(context, abstraction);
    let mut trail = Trail::default();
    if graph.machine.start(plan.start) && graph.begin()? {
        trail.extend(&mut graph, None, &Leg::default(), keep_on(0))?;
    }
    let mut tried: Vec<Vec<Point>> = (0..=stages.len()).map(|_| Vec::new()).collect();
    while let Some(point) = trail.open.pop() {
        context.budget.poll(0, 0)?;
        let (key, meta) = point.packed.split_at(context.program.layout.key_words);
        graph.resume(key, meta);
        let covers = |other: &Point| {
            other.packed == point.packed && other.zone.includes(&graph.source.frame, &point.zone)
        };
        if tried[point.stages].iter().any(covers) {
            continue;
        }
        let (has_rivals, keep) = (!trail.open.is_empty(), keep_on(point.stages + 1));
        graph.source.zone.copy_from(&point.zone);
        match stages.get(point.stages) {
            Some(&Stage::Move(fingerprint)) => graph.successors(
                false,
                |step| step.answers_to(fingerprint),
                |graph, step| {
                    let (guard, arcs) = (step.guard.to_vec(), step.arcs.to_vec());
                    let leg =
                        Leg { guard, arcs, resets: graph.machine.memory.resets.clone(), ..Leg::default() };
                    trail.extend(graph, Some(&point), &leg, keep)
                },
            )?,
            Some(Stage::Trigger(trigger)) => {
                for guard in graph.cases(trigger)? {
                    if graph.branch(&guard)? {
                        trail.extend(&mut graph, Some(&point), &Leg { guard, ..Leg::default() }, keep)?;
                    }
                }
            }
            None => {
                if let Some((ending, guard)) = finish(&mut graph, witness)? {
                    let mut legs = trail.legs_to(point.leg);
                    legs.push(Leg { guard, ..Leg::default() });
                    return Ok(Some(Plan { legs, ending, ..plan }));
                }
            }
        }
        if has_rivals {
            tried[point.stages].push(point);
        }
    }
    Ok(None)
}

/// Where in the source of `graph` the run may end.
fn finish(graph: &mut ZoneGraph<'_, i64>, witness: &Witness) -> Result<Option<(Ending, Piece)>, Stop> {
    Ok(match witness {
        Witness::Reach { goal, .. } => {
            graph.cases(goal)?.into_iter().next().map(|piece| (Ending::Reached, piece))
        }
        Witness::Keep { run, .. } if run.stem.is_some() => Some((Ending::Reached, Vec::new())),
        Witness::Keep { keep, .. } => graph.machine.final_valuations(keep, &graph.source.valuations())?,
    })
}
