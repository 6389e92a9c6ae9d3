//! `[[secret]]`, with the disclosures that it accepts.

use flowproof_model::name::{collapse, fold};
use flowproof_model::words::quoted;
use flowproof_model::{Acceptance, Channel, Diagnostic, ElementId, Observer, Policy, Secret};

use super::directory::{Directory, Kind, Target};
use super::parse::{Parser, Value};
use super::{Name, ResolveError};
use crate::names::nearest;

/// What `step` says for the end of the case, unless something in the model has that name.
const END: &str = "end of case";
/// What `task` and `from` may name.
pub(super) const SECRET: &[Kind] = &[Kind::Task, Kind::Event, Kind::Branch, Kind::Subprocess];
pub(super) const OBSERVER: &[Kind] = &[Kind::Party, Kind::Task, Kind::Event];

#[derive(Debug, Default)]
pub(super) struct Secrets(Vec<Declared>);

/// The steps, the channel and the reason. No steps stand for any.
type Accept = (Vec<Name>, Option<Channel>, String);

#[derive(Debug)]
struct Declared {
    task: Name,
    from: Vec<Name>,
    accepted: Vec<Accept>,
}

impl Secrets {
    pub fn parse(parser: &Parser<'_>) -> Result<Self, Diagnostic> {
        let secrets = parser.records("secret", &["task", "from", "accept"], |record| {
            let accepted = match record.get("accept") {
                None => &[][..],
                Some(value) => value.get_ref().as_array().map_or(std::slice::from_ref(value), |all| all),
            };
            Ok(Declared {
                task: parser
                    .one_name(record.required("task")?, "the name of a task, an event or a branch")?,
                from: record.names("from", "the name of a party or a task", 1)?,
                accepted: accepted.iter().map(|value| acceptance(parser, value)).collect::<Result<_, _>>()?,
            })
        })?;
        Ok(Self(secrets))
    }

    pub fn resolve(&self, directory: &Directory<'_>, policy: &mut Policy) -> Result<(), ResolveError> {
        for Declared { task, from, accepted } in &self.0 {
            let elements = directory.elements(std::slice::from_ref(task), SECRET)?;
            let mut observer = Observer::default();
            for name in from {
                for target in directory.find(name, OBSERVER)? {
                    match target {
                        Target::Party(party) => observer.parties.push(party),
                        step => observer.steps.push(directory.element(step)),
                    }
                }
            }
            let mut secret = Secret { elements, observer, accepted: Vec::new(), position: task.position };
            for (names, channel, reason) in accepted {
                let acceptance = |step| Acceptance { step, channel: *channel, reason: reason.clone() };
                secret.accepted.extend(names.is_empty().then(|| acceptance(None)));
                for name in names {
                    secret.accepted.push(acceptance(Some(accepted_step(directory, name)?)));
                }
            }
            policy.secrets.push(secret);
        }
        Ok(())
    }
}

/// A step with its failure, a failure alone, or nothing for the end of the case.
fn accepted_step(directory: &Directory<'_>, name: &Name) -> Result<Vec<ElementId>, ResolveError> {
    let (elements, failures) = (&directory.workflow.elements, &directory.workflow.diagram.failures);
    if !directory.knows(&name.text, Kind::STEPS) {
        let named = directory.failures(&name.text);
        let is_one =
            named.first().is_some_and(|&one| named.iter().all(|&it| elements[it].id == elements[one].id));
        if is_one || fold(&name.text) == END {
            return Ok(named);
        }
    }
    let steps = directory.elements(std::slice::from_ref(name), Kind::STEPS)?;
    let is_own = |&failure: &ElementId| steps.iter().any(|&step| elements[step].id == elements[failure].id);
    Ok(steps.iter().copied().chain(failures.iter().copied().filter(is_own)).collect())
}

fn acceptance(parser: &Parser<'_>, value: &Value<'_>) -> Result<Accept, Diagnostic> {
    let record = parser.record("secret.accept", &["step", "channel", "reason"], value)?;
    let step = match (record.get("step"), record.get("channel")) {
        (None, Some(_)) => Vec::new(),
        (None, None) => {
            let error = parser.error(value, "secret.accept needs a `step`, a `channel` or both".into());
            return Err(error.with_help("to accept everything, remove the secret"));
        }
        _ => record.names("step", "the name of a step", 1)?,
    };
    let reason = collapse(parser.string(record.required("reason")?, "a reason")?);
    if reason.is_empty() {
        return Err(parser.error(value, "a disclosure is accepted only with a reason".into()));
    }
    let channel = |value: &Value<'_>| {
        let name = parser.string(value, "a channel")?;
        Channel::ALL.into_iter().find(|channel| channel.name() == fold(name)).ok_or_else(|| Diagnostic {
            help: nearest(name, Channel::ALL.map(Channel::name)),
            ..parser.error(value, format!("{} is not choice, contention, data or timing", quoted(name)))
        })
    };
    Ok((step, record.get("channel").map(channel).transpose()?, reason))
}
