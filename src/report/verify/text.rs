//! The answers of `verify` for people.

use flowproof_formats::automata::action;
use flowproof_model::words::count;

use super::{edge_text, locations, outcome_name, reason, verdict_name};
use crate::report::text::Page;
use crate::timed::model::{EdgeId, Objective, Query};
use crate::timed::{Answer, Automata, Ending, Extremum, Question, Time, Trace, Verdict, Verification};

/// The answers to `questions`, as text.
pub fn verify_text(automata: &Automata, questions: &[Question], verification: &Verification) -> String {
    let mut page = Page::new(automata.name(), outcome_name(verification.outcome()), &summary(verification));
    let details = |page: &mut Page, answer: &Answer| {
        reason(automata, &answer.verdict).iter().for_each(|reason| page.line(6, reason));
        if let Some(trace) = &answer.trace {
            run(page, automata, trace);
            page.gap();
        }
    };
    for (question, answer) in questions.iter().zip(&verification.answers) {
        page.line(1, &format!("{:8}  {}", verdict_name(&answer.verdict), question.text));
        if let Some(comment) = question.comment.lines().next().filter(|_| answer.verdict == Verdict::Violated)
        {
            page.line(6, &format!("// {comment}"));
        }
        if let Ok(Query::Extreme(objective, ..)) = &question.query {
            extremes(&mut page, *objective, answer);
        }
        details(&mut page, answer);
    }
    if let Some(count) = verification.count.as_ref().filter(|_| verification.discrete_states.is_none()) {
        page.line(1, "unknown   the number of discrete states");
        details(&mut page, count);
    }
    page.finish(&[], &[]).trim_end().to_owned() + "\n"
}

fn summary(verification: &Verification) -> String {
    let with = |name| verification.answers.iter().filter(|it| verdict_name(&it.verdict) == name).count();
    let holds = if with("holds") == 1 { "holds" } else { "hold" };
    let tallies = [(with("holds"), holds), (with("violated"), "violated"), (with("unknown"), "unknown")];
    let tallies =
        tallies.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}"));
    let states = verification.discrete_states.map(|states| count(states as usize, "discrete state"));
    tallies.chain(states).collect::<Vec<_>>().join(", ")
}

fn extremes(page: &mut Page, objective: Objective, answer: &Answer) {
    if answer.verdict == Verdict::Violated {
        page.line(6, "no reachable state satisfies the condition");
    }
    let (name, side) = if objective == Objective::Supremum { ("sup", "below") } else { ("inf", "above") };
    for value in &answer.values {
        let value = match value {
            Extremum::Reached(value) => format!("= {value}"),
            Extremum::Approached(value) => format!("= {value}, approached from {side} but never reached"),
            Extremum::Unbounded => "is unbounded".to_owned(),
        };
        page.line(6, &format!("{name} {value}"));
    }
}

/// One line for each transition, after the time at which it is taken.
fn run(page: &mut Page, automata: &Automata, trace: &Trace) {
    let times = trace.steps.iter().scan(Time::ZERO, |now, step| {
        *now = *now + step.delay;
        Some(now.to_string())
    });
    let (times, end): (Vec<_>, _) = (times.collect(), trace.duration().to_string());
    let width = times.iter().chain([&end]).map(String::len).max().unwrap_or(0);
    for (index, (step, time)) in trace.steps.iter().zip(&times).enumerate() {
        if matches!(trace.ending, Ending::Loop { first, .. } if first == index) {
            page.line(6, "the loop starts here");
        }
        let edges = step.edges.iter().map(|&edge| with_action(automata, edge));
        let changes = equations(automata, &step.variables, &step.clocks);
        page.list(6, &format!("at {time:>width$} "), ",", edges.chain(changes));
    }
    let places = locations(automata, &trace.end.locations).map(|(process, at)| format!("{process}.{at}"));
    let values = equations(automata, &trace.end.variables, &trace.end.clocks);
    page.list(6, &format!("at {end:>width$}  the state is"), ",", places.chain(values));
    let sequel = match trace.ending {
        Ending::Reached => return,
        Ending::Deadlock => "no transition is possible any more",
        Ending::WaitsForever => "from here time can pass forever without a transition",
        Ending::Loop { zeno: false, .. } => "the loop repeats forever",
        Ending::Loop { zeno: true, .. } => {
            "the loop repeats forever within a finite time: this is a Zeno run"
        }
    };
    page.line(6, sequel);
}

fn with_action(automata: &Automata, edge: EdgeId) -> String {
    match action(&automata.model().network, edge) {
        action if action.is_empty() => edge_text(automata, edge),
        action => format!("{} ({action})", edge_text(automata, edge)),
    }
}

fn equations<'a>(
    automata: &'a Automata,
    variables: &'a [(String, i32)],
    clocks: &'a [(String, Time)],
) -> impl Iterator<Item = String> {
    let clocks = clocks.iter().map(|(name, value)| format!("{name} = {value}"));
    let equation = |pair @ (name, number): &(String, i32)| match automata.model().value_names.get(pair) {
        Some(value) => format!("{name} = {value}"),
        None => format!("{name} = {number}"),
    };
    variables.iter().map(equation).chain(clocks)
}
