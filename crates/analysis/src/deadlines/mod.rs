//! Deadlines: the least and the most time from one step to another, exactly.
//!
//! The search gives each parallel branch its own time, and explores one branch after the other (`stubborn`,
//! `stamps`). Loops are accelerated (`tree`). Every extreme is then scheduled and replayed. Where that cannot be
//! done, the same search runs with one time for all, which enumerates the interleavings.

mod course;
mod difference_constraints;
mod finding;
mod replay;
mod schedule;
mod search;
mod stamps;
mod stubborn;
mod tree;
mod wto;

use flowproof_budget::Budget;
use flowproof_model::{Deadline, Diagnostic, Duration, Ending, Interval, Policy, Span, Timeline, Workflow};

use crate::answer::Answer;
use crate::behaviour::occurrences::Occurrences;
use crate::time::{Bag, StepId, TimedNet, gaps};
use course::Course;
use schedule::Path;
use search::{Halt, Outcome, search};

/// Why the worst case is what it is.
enum Cause {
    /// The steps just take that long.
    Durations,
    /// These steps have no upper bound.
    Endless(Vec<StepId>),
    /// These steps can repeat without bound.
    Loop(Vec<StepId>),
    /// Nothing can happen any more in this marking.
    Stuck(Bag),
    /// The case can only go round for ever.
    Trapped,
}

struct Worst {
    time: Option<Duration>,
    cause: Cause,
    timeline: Timeline,
}

/// The result of [`check`].
pub(crate) struct Deadlines {
    pub answer: Answer,
    /// Those that were decided, in the order of the policy.
    pub spans: Vec<Span>,
    /// Why one of them makes no sense.
    pub refusal: Option<Diagnostic>,
}

/// Is every deadline met?
pub(crate) fn check(workflow: &Workflow, policy: &Policy, budget: &Budget) -> Deadlines {
    let mut answer = Answer::default();
    let (mut spans, mut refusal) = (Vec::new(), None);
    let (net, occurrences) = (TimedNet::new(workflow, policy), Occurrences::new(workflow));
    answer.assumptions.extend(net.notes(workflow));
    let gaps = gaps(workflow, policy, &net);
    if let Some(queue) = gaps.iter().find(|gap| gap.outlets.is_empty()) {
        answer.undecided.push(format!("The deadlines are not decided: {}.", queue.reason));
        return Deadlines { answer, spans, refusal };
    }
    let crowded = gaps.first().map(|gap| &gap.reason);
    for deadline in &policy.timing.deadlines {
        let course = Course::new(&net, &occurrences, deadline, budget).map_err(Halt::Limit);
        let name = workflow.mention_span(deadline.from.first().copied(), deadline.to.first().copied());
        match course.and_then(|course| measure(workflow, &net, &course, deadline, budget)) {
            Ok(Ok((span, _))) if span.is_met() && crowded.is_some() => {
                answer
                    .undecided
                    .extend(crowded.iter().map(|why| format!("The deadline {name} is not decided: {why}.")));
            }
            Ok(Ok((span, cause))) => {
                answer
                    .findings
                    .extend((!span.is_met()).then(|| finding::late(workflow, &net, &name, &span, &cause)));
                spans.push(span);
                answer.undecided.extend(crowded.map(|why| format!("The times {name} are not exact: {why}.")));
            }
            Ok(Err(message)) => {
                answer.undecided.push(format!("The deadline {name} is not checked: {message}."));
                refusal.get_or_insert(Diagnostic { message, position: deadline.position, help: None });
            }
            Err(halt) => {
                let reason = match halt {
                    Halt::Limit(limit) => limit.to_string(),
                    Halt::Overflow(place) => match net.added_place(place) {
                        Some(meaning) => format!("\"{meaning}\" grows without limit"),
                        None => format!(
                            "work piles up at {}; bound the loop before it in [repeats]",
                            workflow.mention(workflow.places[place].element)
                        ),
                    },
                    Halt::NeedsGlobalTime => {
                        "a run could not be replayed, which is a flaw in flowproof".into()
                    }
                };
                answer.undecided.push(format!("The deadline {name} is not decided: {reason}."));
            }
        }
    }
    Deadlines { answer, spans, refusal }
}

/// The inner error says why the deadline makes no sense.
fn measure(
    workflow: &Workflow,
    net: &TimedNet,
    course: &Course,
    deadline: &Deadline,
    budget: &Budget,
) -> Result<Result<(Span, Cause), String>, Halt> {
    if course.to_end && workflow.ending == Ending::Never {
        return Ok(Err("this process has no end, so its deadline needs a `to`".into()));
    }
    let (begins, worst) =
        either_time(course, true, budget, |it| Ok((it.begins, worst(net, course, it, deadline)?)))?;
    let Some(Worst { time, cause, timeline }) = worst else {
        return Ok(Err(finding::never(workflow, deadline, begins, !net.assumptions.is_empty())));
    };
    let best = either_time(course, false, budget, |outcome| {
        let Some((node, Some(time))) = outcome.extreme else { return Ok(None) };
        timed(net, &Path::new(course, &outcome.tree, node), Interval::exactly(time)).map(|_| Some(time))
    })?;
    let span = Span {
        from: deadline.from.first().copied(),
        to: deadline.to.first().copied(),
        within: deadline.within,
        limit: deadline.limit.clone(),
        best,
        worst: time,
        critical: finding::shares(workflow, &timeline),
        timeline,
    };
    Ok(Ok((span, cause)))
}

/// Searches in local time, and again in global time if that gives nothing that `read` accepts.
fn either_time<T>(
    course: &Course,
    longest: bool,
    budget: &Budget,
    read: impl Fn(&Outcome) -> Result<T, Halt>,
) -> Result<T, Halt> {
    match search(course, longest, true, budget).and_then(|outcome| read(&outcome)) {
        Err(Halt::NeedsGlobalTime) => read(&search(course, longest, false, budget)?),
        answer => answer,
    }
}

fn timed(net: &TimedNet, path: &Path<'_>, goal: Interval) -> Result<Timeline, Halt> {
    let timeline = path.events(goal).and_then(|(events, zero)| replay::timeline(net, events, zero));
    timeline.ok_or(Halt::NeedsGlobalTime)
}

fn worst(
    net: &TimedNet,
    course: &Course,
    outcome: &Outcome,
    deadline: &Deadline,
) -> Result<Option<Worst>, Halt> {
    let path = |node| Path::new(course, &outcome.tree, node);
    let stuck =
        outcome.stuck.map(|node| (node, Cause::Stuck(outcome.tree.nodes[node].class.marking().clone())));
    if let Some((node, cause)) = stuck.or(outcome.trapped.map(|node| (node, Cause::Trapped))) {
        // The last step of the path may be in a branch that was over before the watch started.
        let any = Interval { least: Duration::ZERO - Duration::MAX.times(1000), most: None };
        let mut timeline = timed(net, &path(node), any)?;
        timeline.entries.iter_mut().for_each(|entry| entry.is_critical = false);
        return Ok(Some(Worst { time: None, cause, timeline }));
    }
    let Some((node, time)) = outcome.extreme else { return Ok(None) };
    let path = path(node);
    if let Some(worst) = time {
        let timeline = timed(net, &path, Interval::exactly(worst))?;
        return Ok(Some(Worst { time, cause: Cause::Durations, timeline }));
    }
    let endless = path.endless_steps();
    let cause = if endless.is_empty() { Cause::Loop(path.endless_loop()) } else { Cause::Endless(endless) };
    let units = [Duration::DAY, Duration::HOUR, Duration::MINUTE];
    let unit = units.into_iter().find(|&unit| unit <= deadline.within).unwrap_or(Duration::SECOND);
    let late = Interval { least: deadline.within + unit, most: None };
    // Where the whole case goes round, one round is shown, late or not.
    let timeline = timed(net, &path, late).or_else(|_| timed(net, &path, Interval::ANY))?;
    Ok(Some(Worst { time, cause, timeline }))
}
