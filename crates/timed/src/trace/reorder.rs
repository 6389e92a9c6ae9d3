//! Puts the moves of a path in local time into the order in which they happen.

use super::instants::Instants;
use crate::abstraction::Abstraction;
use crate::program::Test;
use crate::search::{Context, LocalTime, Path, Stop, ZoneGraph};

/// The same moves as a path in ordinary time to `goal`. There is none only if the engine has a flaw.
pub(super) fn reorder(
    context: &Context<'_>,
    abstraction: &Abstraction,
    path: &Path,
    goal: &Test,
) -> Result<Option<Path>, Stop> {
    let Some(timelines) = context.timelines() else { return Ok(None) };
    let mut graph = ZoneGraph::<i64>::new(context, abstraction);
    let mut time = LocalTime::new(timelines, &graph);
    if !(graph.machine.start(path.start) && graph.begin()? && graph.elapse()?) {
        return Ok(None);
    }
    graph.step_on();
    time.resume(&mut graph, &[])?;
    let mut instants = Instants::new(context.program.layout.clocks());
    // The instant of the last move on each timeline, and that of each move.
    let (mut last, mut moves) = (vec![0; timelines.count()], Vec::new());
    for &mark in &path.moves {
        context.budget.poll(0, 0)?;
        let listed = graph.moves()?;
        let Some(step) = listed.iter().find(|step| step.answers_to(mark)) else { return Ok(None) };
        if !time.take(&mut graph, step)? {
            return Ok(None);
        }
        instants.now += usize::from(time.may_delay);
        for &line in &time.touched {
            instants.not_before(std::mem::replace(&mut last[line as usize], instants.now));
        }
        instants.require(&time.constraints);
        instants.set(&graph.machine.memory.resets);
        moves.push((instants.now, step.fingerprint()));
        time.step_on(&mut graph)?;
    }
    instants.now += usize::from(graph.stay.may_delay);
    last.into_iter().for_each(|instant| instants.not_before(instant));
    instants.require(&graph.stay.invariant);
    let Some(piece) = graph.cases(goal)?.into_iter().next() else { return Ok(None) };
    instants.require(&piece);
    Ok(instants.solve(&[]).map(|times| {
        // Moves at the same time keep their order, which keeps committed and urgent stretches whole.
        moves.sort_by_key(|&(instant, _)| times[instant]);
        Path {
            start: path.start,
            moves: moves.into_iter().map(|(_, mark)| mark).collect(),
            in_local_time: false,
        }
    }))
}
