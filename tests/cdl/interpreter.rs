//! A plain interpreter that rewrites activities, as the oracle for both translations.

use std::collections::BTreeSet;

use crate::runs::runs;

/// The values of `x` at the roles `A` and `B`.
pub type Values = [u8; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    /// The copy of `x` at this role has this value.
    Is(usize, u8),
    /// A time of unknown length has passed.
    Late,
    /// Something that is not evaluated. The number tells it from others.
    Opaque(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    pub guard: Option<Guard>,
    pub blocks: bool,
    pub repeat: Option<Guard>,
    pub body: Activity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    None,
    /// Copies `x` from `A` to `B`.
    Copy,
    Raise(&'static str),
    MayTimeOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    Done,
    Message(usize, &'static str, Effect),
    Assign(usize, u8),
    Sequence(Vec<Activity>),
    Parallel(Vec<Activity>),
    Choice(Vec<Unit>, Vec<Activity>),
    Unit(Box<Unit>),
    /// A body, its `complete` condition, and its handlers with the exceptions that they are for.
    Scope(Box<Activity>, Option<Guard>, Vec<(Option<&'static str>, Activity)>),
    /// Only at run time: an exception that goes on outwards.
    Escaping(&'static str),
    /// Only at run time: the test after a round.
    Again(Box<Unit>),
}

type Step = (Option<String>, Result<Activity, &'static str>, Values);

impl Guard {
    fn may_be(self, truth: bool, values: Values) -> bool {
        match self {
            Self::Is(role, value) => (values[role] == value) == truth,
            Self::Late | Self::Opaque(_) => true,
        }
    }
}

fn round(unit: &Unit) -> Activity {
    Activity::Sequence(vec![unit.body.clone(), Activity::Again(Box::new(unit.clone()))])
}

fn steps(activity: &Activity, values: Values) -> Vec<Step> {
    use Activity::*;
    let become_ = |next| (None, Ok(next), values);
    let inside = |part, rebuild: &dyn Fn(Activity) -> Activity| -> Vec<Step> {
        steps(part, values)
            .into_iter()
            .map(|(task, next, values)| (task, next.map(rebuild), values))
            .collect()
    };
    let replacing = |parts: &[Activity], at: usize, part| [&parts[..at], &[part], &parts[at + 1..]].concat();
    match activity {
        Done => Vec::new(),
        Escaping(kind) => vec![(None, Err(kind), values)],
        Message(number, _, effect) => {
            let task = Some(format!("m{number}"));
            match effect {
                Effect::None => vec![(task, Ok(Done), values)],
                Effect::Copy => vec![(task, Ok(Done), [values[0]; 2])],
                Effect::Raise(kind) => vec![(task, Err(kind), values)],
                Effect::MayTimeOut => vec![(task, Ok(Done), values), (None, Err("timeout"), values)],
            }
        }
        &Assign(role, value) => {
            let mut values = values;
            values[role] = value;
            vec![(None, Ok(Done), values)]
        }
        Sequence(parts) | Parallel(parts) if parts.iter().all(|part| *part == Done) => vec![become_(Done)],
        Sequence(parts) => {
            let at = parts.iter().position(|part| *part != Done).unwrap();
            // The last part stands alone, or else each round of a loop would nest deeper.
            inside(&parts[at], &|part| {
                if at + 1 == parts.len() { part } else { Sequence(replacing(parts, at, part)) }
            })
        }
        Parallel(parts) => (0..parts.len())
            .flat_map(|at| inside(&parts[at], &|part| Parallel(replacing(parts, at, part))))
            .collect(),
        Unit(unit) if unit.guard.is_none() => vec![become_(round(unit))],
        Unit(unit) => steps(&Choice(vec![(**unit).clone()], Vec::new()), values),
        Again(unit) => {
            let again = unit.repeat.is_some_and(|it| it.may_be(true, values)).then(|| Unit(unit.clone()));
            let done = unit.repeat.is_none_or(|it| it.may_be(false, values)).then_some(Done);
            again.into_iter().chain(done).map(become_).collect()
        }
        Choice(guarded, free) => {
            let (mut found, mut late) = (Vec::new(), Vec::new());
            for unit in guarded {
                let guard = unit.guard.unwrap();
                if guard.may_be(true, values) {
                    (if guard == Guard::Late { &mut late } else { &mut found }).push(become_(round(unit)));
                }
                if !guard.may_be(false, values) {
                    return found;
                }
            }
            let skips = free.is_empty() && guarded.iter().all(|unit| !unit.blocks);
            found
                .into_iter()
                .chain(late)
                .chain(free.iter().cloned().chain(skips.then_some(Done)).map(become_))
                .collect()
        }
        Scope(body, ..) if **body == Done => vec![become_(Done)],
        Scope(body, complete, handlers) => {
            let mut found =
                Vec::from_iter(complete.is_some_and(|it| it.may_be(true, values)).then(|| become_(Done)));
            if complete.is_none_or(|it| it.may_be(false, values)) {
                let catch = |kind| {
                    let handler = [Some(kind), None]
                        .iter()
                        .find_map(|wanted| handlers.iter().find(|it| it.0 == *wanted));
                    if handlers.is_empty() {
                        Err(kind)
                    } else {
                        Ok(handler.map_or(Escaping(kind), |it| it.1.clone()))
                    }
                };
                let all = inside(body, &|body| Scope(Box::new(body), *complete, handlers.clone()));
                found.extend(all.into_iter().map(|(task, next, values)| (task, next.or_else(catch), values)));
            }
            found
        }
    }
}

pub fn runs_of(activity: &Activity, length: usize) -> BTreeSet<String> {
    runs((activity.clone(), [0; 2]), length, Clone::clone, |(activity, values)| {
        let successor = |(task, next, values): Step| (task, (next.unwrap_or(Activity::Done), values));
        (activity != Activity::Done).then(|| steps(&activity, values).into_iter().map(successor).collect())
    })
}
