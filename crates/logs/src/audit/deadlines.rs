//! The time that each case took from the first completion of one step to the next completion of another.

use flowproof_budget::Exhausted;
use flowproof_index::IdVec;
use flowproof_model::log::{ActivityId, CaseId, Instant};
use flowproof_model::{Deadline, DeadlineId, Duration, ElementId, ElementKind, Interval};

use super::finding::{Details, Finding};
use super::{Context, Observations, Subject, cases};
use crate::statistics::{Tally, histogram};

/// How the cases did on one deadline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Punctuality {
    /// The cases that have both steps, and those of them that were late.
    pub late: Tally,
    /// The shortest and the longest time taken.
    pub extremes: Option<(Duration, Duration)>,
    /// The same tally for each range of time taken.
    pub histogram: Vec<(Interval, Tally)>,
}

/// One end of a deadline in the log.
enum Mark {
    /// The start or the end of the case.
    Edge,
    Steps(IdVec<ActivityId, bool>),
}

impl Mark {
    /// `None` if the log does not record `elements`. The only start or end event is the edge of the case.
    fn of(subject: Subject<'_>, elements: &[ElementId], edge: ElementKind) -> Option<Self> {
        let (workflow, activities) = (subject.workflow, subject.activities_of(elements));
        let is_edge = |id, kind| (kind == edge) == elements.contains(&id);
        if activities.contains(&true) {
            Some(Self::Steps(activities))
        } else {
            (elements.is_empty() || workflow.elements.entries().all(|(id, it)| is_edge(id, it.kind)))
                .then_some(Self::Edge)
        }
    }
}

pub(super) fn check(
    Context { subject, chance, .. }: Context<'_>,
    audit: &mut Observations,
) -> Result<(), Exhausted> {
    for (index, deadline) in subject.policy.timing.deadlines.entries() {
        chance.budget.poll(0, 0)?;
        let punctuality = judge(subject, index, deadline, audit);
        audit.deadlines.push(punctuality);
    }
    Ok(())
}

fn judge(
    subject: Subject<'_>,
    index: DeadlineId,
    deadline: &Deadline,
    audit: &mut Observations,
) -> Punctuality {
    let log = subject.log;
    let name = |elements: &[ElementId], edge: &str| match elements {
        [] => format!("the {edge} of the case"),
        _ => subject.names(elements, "or"),
    };
    let stretch = format!("{} to {}", name(&deadline.from, "start"), name(&deadline.to, "end"));
    let marks = Mark::of(subject, &deadline.from, ElementKind::StartEvent).zip(Mark::of(
        subject,
        &deadline.to,
        ElementKind::EndEvent,
    ));
    let Some((from, to)) = marks else {
        audit
            .undecided
            .push(format!("The deadline from {stretch} is undecided: the log does not record both."));
        return Punctuality::default();
    };
    let (mut times, mut late, mut untimed, mut open) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for case in log.cases() {
        match taken(subject, case, &from, &to) {
            Taken::NotBegun => {}
            Taken::NotEnded => open += 1,
            Taken::Untimed => untimed.push(case),
            Taken::Time(time, steps) => {
                times.push((time.millis(), time > deadline.within));
                late.extend((time > deadline.within).then_some((case, steps)));
            }
        }
    }
    let all = times.iter().map(|time| Duration::from_millis(time.0));
    let extremes = all.clone().min().zip(all.max());
    if let Some((&(_, shown_after), (_, worst))) = late.first().zip(extremes) {
        let (within, count) = (&deadline.limit, cases(times.len()));
        audit.findings.push(Finding {
            is_error: true,
            message: format!(
                "From {stretch}, {} of {count} took more than {within}, and the slowest {worst}.",
                late.len()
            ),
            cases: late.iter().map(|late| late.0).collect(),
            shown_after,
            details: Details::Deadline { deadline: index, worst },
        });
    }
    if let Some(&first) = untimed.first() {
        let (count, first) = (cases(untimed.len()), log.case_name(first));
        audit
            .undecided
            .push(format!("The deadline from {stretch} lacks a timestamp in {count}, such as {first}."));
    } else if times.is_empty() {
        audit
            .undecided
            .push(format!("The deadline from {stretch} is undecided: no case has them in that order."));
    }
    if open > 0 {
        audit
            .assumptions
            .push(format!("The deadline from {stretch} leaves out {} that never got there.", cases(open)));
    }
    Punctuality { late: Tally::of(times.iter().map(|time| time.1)), extremes, histogram: histogram(times) }
}

enum Taken {
    NotBegun,
    NotEnded,
    Untimed,
    /// With the number of steps up to its end.
    Time(Duration, usize),
}

fn taken(subject: Subject<'_>, case: CaseId, from: &Mark, to: &Mark) -> Taken {
    let trace = subject.log.trace(case);
    let find = |activities: &IdVec<ActivityId, bool>, start| {
        (start..trace.len()).find(|&at| activities[trace[at].activity] && trace[at].is_complete)
    };
    let (next, began): (usize, Option<Instant>) = match from {
        Mark::Edge if trace.is_empty() => return Taken::NotBegun,
        Mark::Edge => (
            0,
            trace[0].began().map(|first| trace.iter().filter_map(|it| it.began()).fold(first, Instant::min)),
        ),
        Mark::Steps(activities) => match find(activities, 0) {
            Some(at) => (at + 1, trace[at].end.get()),
            None => return Taken::NotBegun,
        },
    };
    let last = match to {
        Mark::Edge => Some(trace.len() - 1).filter(|&last| trace[last].is_complete),
        Mark::Steps(activities) => find(activities, next),
    };
    let Some(last) = last else { return Taken::NotEnded };
    began
        .zip(trace[last].end.get())
        .map_or(Taken::Untimed, |(began, ended)| Taken::Time(ended - began, last + 1))
}
