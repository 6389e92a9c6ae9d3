//! From events to steps: by case, in order of time, each start joined to its completion.
//!
//! All of it happens in place, so that a large log is in memory once.

use std::collections::VecDeque;

use flowproof_index::Id;
use flowproof_model::AccessMode;
use flowproof_model::log::{PerformerId, Step, TeamId, Timestamp, Use, UsesId};

use super::dictionary::Sets;

/// A completion looks for its own start among this many, and else takes the oldest.
const MAX_COMPARED_STARTS: usize = 64;

/// Where in the life of a step an event lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Start,
    Complete,
    /// Ends the step, if it was started.
    Abort,
    /// Neither starts nor ends it.
    Other,
    /// A start that has become part of a later event.
    Joined,
}

/// The transitions of the standard lifecycle.
const TRANSITIONS: [(Phase, &[&str]); 4] = [
    (Phase::Complete, &["complete", "completed"]),
    (Phase::Start, &["start", "started"]),
    (Phase::Abort, &["ate_abort", "pi_abort", "abort_activity", "abort_case"]),
    (
        Phase::Other,
        &["schedule", "assign", "reassign", "suspend", "resume", "withdraw", "autoskip", "manualskip"],
    ),
];

impl Phase {
    /// Outside the standard lifecycle every event is a step.
    pub fn of(transition: &str) -> Self {
        Self::standard(transition).unwrap_or(Self::Complete)
    }

    fn standard(transition: &str) -> Option<Self> {
        let has = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(transition));
        TRANSITIONS.iter().find(|(_, names)| has(names)).map(|&(phase, _)| phase)
    }
}

pub(super) fn is_standard_transition(text: &str) -> bool {
    Phase::standard(text).is_some()
}

/// What an event has beyond a [`Step`].
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// In a table its case and, while the events are grouped, where it has to go.
    pub slot: u32,
    /// Where the hashes of its values begin in [`Cases::values`].
    pub values: u32,
    /// The hash of its `concept:instance`.
    pub instance: u16,
    pub phase: Phase,
}

pub(super) struct Cases {
    /// The steps of the settled cases, and then the events of the others.
    pub steps: Vec<Step>,
    /// One for each of those events.
    pub details: Vec<Detail>,
    pub values: Vec<u32>,
    pub teams: Sets<TeamId, PerformerId>,
    pub uses: Sets<UsesId, Use>,
    /// Where each settled case ends.
    pub ends: Vec<u32>,
    /// Where each other case ends.
    pending: Vec<u32>,
    is_table: bool,
    /// The events of the case in hand.
    events: Vec<(Step, Detail)>,
    /// By activity, its starts in `events` that have no completion yet.
    open: Vec<VecDeque<usize>>,
    /// By attribute, the number of the case that last had a value for it, and that value.
    last_values: Vec<(usize, u32)>,
    scratch: Vec<Use>,
    oddities: Oddities,
}

#[derive(Default)]
struct Oddities {
    reordered: usize,
    passed_over: usize,
    unfinished: usize,
    backwards: usize,
}

impl Cases {
    pub fn new() -> Self {
        Self {
            steps: Vec::new(),
            details: Vec::new(),
            values: Vec::new(),
            teams: Sets::new(),
            uses: Sets::new(),
            ends: Vec::new(),
            pending: Vec::new(),
            is_table: false,
            events: Vec::new(),
            open: Vec::new(),
            last_values: Vec::new(),
            scratch: Vec::new(),
            oddities: Oddities::default(),
        }
    }

    pub fn count(&self) -> usize {
        self.ends.len() + self.pending.len()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.steps[..]) + size_of_val(&self.details[..]) + size_of_val(&self.values[..])
    }

    /// The events since the last call are one case.
    pub fn end_case(&mut self) {
        self.pending.push(self.steps.len() as u32);
    }

    /// Sorts the rows of a table into its `count` cases, and keeps their order within each.
    pub fn group(&mut self, count: usize) {
        self.is_table = true;
        self.pending = vec![0; count];
        self.details.iter().for_each(|detail| self.pending[detail.slot as usize] += 1);
        let mut total = 0;
        for next in &mut self.pending {
            total += std::mem::replace(next, total);
        }
        for detail in &mut self.details {
            let next = &mut self.pending[detail.slot as usize];
            (detail.slot, *next) = (*next, *next + 1);
        }
        for at in 0..self.details.len() {
            while self.details[at].slot as usize != at {
                let to = self.details[at].slot as usize;
                self.details.swap(at, to);
                self.steps.swap(at, to);
            }
        }
    }

    /// Turns the events of all cases that have ended into steps.
    pub fn settle(&mut self) {
        let base = self.steps.len() - self.details.len();
        let (mut read, mut written) = (base, base);
        for at in 0..self.pending.len() {
            let end = self.pending[at] as usize;
            let details = self.details[read - base..end - base].iter().copied();
            self.events.extend(self.steps[read..end].iter().copied().zip(details));
            self.order();
            self.tell_reads_from_writes();
            self.join();
            for (step, _) in self.events.drain(..).filter(|(_, detail)| detail.phase == Phase::Complete) {
                self.steps[written] = step;
                written += 1;
            }
            self.ends.push(written as u32);
            read = end;
        }
        self.steps.truncate(written);
        self.details.clear();
        self.values.clear();
        self.pending.clear();
    }

    fn order(&mut self) {
        for (step, _) in &mut self.events {
            if step.end == Timestamp::NONE {
                step.end = std::mem::replace(&mut step.start, Timestamp::NONE);
            } else if step.start > step.end {
                step.start = Timestamp::NONE;
                self.oddities.backwards += 1;
            }
        }
        let times = || self.events.iter().map(|(step, _)| step.end).filter(|&end| end != Timestamp::NONE);
        if times().is_sorted() {
            return;
        }
        self.oddities.reordered += usize::from(!self.is_table);
        // An export that lists the newest event first does so for events of equal time too.
        if times().rev().is_sorted() {
            self.events.reverse();
        }
        // An event without a timestamp stays behind the one before it.
        let mut last = Timestamp::NONE;
        self.events.sort_by_cached_key(|(step, _)| {
            last = if step.end == Timestamp::NONE { last } else { step.end };
            last
        });
    }

    /// An event that repeats the value which an attribute has in its case reads it. Any other writes it.
    fn tell_reads_from_writes(&mut self) {
        let case = self.ends.len() + 1;
        for (step, detail) in self.events.iter_mut().filter(|(_, detail)| detail.phase != Phase::Other) {
            let mut values = self.values[detail.values as usize..].iter();
            let mut has_reads = false;
            for &(mut access) in &self.uses.rows[step.uses] {
                if let Some(&value) = (!access.is_stated).then(|| values.next()).flatten() {
                    let at = access.attribute.index();
                    self.last_values.resize(self.last_values.len().max(at + 1), (0, 0));
                    if std::mem::replace(&mut self.last_values[at], (case, value)) == (case, value) {
                        (access.mode, has_reads) = (AccessMode::Read, true);
                    }
                }
                self.scratch.push(access);
            }
            if has_reads {
                step.uses = self.uses.take(&mut self.scratch);
            }
            self.scratch.clear();
        }
    }

    /// Leaves the phase `Complete` to exactly those events that are steps.
    fn join(&mut self) {
        for at in 0..self.events.len() {
            let (step, detail) = self.events[at];
            let activity = step.activity.index();
            self.open.resize_with(self.open.len().max(activity + 1), VecDeque::new);
            let open = &mut self.open[activity];
            match detail.phase {
                Phase::Start => open.push_back(at),
                Phase::Complete | Phase::Abort if !open.is_empty() => {
                    let distance = |&position: &usize| {
                        let (start, its) = &self.events[open[position]];
                        (its.instance != detail.instance, start.team != step.team)
                    };
                    let nearest = (0..open.len().min(MAX_COMPARED_STARTS)).min_by_key(distance);
                    if let Some(start) = nearest.and_then(|position| open.remove(position)) {
                        self.merge(start, at);
                    }
                }
                Phase::Complete | Phase::Joined => {}
                Phase::Abort | Phase::Other => self.oddities.passed_over += 1,
            }
        }
        for (step, detail) in self.events.iter_mut().filter(|(_, detail)| detail.phase == Phase::Start) {
            self.open[step.activity.index()].clear();
            detail.phase = Phase::Complete;
            self.oddities.unfinished += 1;
        }
    }

    fn merge(&mut self, start: usize, end: usize) {
        self.events[start].1.phase = Phase::Joined;
        let start = self.events[start].0;
        let (step, detail) = &mut self.events[end];
        (step.start, detail.phase) = (start.end, Phase::Complete);
        if start.team != step.team {
            step.team =
                self.teams.take(&mut [&self.teams.rows[start.team], &self.teams.rows[step.team]].concat());
        }
        let (first, second) = (&self.uses.rows[start.uses], &self.uses.rows[step.uses]);
        if !first.is_empty() && start.uses != step.uses {
            // A completion that repeats what its start wrote has read nothing.
            let is_own = |access: &&Use| {
                !access.is_stated && first.binary_search(&Use { mode: AccessMode::Write, ..**access }).is_ok()
            };
            self.scratch.extend(first.iter().chain(second.iter().filter(|access| !is_own(access))));
            step.uses = self.uses.take(&mut self.scratch);
        }
    }

    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        let Oddities { reordered, passed_over, unfinished, backwards } = self.oddities;
        let notes = [
            (reordered, "Cases whose events are not in order of time are sorted"),
            (
                passed_over,
                "Events that neither start nor complete an activity, such as `schedule`, are no steps",
            ),
            (unfinished, "A start that is never completed is a step at the time of that start"),
            (backwards, "A start time that lies after its end time is left out"),
        ];
        notes
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, note)| format!("{note} ({count} in all)."))
    }
}
