//! `[durations]`, `[repeats]` and `[[deadline]]`.

use std::collections::BTreeMap;

use flowproof_model::name::collapse;
use flowproof_model::words::quoted;
use flowproof_model::{
    Deadline, Diagnostic, Duration, DurationError, ElementId, ElementKind, Interval, Policy, Position,
    Repeats,
};

use super::directory::{Directory, Kind, Target};
use super::parse::{Parser, Value};
use super::{Name, ResolveError};

/// The key in `[durations]` for every task that has no entry.
const OTHER_TASKS: &str = "*";
const MAX_REPEATS: u32 = 100_000;

#[derive(Debug, Default)]
pub(super) struct Times {
    durations: Vec<(Name, Interval)>,
    repeats: Vec<(Name, u32)>,
    deadlines: Vec<Declared>,
}

#[derive(Debug)]
struct Declared {
    from: Option<Name>,
    to: Option<Name>,
    within: Duration,
    limit: String,
    position: Option<Position>,
}

impl Times {
    pub fn parse(parser: &Parser<'_>) -> Result<Self, Diagnostic> {
        let deadlines = parser.records("deadline", &["from", "to", "within"], |record| {
            let step = |key| record.get(key).map(|it| parser.one_name(it, "the name of a step")).transpose();
            let (from, to, value) = (step("from")?, step("to")?, record.required("within")?);
            if value.get_ref().as_str().is_some_and(|text| text.contains("..")) {
                return Err(parser.error(value, "`within` is one duration, not a range".into()));
            }
            // A month may be as short as 28 days, and a pass is a proof.
            let within = interval(parser, value)?.least;
            let limit = match collapse(parser.string(value, "a duration")?) {
                written if written == within.to_string() => written,
                written => format!("{written} ({within})"),
            };
            let position = to.as_ref().or(from.as_ref()).and_then(|name| name.position);
            Ok(Declared {
                from,
                to,
                within,
                limit,
                position: position.or(parser.error(value, String::new()).position),
            })
        })?;
        Ok(Self {
            durations: parser.section("durations", |value| interval(parser, value))?,
            repeats: parser.section("repeats", |value| parser.count(value, 0..=MAX_REPEATS))?,
            deadlines,
        })
    }

    pub fn resolve(&self, directory: &Directory<'_>, policy: &mut Policy) -> Result<(), ResolveError> {
        let timing = &mut policy.timing;
        timing.durations = self.durations(directory)?;
        timing.other_tasks = self.durations.iter().find(|(name, _)| name.text == OTHER_TASKS).map(|it| it.1);
        // A workflow that was mined from a log knows how long its tasks took.
        let observed = directory.workflow.diagram.observed.durations.iter().copied();
        let observed: Vec<_> =
            observed.filter(|it| timing.duration(it.0).or(timing.other_tasks).is_none()).collect();
        if !observed.is_empty() && !self.deadlines.is_empty() {
            policy
                .assumptions
                .push("A task without an entry in [durations] takes as long as in the log.".into());
        }
        timing.durations.extend(observed);
        timing.durations.sort_by_key(|it| it.0);
        for (name, most) in &self.repeats {
            let elements = directory.elements(std::slice::from_ref(name), Kind::STEPS)?;
            timing.repeats.push(Repeats { elements, most: *most });
        }
        for Declared { from, to, within, limit, position } in &self.deadlines {
            timing.deadlines.push(Deadline {
                from: directory.elements(from.as_slice(), Kind::STEPS)?,
                to: directory.elements(to.as_slice(), Kind::STEPS)?,
                within: *within,
                limit: limit.clone(),
                position: *position,
            });
        }
        Ok(())
    }

    /// A task's own entry beats its party's, and a lane's beats its pool's.
    fn durations(&self, directory: &Directory<'_>) -> Result<Vec<(ElementId, Interval)>, ResolveError> {
        let mut given = BTreeMap::new();
        for (name, interval) in self.durations.iter().filter(|(name, _)| name.text != OTHER_TASKS) {
            let is_step = directory.knows(&name.text, &[Kind::Task, Kind::Event]);
            let kinds = &[Kind::Task, Kind::Event, Kind::Party][..if is_step { 2 } else { 3 }];
            for target in directory.find(name, kinds)? {
                if given.insert(target, *interval).is_some_and(|earlier| earlier != *interval) {
                    let message = format!("{} already has another duration", quoted(&name.text));
                    return Err(name.error(message, None));
                }
            }
        }
        let mut durations = BTreeMap::new();
        for (id, task) in directory.workflow.tasks.entries() {
            if directory.workflow.elements[task.element].kind == ElementKind::Task {
                let inherited = directory.owners(id).find_map(|owner| given.get(&owner));
                durations.extend(inherited.map(|&interval| (task.element, interval)));
            }
        }
        let steps = given.into_iter().filter(|(target, _)| !matches!(target, Target::Party(_)));
        durations.extend(steps.map(|(target, interval)| (directory.element(target), interval)));
        Ok(durations.into_iter().collect())
    }
}

fn interval(parser: &Parser<'_>, value: &Value<'_>) -> Result<Interval, Diagnostic> {
    let text = parser.string(value, "a duration").map_err(|error| match value.get_ref().as_table() {
        Some(_) => error,
        None => error.with_help(DurationError::HELP),
    })?;
    text.parse().map_err(|error: DurationError| {
        parser
            .error(value, format!("{} is no duration: {error}", quoted(text)))
            .with_help(DurationError::HELP)
    })
}
