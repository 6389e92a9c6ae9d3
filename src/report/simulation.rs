//! The states and steps of a simulation.

use serde::Serialize;

use super::json::json_line;
use super::text::{Page, printable};
use crate::simulate::{Fact, Status, Taken, View};

/// A line for each of `steps`, of which the first has the number `first`. The step `current` is marked.
pub fn steps_text(steps: impl Iterator<Item = Taken>, first: usize, current: Option<usize>) -> String {
    let (steps, mut page) = (Vec::from_iter(steps), Page::blank());
    let digits = (first + steps.len()).to_string().len();
    let width = steps.iter().filter_map(|step| step.at.as_ref()).map(String::len).max().unwrap_or(0);
    for (number, step) in (first..).zip(steps) {
        let at = step.at.map_or(String::new(), |at| format!(" at {at:>width$} "));
        let mark = if current == Some(number) { '>' } else { ' ' };
        let items = [step.label].into_iter().chain(step.changes.iter().map(equation));
        page.list(0, &format!("{mark} {number:>digits$}.{at}"), ",", items);
    }
    page.finish(&[], &[])
}

fn equation(fact: &Fact) -> String {
    format!("{} = {}", fact.name, fact.value)
}

/// A state, with what can come next.
pub fn view_text(view: &View) -> String {
    let mut page = Page::blank();
    let now = view.now.as_ref().map_or(String::new(), |now| format!(", time {now}"));
    let total = if view.ahead > 0 { format!(" of {}", view.position + view.ahead) } else { String::new() };
    page.line(0, &format!("Step {}{total}{now}", view.position));
    let location = |fact: &Fact| match (&fact.element, &*fact.value) {
        (None, _) => format!("{}.{}", fact.name, fact.value),
        (Some(_), "1") => fact.name.clone(),
        (Some(_), tokens) => format!("{} ({tokens})", fact.name),
    };
    for (title, items) in [
        ("At:", Vec::from_iter(view.locations.iter().map(location))),
        ("Variables:", view.variables.iter().map(equation).collect()),
        ("Clocks:", view.clocks.iter().map(equation).collect()),
    ] {
        if !items.is_empty() {
            page.list(1, title, ",", items);
        }
    }
    let digits = view.choices.len().to_string().len();
    for (number, choice) in (1..).zip(&view.choices) {
        let when = choice.when.as_ref().map_or(String::new(), |when| format!(", {when}"));
        page.line(1, &format!("[{number:>digits$}] {}{when}", choice.label));
    }
    match view.status {
        Status::Running => {}
        Status::Ended => page.line(1, "The case has ended."),
        Status::Stuck => page.line(1, "Nothing can happen any more."),
        Status::Excluded => page.line(1, "The run cannot go on within [repeats]."),
    }
    page.finish(&[], &[])
}

#[derive(Serialize)]
struct SimulationJson<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    steps: Vec<Taken>,
    state: &'a View,
}

/// Steps and the state after them, as one line of JSON.
pub fn simulation_json(
    model: &str,
    seed: Option<u64>,
    steps: impl Iterator<Item = Taken>,
    state: &View,
) -> String {
    json_line(&SimulationJson { model, seed, steps: steps.collect(), state })
}

/// A remark, such as what a trace is about, on one line.
pub fn remark_text(remark: &str) -> String {
    format!("{}\n", printable(remark))
}
