//! An event log: what really happened, case by case.

use std::ops::Range;

use flowproof_index::{Id, IdVec, Rows, id_type};

use crate::{AccessMode, Duration};

id_type!(
    /// A case of a log.
    pub CaseId
);
id_type!(
    /// An activity of a log.
    pub ActivityId
);
id_type!(
    /// A [`Performer`] of a log.
    pub PerformerId
);
id_type!(
    /// The performers of one step.
    pub TeamId
);
id_type!(
    /// A data attribute of a log's events.
    pub AttributeId
);
id_type!(
    /// The [`Use`]s of one step.
    pub UsesId
);

/// An event log whose events have been joined into steps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EventLog {
    /// What is done.
    pub activities: IdVec<ActivityId, Name>,
    /// Who does it.
    pub performers: IdVec<PerformerId, Performer>,
    /// Each combination of performers that takes a step.
    pub teams: Rows<TeamId, PerformerId>,
    /// The data that events carry.
    pub attributes: IdVec<AttributeId, Name>,
    /// Each combination of uses that a step makes.
    pub uses: Rows<UsesId, Use>,
    /// The steps of all cases: case after case, each in order of completion.
    pub steps: Vec<Step>,
    /// Where each case ends in `steps`.
    pub case_ends: IdVec<CaseId, u32>,
    /// What each case is called.
    pub case_names: Strings,
    /// How many events the file holds. A start and its completion are two events and one step.
    pub events: u64,
    /// What the reader had to assume, in the user's words.
    pub assumptions: Vec<String>,
}

impl EventLog {
    /// All cases.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = CaseId> + Clone + use<> {
        self.case_ends.ids()
    }

    /// Where the steps of `case` are in [`Self::steps`].
    pub fn range(&self, case: CaseId) -> Range<usize> {
        let start =
            case.index().checked_sub(1).map_or(0, |before| self.case_ends[CaseId::from_index(before)]);
        start as usize..self.case_ends[case] as usize
    }

    /// The steps of `case`.
    pub fn trace(&self, case: CaseId) -> &[Step] {
        &self.steps[self.range(case)]
    }

    /// What `case` is called.
    pub fn case_name(&self, case: CaseId) -> &str {
        self.case_names.get(case.index())
    }

    /// When `case` begins and ends, if its first and last steps have timestamps.
    pub fn span(&self, case: CaseId) -> Option<(Instant, Instant)> {
        let trace = self.trace(case);
        let first = trace.first()?.began()?;
        Some((trace.iter().filter_map(Step::began).fold(first, Instant::min), trace.last()?.end.get()?))
    }
}

/// Something that a log names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// Its first spelling.
    pub text: String,
    /// The line that first mentions it.
    pub line: u32,
}

/// A person, system, role or group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Performer {
    /// Its name.
    pub name: Name,
    /// The most particular way in which the log uses that name.
    pub kind: PerformerKind,
}

/// The kinds of [`Performer`], the most particular first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PerformerKind {
    /// One person or system.
    Resource,
    /// A role.
    Role,
    /// A group or department.
    Group,
}

/// What a step does with an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Use {
    /// The attribute.
    pub attribute: AttributeId,
    /// How it is used.
    pub mode: AccessMode,
    /// Whether the log says so. Otherwise a value that is new to the case is a write, and a repeated one a read.
    pub is_stated: bool,
}

/// One execution of an activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// What was done.
    pub activity: ActivityId,
    /// By whom.
    pub team: TeamId,
    /// With which data.
    pub uses: UsesId,
    /// Where the file has it.
    pub line: u32,
    /// When it was started.
    pub start: Timestamp,
    /// When it was completed.
    pub end: Timestamp,
    /// False if it was aborted or only started. `end` is then when it was last heard of.
    pub is_complete: bool,
}

impl Step {
    /// When it was started or, if that is not recorded, completed.
    pub fn began(&self) -> Option<Instant> {
        self.start.get().or(self.end.get())
    }
}

/// A point in time: milliseconds since 1970 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub i64);

impl std::ops::Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0 - earlier.0)
    }
}

/// An optional [`Instant`] in eight bytes, since a log holds millions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(i64);

impl Timestamp {
    /// Not recorded.
    pub const NONE: Self = Self(i64::MIN);

    /// The instant, if it is recorded.
    pub fn get(self) -> Option<Instant> {
        (self != Self::NONE).then_some(Instant(self.0))
    }
}

impl From<Instant> for Timestamp {
    fn from(instant: Instant) -> Self {
        Self(instant.0)
    }
}

/// Many short texts in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strings {
    text: String,
    ends: Vec<usize>,
}

impl Strings {
    /// Appends `text` and returns its index.
    pub fn push(&mut self, text: &str) -> usize {
        self.text.push_str(text);
        self.ends.push(self.text.len());
        self.ends.len() - 1
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }

    /// The text at `index`.
    pub fn get(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }
}
