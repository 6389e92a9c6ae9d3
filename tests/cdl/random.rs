//! Random choreographies: both translations against the interpreter, and the export against its source.

use std::collections::BTreeSet;

use fastrand::Rng;
use flowproof::timed::{Automata, Options};
use flowproof::{Budget, Source, Target};

use crate::interpreter::{Activity, Effect, Guard, Unit, runs_of};
use crate::runs::{STUCK, automata, of_both};
use crate::write::*;

const ROLES: [&str; 2] = ["A", "B"];

struct Generator {
    random: Rng,
    count: usize,
}

impl Generator {
    fn number(&mut self) -> usize {
        self.count += 1;
        self.count
    }

    fn guard(&mut self, is_awaited: bool) -> Guard {
        match self.random.u8(..6) {
            0 | 1 if is_awaited => Guard::Late,
            2 => Guard::Opaque(self.number()),
            _ => Guard::Is(self.random.usize(..2), self.random.u8(..2)),
        }
    }

    fn unit(&mut self, depth: usize, is_guarded: bool) -> Unit {
        let blocks = self.random.u8(..3) == 0;
        let guard = is_guarded.then(|| self.guard(blocks));
        let repeat = (self.random.u8(..3) == 0).then(|| self.guard(false));
        Unit { guard, blocks, repeat, body: self.activity(depth) }
    }

    fn some(&mut self, depth: usize, least: usize) -> Vec<Activity> {
        (0..self.random.usize(least..least + 2)).map(|_| self.activity(depth)).collect()
    }

    fn activity(&mut self, depth: usize) -> Activity {
        let Some(depth) = depth.checked_sub(1) else { return self.step() };
        match self.random.u8(..12) {
            0..3 => Activity::Sequence(self.some(depth, 2)),
            3 | 4 => Activity::Parallel(vec![self.activity(depth), self.activity(depth)]),
            5 => Activity::Choice(Vec::new(), self.some(depth, 2)),
            6 => {
                let guarded = (0..self.random.u8(1..3)).map(|_| self.unit(depth, true)).collect();
                // In a sequence, a guarded work unit is an alternative like any other.
                let free = self.some(depth, 0).into_iter().map(|part| Activity::Sequence(vec![part]));
                Activity::Choice(guarded, free.collect())
            }
            7 => {
                let is_guarded = self.random.bool();
                Activity::Unit(Box::new(self.unit(depth, is_guarded)))
            }
            8..11 => {
                let kinds = [None, Some("red"), Some("timeout")];
                let kinds: Vec<_> = kinds.into_iter().filter(|_| self.random.u8(..3) == 0).collect();
                let handlers = kinds.into_iter().map(|kind| (kind, self.activity(depth.min(1)))).collect();
                let complete = (self.random.u8(..3) == 0).then(|| self.guard(true));
                Activity::Scope(Box::new(self.activity(depth)), complete, handlers)
            }
            _ => self.step(),
        }
    }

    fn step(&mut self) -> Activity {
        let way = *self.random.choice(&["AB", "BA", "BC", "CA", "CC"]).unwrap();
        match self.random.u8(..14) {
            0 => Activity::Done,
            1..4 => Activity::Assign(self.random.usize(..2), self.random.u8(..2)),
            4 => Activity::Message(self.number(), "AB", Effect::Copy),
            5 => Activity::Message(self.number(), way, Effect::Raise("red")),
            6 => Activity::Message(self.number(), way, Effect::Raise("blue")),
            7 => Activity::Message(self.number(), way, Effect::MayTimeOut),
            _ => Activity::Message(self.number(), way, Effect::None),
        }
    }
}

/// Writes activities with time limits that have a length or not.
struct Writer(Option<Rng>);

impl Writer {
    fn limit(&mut self) -> String {
        self.0.as_mut().map_or("some(time)".into(), |random| format!("'PT{}M'", random.u8(1..4)))
    }

    fn condition(&mut self, attribute: &str, guard: Option<Guard>) -> String {
        let text = match guard {
            None => return String::new(),
            Some(Guard::Is(role, value)) => format!("{} = {value}", at(ROLES[role], "x")),
            Some(Guard::Late) => format!("cdl:hasDurationPassed({})", self.limit()),
            Some(Guard::Opaque(number)) => format!("oracle{number}()"),
        };
        format!(r#" {attribute}="{text}""#)
    }

    fn unit(&mut self, it: &Unit) -> String {
        let conditions = self.condition("guard", it.guard) + &self.condition("repeat", it.repeat);
        unit(&format!(r#"block="{}"{conditions}"#, it.blocks), &[&self.activity(&it.body)])
    }

    fn all(&mut self, parts: &[Activity]) -> String {
        parts.iter().map(|part| self.activity(part)).collect()
    }

    fn activity(&mut self, activity: &Activity) -> String {
        match activity {
            Activity::Message(number, way, effect) => {
                let name = format!("m{number}");
                match effect {
                    Effect::None => interaction(&name, way, &[]),
                    Effect::Copy => sending(&name, way, "x"),
                    Effect::Raise(kind) => raising(&name, way, kind),
                    Effect::MayTimeOut => limited(&name, way, &self.limit()),
                }
            }
            Activity::Assign(role, value) => assign(ROLES[*role], "x", &value.to_string()),
            Activity::Sequence(parts) => sequence(&[&self.all(parts)]),
            Activity::Parallel(parts) => parallel(&[&self.all(parts)]),
            Activity::Choice(guarded, free) => {
                let guarded: String = guarded.iter().map(|unit| self.unit(unit)).collect();
                choice(&[
                    &guarded,
                    &free.iter().map(|part| sequence(&[&self.activity(part)])).collect::<String>(),
                ])
            }
            Activity::Unit(unit) => self.unit(unit),
            Activity::Scope(body, complete, all) => {
                let handler = |(kind, body): &(Option<&str>, _)| match kind {
                    Some(kind) => catching(kind, &[&self.activity(body)]),
                    None => unit("", &[&self.activity(body)]),
                };
                let units: String = all.iter().map(handler).collect();
                perform(
                    "Part",
                    &self.condition("complete", *complete),
                    &[&self.activity(body), &handlers(&[&units])],
                )
            }
            _ => "<noAction/>".into(),
        }
    }

    fn package(&mut self, activity: &Activity) -> String {
        package(&sequence(&[&assign("A", "x", "0"), &assign("B", "x", "0"), &self.activity(activity)]))
    }
}

fn choreographies(count: u64) -> impl Iterator<Item = (u64, Activity)> {
    flowproof_testing::seeds(count).map(|seed| {
        (seed, Generator { random: Rng::with_seed(seed), count: 0 }.activity(3 + seed as usize % 2))
    })
}

#[test]
fn both_translations_allow_the_sequences_that_the_interpreter_does() {
    let (mut stuck, mut long) = (0, 0);
    for (seed, activity) in choreographies(200) {
        let text = Writer(None).package(&activity);
        let (found, expected) = (of_both(&text, 4), runs_of(&activity, 4));
        let difference: BTreeSet<_> = found.symmetric_difference(&expected).collect();
        assert!(difference.is_empty(), "seed {seed}: {difference:?}\n{found:?}\n{activity:?}");
        stuck += usize::from(found.iter().any(|run| run.ends_with(STUCK)));
        long += usize::from(found.len() > 10);
    }
    assert!(stuck > 5 && long > 20, "the cases are too plain: {stuck} get stuck, {long} have many runs");
}

#[test]
fn the_export_to_uppaal_gives_the_same_answers() {
    let mut verdicts = BTreeSet::new();
    for (seed, activity) in choreographies(100) {
        let text = Writer(Some(Rng::with_seed(seed))).package(&activity);
        let direct = automata(&text);
        let xml = direct.convert(Target::Uppaal).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let exported = Automata::read(&Source::new("test.xml", xml.into()).unwrap())
            .unwrap_or_else(|it| panic!("{it}\n{text}"));
        let [direct, exported] = [direct, exported].map(|mut automata| {
            let queries = [
                "A[] not deadlock",
                "E<> B.Failed",
                "A<> C.Done",
                "A_x == 1 --> A.Done",
                "E<> A.Done && B_x == 1",
            ];
            let questions = queries.map(|query| automata.question(query).unwrap());
            let found = automata.verify(
                &questions,
                &Options { count: true, ..Options::default() },
                &Budget::unlimited(),
            );
            (
                found.discrete_states.unwrap(),
                found.answers.iter().map(|it| format!("{:?}", it.verdict)).collect::<Vec<_>>(),
            )
        });
        assert_eq!(direct, exported, "seed {seed}\n{text}");
        verdicts.extend(direct.1.into_iter().enumerate());
    }
    assert_eq!(verdicts.len(), 10, "each query holds somewhere and is violated somewhere: {verdicts:?}");
}
