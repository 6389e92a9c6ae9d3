//! What a session shows. Times are text as the user writes them: `1d 4h` for a process, `5/2` for automata.

use serde::Serialize;

/// The current state of a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct View {
    /// How many steps of the history lead here.
    pub position: usize,
    /// How many more can be taken again by going forward.
    pub ahead: usize,
    /// The time since the start. `None` in a run without time.
    pub now: Option<String>,
    /// Whether it can go on.
    pub status: Status,
    /// Where the tokens are, with their numbers, or where each automaton is.
    pub locations: Vec<Fact>,
    /// The variables, or the resources and counts of a process.
    pub variables: Vec<Fact>,
    /// The clocks, or how long each task and timer has been running.
    pub clocks: Vec<Fact>,
    /// What can come next.
    pub choices: Vec<Choice>,
}

/// Whether a run can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It can.
    Running,
    /// The case has ended properly.
    Ended,
    /// Nothing can happen any more.
    Stuck,
    /// It could only go on past what `[repeats]` allows.
    Excluded,
}

/// A name with its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fact {
    /// What it is about.
    pub name: String,
    /// The value.
    pub value: String,
    /// The id of the element in a process that it belongs to.
    pub element: Option<String>,
}

impl Fact {
    pub(super) fn new(name: impl Into<String>, value: impl ToString) -> Self {
        Self { name: name.into(), value: value.to_string(), element: None }
    }
}

/// A step that can come next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Choice {
    /// What to call it.
    pub label: String,
    /// The id of its element in a process.
    pub element: Option<String>,
    /// The delays after which it can be taken, in words. `None` in a run without time.
    pub when: Option<String>,
}

/// A step of the history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Taken {
    /// What to call it.
    pub label: String,
    /// The id of its element in a process.
    pub element: Option<String>,
    /// When it was taken. `None` in a run without time.
    pub at: Option<String>,
    /// The variables and clocks of automata that it set.
    pub changes: Vec<Fact>,
}
