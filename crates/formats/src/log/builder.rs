//! Collects the events of a log, field by field, whatever its format.

use std::hash::BuildHasher;

use flowproof_budget::Budget;
use flowproof_index::{Id, IdVec};
use flowproof_model::log::*;
use flowproof_model::words::quoted;
use flowproof_model::{AccessMode, Diagnostic};

use super::cases::{Cases, Detail, Phase};
use super::dictionary::{CaseNames, Names};
use super::field::Field;
use super::time::{Clock, DateOrder, Reading};
use super::{Options, at_line, stopped};
use crate::ReadError;

/// More are a sign that the wrong column was taken.
const MAX_ACTIVITIES: usize = 5000;
const MAX_ATTRIBUTES: usize = 100_000;
const MAX_EVENTS: u64 = 1_000_000_000;
const POLL_EVERY: u64 = 1 << 14;

pub(super) const NO_EVENT: &str = "remove it if it is a total, a note or a row of units";

/// Seeded, so that whether two values count as equal never depends on the run.
const VALUES: foldhash::fast::FixedState = foldhash::fast::FixedState::with_seed(0);

pub(super) struct Builder<'b> {
    budget: &'b Budget,
    clock: Clock<'b>,
    activities: Names<ActivityId>,
    performers: Names<PerformerId>,
    kinds: IdVec<PerformerId, PerformerKind>,
    attributes: Names<AttributeId>,
    case_names: CaseNames,
    cases: Cases,
    /// For dates in doubt: the event, whether it is its start, and the instant if the month comes first.
    month_first: Vec<(u32, bool, Instant)>,
    events: u64,
    draft: Draft,
    /// The uses of the current event, and the hashes of the values that it carries.
    uses: Vec<Use>,
    values: Vec<(AttributeId, u32)>,
    team: Vec<PerformerId>,
    pub assumptions: Vec<String>,
}

/// The current event.
struct Draft {
    line: u32,
    /// The rank of the name that gave each field.
    ranks: [u8; Field::COUNT],
    case: CaseId,
    activity: Option<ActivityId>,
    /// By kind.
    performers: [Option<PerformerId>; 3],
    start: Timestamp,
    end: Timestamp,
    phase: Phase,
    instance: u16,
}

impl Draft {
    fn new(line: u32) -> Self {
        Self {
            line,
            ranks: [u8::MAX; Field::COUNT],
            case: CaseId::from_index(0),
            activity: None,
            performers: [None; 3],
            start: Timestamp::NONE,
            end: Timestamp::NONE,
            phase: Phase::Complete,
            instance: 0,
        }
    }
}

/// Whether `value` is how spreadsheets, data frames and ProM write that there is none.
#[inline]
pub(super) fn is_missing(value: &str) -> bool {
    const WORDS: [&str; 8] = ["NA", "N/A", "#N/A", "NaN", "NaT", "null", "<NA>", "\\N"];
    value.is_empty()
        || value == "__INVALID__"
        || value.len() <= 4 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(value))
}

impl<'b> Builder<'b> {
    pub fn new(options: &'b Options, budget: &'b Budget) -> Self {
        Self {
            budget,
            clock: Clock::new(options),
            activities: Names::new(),
            performers: Names::new(),
            kinds: IdVec::new(),
            attributes: Names::new(),
            case_names: CaseNames::default(),
            cases: Cases::new(),
            month_first: Vec::new(),
            events: 0,
            draft: Draft::new(1),
            uses: Vec::new(),
            values: Vec::new(),
            team: Vec::new(),
            assumptions: Vec::new(),
        }
    }

    pub fn begin_event(&mut self, line: u32) {
        self.draft = Draft::new(line);
    }

    /// The data attribute called `name`.
    pub fn attribute(&mut self, name: &str) -> Result<AttributeId, Diagnostic> {
        let attribute = self.attributes.id(name, self.draft.line);
        if attribute.index() == MAX_ATTRIBUTES {
            return Err(Diagnostic::new(format!("a log may have {MAX_ATTRIBUTES} different attributes")));
        }
        Ok(attribute)
    }

    /// The current event carries `value` in `attribute`.
    #[inline]
    pub fn data(&mut self, attribute: AttributeId, value: &str) {
        if !is_missing(value) {
            self.values.push((attribute, VALUES.hash_one(value) as u32));
        }
        if self.values.len() > 2 * MAX_ATTRIBUTES {
            self.thin_values();
        }
    }

    /// Sets a field of the current event, unless a name of lesser `rank` has done so.
    #[inline]
    pub fn field(&mut self, field: Field, rank: u8, value: &str) -> Result<(), Diagnostic> {
        let is_name = matches!(field, Field::Case | Field::Activity);
        if rank >= self.draft.ranks[field as usize]
            || if is_name { value.is_empty() } else { is_missing(value) }
        {
            return Ok(());
        }
        self.draft.ranks[field as usize] = rank;
        match field {
            Field::Case => self.draft.case = self.case_names.id(value),
            Field::Activity => self.draft.activity = Some(self.activities.id(value, self.draft.line)),
            Field::Time => self.draft.end = self.time(value, false)?,
            Field::Start => self.draft.start = self.time(value, true)?,
            Field::Lifecycle => self.draft.phase = Phase::of(value),
            Field::Instance => self.draft.instance = VALUES.hash_one(value) as u16,
            Field::Resource => self.performer(PerformerKind::Resource, value),
            Field::Role => self.performer(PerformerKind::Role, value),
            Field::Group => self.performer(PerformerKind::Group, value),
            Field::Reads => self.stated(AccessMode::Read, value)?,
            Field::Writes => self.stated(AccessMode::Write, value)?,
        }
        Ok(())
    }

    fn time(&mut self, text: &str, is_start: bool) -> Result<Timestamp, Diagnostic> {
        Ok(match self.clock.read(text, self.draft.line)? {
            Reading::Certain(instant) => instant.into(),
            Reading::Either { day_first, month_first } => {
                self.month_first.push((self.cases.steps.len() as u32, is_start, month_first));
                day_first.into()
            }
        })
    }

    fn performer(&mut self, kind: PerformerKind, name: &str) {
        let performer = self.performers.id(name, self.draft.line);
        if performer.index() == self.kinds.len() {
            self.kinds.push(kind);
        }
        self.kinds[performer] = self.kinds[performer].min(kind);
        self.draft.performers[kind as usize] = Some(performer);
    }

    fn stated(&mut self, mode: AccessMode, names: &str) -> Result<(), Diagnostic> {
        for name in names.split([',', ';', '|']).map(str::trim).filter(|name| !name.is_empty()) {
            let attribute = self.attribute(name)?;
            self.uses.push(Use { attribute, mode, is_stated: true });
        }
        Ok(())
    }

    pub fn end_event(&mut self) -> Result<(), ReadError> {
        let Draft { line, case, performers, start, end, phase, instance, .. } = self.draft;
        let advice = "if the activity is under another name, give that with --activity-column";
        let activity = self.draft.activity.ok_or_else(|| {
            at_line(line, "this event has no activity").with_help(format!("{NO_EVENT}; {advice}"))
        })?;
        if activity.index() == MAX_ACTIVITIES {
            let message = format!("a log may have {MAX_ACTIVITIES} different activities");
            return Err(at_line(line, message).with_help(advice).into());
        }
        self.thin_values();
        let values = u32::try_from(self.cases.values.len()).ok().filter(|_| self.events < MAX_EVENTS);
        let values = values.ok_or_else(|| at_line(line, "the log has too many events or values"))?;
        for (attribute, hash) in self.values.drain(..) {
            self.uses.push(Use { attribute, mode: AccessMode::Write, is_stated: false });
            self.cases.values.push(hash);
        }
        self.team.extend(performers.iter().flatten());
        let (team, uses) = (self.cases.teams.take(&mut self.team), self.cases.uses.take(&mut self.uses));
        let lacks_end = end == Timestamp::NONE && start != Timestamp::NONE;
        let is_complete = !lacks_end && !matches!(phase, Phase::Start | Phase::Abort);
        self.cases.steps.push(Step { activity, team, uses, line, start, end, is_complete });
        self.cases.details.push(Detail { slot: case.index() as u32, values, instance, phase });
        self.events += 1;
        if self.events.is_multiple_of(POLL_EVERY) {
            self.poll()?;
        }
        Ok(())
    }

    fn poll(&self) -> Result<(), ReadError> {
        let bytes = self.cases.bytes() + self.case_names.names.bytes();
        self.budget.poll(0, bytes).map_err(|limit| stopped(self.draft.line, limit))
    }

    /// Leaves one value of each attribute in the current event.
    fn thin_values(&mut self) {
        self.values.sort_unstable();
        self.values.dedup_by_key(|&mut (attribute, _)| attribute);
    }

    /// The events since the last call are the case called `name`. A table names the case of each event instead.
    pub fn end_case(&mut self, name: &str) -> Result<(), ReadError> {
        let case = match name {
            "" => self.case_names.names.push(&format!("#{}", self.cases.count() + 1)),
            _ => self.case_names.names.push(name),
        };
        self.cases.end_case();
        // A date in doubt leaves the order of the events open, so all cases from there on must wait.
        if self.month_first.is_empty() {
            self.cases.settle();
        }
        // Cases without events take room too.
        if (case as u64 + 1).is_multiple_of(POLL_EVERY) { self.poll() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<EventLog, ReadError> {
        if self.events == 0 {
            return Err(at_line(self.draft.line, "the log has no events").into());
        }
        self.assumptions.extend(self.clock.finish()?);
        if self.clock.order == Some(DateOrder::MonthFirst) {
            for (event, is_start, instant) in self.month_first {
                let step = &mut self.cases.steps[event as usize];
                *(if is_start { &mut step.start } else { &mut step.end }) = instant.into();
            }
        }
        if self.case_names.count() > 0 {
            self.cases.group(self.case_names.count());
        }
        self.cases.settle();
        if self.cases.steps.is_empty() {
            let error = at_line(self.draft.line, "no event of the log starts or completes an activity");
            return Err(error.with_help("--lifecycle-column none makes every event a step").into());
        }
        let activity = self.activities.respelled.map(|(id, other)| (&self.activities.names[id], other));
        let performer = self.performers.respelled.map(|(id, other)| (&self.performers.names[id], other));
        if let Some((name, other)) = activity.or(performer) {
            let (name, other) = (quoted(&name.text), quoted(&other));
            self.assumptions
                .push(format!("Names that differ only in letter case are one, as {name} and {other}."));
        }
        self.assumptions.extend(self.cases.assumptions());
        let performers = self.performers.names.into_iter().zip(self.kinds);
        Ok(EventLog {
            activities: self.activities.names,
            performers: performers.map(|(name, kind)| Performer { name, kind }).collect(),
            teams: self.cases.teams.rows.into_rows(),
            attributes: self.attributes.names,
            uses: self.cases.uses.rows.into_rows(),
            steps: self.cases.steps,
            case_ends: self.cases.ends.into(),
            case_names: self.case_names.names,
            events: self.events,
            assumptions: self.assumptions,
        })
    }
}
