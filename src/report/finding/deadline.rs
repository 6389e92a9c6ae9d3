//! A deadline with its worst run, as JSON and as text.

use flowproof_model::words::count;
use flowproof_model::{Duration, ElementId, ElementKind, Entry, Span, Workflow};
use serde::Serialize;

use crate::report::json::seconds;
use crate::report::text::{MAX_STEPS, Page, ends};

#[derive(Serialize)]
pub struct SpanJson<'a> {
    from: Option<&'a str>,
    to: Option<&'a str>,
    within: serde_json::Number,
    best: Option<serde_json::Number>,
    worst: Option<serde_json::Number>,
    critical: Vec<&'a str>,
    timeline: Vec<EntryJson<'a>>,
}

#[derive(Serialize)]
struct EntryJson<'a> {
    step: &'a str,
    start: serde_json::Number,
    end: serde_json::Number,
    critical: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rounds_left_out: Option<u64>,
}

/// The entries that stand for an element. Rounds that are left out after glue go to the entry before.
fn shown(workflow: &Workflow, span: &Span) -> Vec<(ElementId, Entry)> {
    let mut shown = Vec::<(ElementId, Entry)>::new();
    for &entry in &span.timeline.entries {
        match workflow.transitions[entry.transition].element {
            Some(element) => shown.push((element, entry)),
            None => shown.last_mut().into_iter().for_each(|it| it.1.rounds_left_out += entry.rounds_left_out),
        }
    }
    shown
}

pub fn json<'a>(workflow: &'a Workflow, span: &Span) -> SpanJson<'a> {
    let id = |element: ElementId| workflow.elements[element].id.as_str();
    let entry = |(element, entry): (_, Entry)| EntryJson {
        step: id(element),
        start: seconds(entry.began - span.timeline.zero),
        end: seconds(entry.at - span.timeline.zero),
        critical: entry.is_critical,
        rounds_left_out: Some(entry.rounds_left_out).filter(|&rounds| rounds > 0),
    };
    SpanJson {
        from: span.from.map(id),
        to: span.to.map(id),
        within: seconds(span.within),
        best: span.best.map(seconds),
        worst: span.worst.map(seconds),
        critical: span.critical.iter().map(|&(step, _)| id(step)).collect(),
        timeline: shown(workflow, span).into_iter().map(entry).collect(),
    }
}

/// For the first line of a report.
pub fn summary(spans: &[Span]) -> Option<String> {
    let missed = spans.iter().filter(|span| !span.is_met()).count();
    Some(match (spans.len(), missed) {
        (0, _) => return None,
        (1, 0) => "deadline met".into(),
        (1, _) => "deadline missed".into(),
        (all, 0) => format!("{all} deadlines met"),
        (all, _) => format!("{missed} of {all} deadlines missed"),
    })
}

fn cases(span: &Span) -> String {
    let best = span.best.map_or("never".into(), |best| best.to_string());
    format!("best case {best}, worst case {}", span.worst.map_or("unbounded".into(), |it| it.to_string()))
}

fn write_critical(page: &mut Page, workflow: &Workflow, span: &Span, title: &str) {
    let share = |&(step, time): &(ElementId, Duration)| format!("{} ({time})", workflow.title(step));
    if !span.critical.is_empty() {
        page.list(2, title, ",", ends(span.critical.iter().map(share).collect(), MAX_STEPS / 2));
    }
}

pub fn write_met(page: &mut Page, workflow: &Workflow, span: &Span) {
    let name = workflow.mention_span(span.from, span.to);
    page.line(1, &format!("The deadline of {} {name} is met: {}.", span.limit, cases(span)));
    write_critical(page, workflow, span, "The worst case waits for:");
}

/// Shows one round of a run that is late by going round a loop, if it does. Its times would say nothing.
fn write_rounds(page: &mut Page, workflow: &Workflow, steps: &[(ElementId, Entry)]) -> bool {
    let critical = Vec::from_iter(steps.iter().filter(|it| it.1.is_critical || it.1.rounds_left_out > 0));
    let run = Vec::from_iter(critical.iter().map(|it| it.0));
    let Some((start, period)) = repetition(&run) else { return false };
    let end = (start + period..run.len()).find(|&at| run[at] != run[at - period]).unwrap_or(run.len());
    // What is left of a round belongs to the way out.
    let end = end - (end - start) % period;
    let again = if start == 0 { "Again and again:" } else { "Then again and again:" };
    for (title, part) in
        [("Run:", &run[..start]), (again, &run[start..start + period]), ("Then:", &run[end..])]
    {
        if !part.is_empty() {
            page.list(
                2,
                title,
                " ->",
                ends(part.iter().map(|&it| workflow.title(it).into()).collect(), MAX_STEPS),
            );
        }
    }
    true
}

/// Where the longest stretch of three or more equal rounds begins, and the length of a round.
fn repetition(run: &[ElementId]) -> Option<(usize, usize)> {
    let mut best: Option<(usize, usize, usize)> = None;
    for period in 1..=MAX_STEPS {
        let mut start = 0;
        for at in period..run.len() {
            let length = at + 1 - start;
            if run[at] != run[at - period] {
                start = at + 1 - period;
            } else if length >= 3 * period && best.is_none_or(|it| it.0 < length) {
                best = Some((length, start, period));
            }
        }
    }
    best.map(|(_, start, period)| (start, period))
}

pub fn write_missed(page: &mut Page, workflow: &Workflow, span: &Span) {
    page.line(2, &format!("Time taken: {}.", cases(span)));
    if span.worst.is_some() {
        write_critical(page, workflow, span, "Made late by:");
    }
    let is_step = |&(element, entry): &(ElementId, Entry)| {
        use ElementKind as Kind;
        let kind = workflow.elements[element].kind;
        let is_gateway =
            matches!(kind, Kind::ExclusiveGateway | Kind::ParallelGateway | Kind::InclusiveGateway);
        entry.rounds_left_out > 0 || !(is_gateway || matches!(kind, Kind::EventGateway | Kind::SequenceFlow))
    };
    let mut steps: Vec<_> = shown(workflow, span).into_iter().filter(is_step).collect();
    if span.worst.is_none() && write_rounds(page, workflow, &steps) {
        return;
    }
    let all = steps.len();
    if all > MAX_STEPS && steps.iter().any(|(_, entry)| entry.is_critical) {
        steps.retain(|(_, entry)| entry.is_critical || entry.rounds_left_out > 0);
    }
    let title = if span.worst.is_some() { "The worst run" } else { "One such run" };
    let legend = match all - steps.len() {
        _ if steps.iter().all(|(_, entry)| !entry.is_critical) => String::new(),
        0 => " (* marks what the end waits for)".into(),
        hidden => format!(", without {} that the end does not wait for", count(hidden, "step")),
    };
    if all > 0 {
        page.line(2, &format!("{title}{legend}:"));
    }
    let time = |at: Duration| (at - span.timeline.zero).to_string();
    let width =
        steps.iter().flat_map(|(_, it)| [it.began, it.at]).map(|at| time(at).len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (element, Entry { began, at, is_critical, rounds_left_out, .. }) in steps {
        let (from, dots) = if began == at { (String::new(), "  ") } else { (time(began), "..") };
        let (mark, label) = (if is_critical { '*' } else { ' ' }, workflow.title(element));
        lines.push(format!("{from:>width$} {dots} {:>width$} {mark} {label}", time(at)));
        lines.extend((rounds_left_out > 0).then(|| format!("... {rounds_left_out} more rounds ...")));
    }
    ends(lines, MAX_STEPS).iter().for_each(|line| page.line(3, line));
}
