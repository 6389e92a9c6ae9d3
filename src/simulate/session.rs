//! One run with its history.

use fastrand::Rng;
use flowproof_model::words::list;
use flowproof_timed::Time;

use super::clock::Clock;
use super::machine::Machine;
use super::offer::Offer;
use super::{Choice, Fact, Subject, Taken, Trace, TraceStep, View};
use crate::Error;

/// Going back starts from a copy of the state, of which there is one for so many records.
const CHECKPOINT: usize = 64;
/// After so much glue in a row the user is asked again, since glue can go round for ever.
const MAX_GLUE: usize = 1000;
/// The common denominator of all delays of a run stays below this, so that sums of them cannot overflow.
const MAX_DENOMINATOR: i128 = 1_000_000_000_000;

/// A delay, and then a step unless it only waits.
struct Record {
    delay: Time,
    offer: Option<Offer>,
    at: Time,
    denominator: i128,
    changes: Vec<Fact>,
}

/// A run that can go back and forward. A new step replaces the steps ahead. Whatever fails changes nothing.
pub struct Session<'a> {
    subject: &'a Subject,
    clock: Clock,
    machine: Machine<'a>,
    checkpoints: Vec<Machine<'a>>,
    records: Vec<Record>,
    /// The index of each record that is no glue. Positions count these.
    shown: Vec<usize>,
    /// How many records lead to `machine`.
    done: usize,
}

impl<'a> Session<'a> {
    pub(super) fn new(subject: &'a Subject, machine: Machine<'a>) -> Self {
        let (clock, checkpoints) = (subject.clock(), vec![machine.clone()]);
        Self { subject, clock, machine, checkpoints, records: Vec::new(), shown: Vec::new(), done: 0 }
    }

    /// How many steps of the history lead to the current state.
    pub fn position(&self) -> usize {
        self.position_at(self.done)
    }

    /// The position after so many steps of the trace, which also lists the glue between the steps of the history.
    pub fn position_at(&self, steps: usize) -> usize {
        self.shown.partition_point(|&record| record < steps)
    }

    /// The current state.
    pub fn view(&mut self) -> Result<View, Error> {
        let (offers, facts) = (self.offers()?, self.machine.facts());
        let choice =
            |it: Offer| Choice { label: it.label, element: it.element, when: self.clock.describe(it.window) };
        Ok(View {
            position: self.position(),
            ahead: self.shown.len() - self.position(),
            now: self.clock.show(self.last().map_or(Time::ZERO, |record| record.at)),
            status: self.machine.status(!offers.is_empty()),
            locations: facts.locations,
            variables: facts.variables,
            clocks: facts.clocks,
            choices: offers.into_iter().map(choice).collect(),
        })
    }

    /// The steps from the position `first` on, those ahead included.
    pub fn history(&self, first: usize) -> impl Iterator<Item = Taken> {
        self.shown.iter().skip(first).map(|&at| &self.records[at]).map(|record| Taken {
            label: record.offer.as_ref().map_or("time passes".into(), |offer| offer.label.clone()),
            element: record.offer.as_ref().and_then(|offer| offer.element.clone()),
            at: self.clock.show(record.at),
            changes: record.changes.clone(),
        })
    }

    /// Takes the step with this index in [`View::choices`], after `delay` or else as soon as it can be.
    pub fn choose(&mut self, index: usize, delay: Option<&str>) -> Result<(), Error> {
        let mut offers = self.offers()?;
        let result = if index < offers.len() {
            let offer = offers.swap_remove(index);
            let delay = delay.map_or(Ok(offer.window.soonest()), |text| self.clock.parse(text));
            delay.and_then(|delay| self.take(delay, Some(offer))).and_then(|()| self.settle())
        } else {
            Err(format!("there is no choice {}", index.saturating_add(1)))
        };
        result.map_err(|message| self.subject.error(message))
    }

    /// Lets time pass.
    pub fn wait(&mut self, delay: &str) -> Result<(), Error> {
        let result = self.clock.parse(delay).and_then(|delay| self.take(delay, None));
        result.map_err(|message| self.subject.error(message))
    }

    /// Takes up to `steps` steps after random delays, until the run cannot go on.
    pub fn random(&mut self, random: &mut Rng, steps: usize) -> Result<(), Error> {
        for _ in 0..steps {
            let mut offers = self.offers()?;
            if offers.is_empty() {
                break;
            }
            // A draw of `usize` would differ between machines of 32 and of 64 bits.
            let offer = offers.swap_remove(random.u64(..offers.len() as u64) as usize);
            let delay = self.clock.draw(offer.window, random);
            self.take(delay, Some(offer))
                .and_then(|()| self.settle())
                .map_err(|it| self.subject.error(it))?;
        }
        Ok(())
    }

    /// Goes to the state after so many steps of the history, or after all of them.
    pub fn go_to(&mut self, position: usize) {
        self.done = self.shown.get(position).copied().unwrap_or(self.records.len());
        self.machine = self.checkpoints[self.done / CHECKPOINT].clone();
        for record in &self.records[self.done / CHECKPOINT * CHECKPOINT..self.done] {
            let step = record.offer.as_ref().map(|offer| &offer.step);
            self.machine.advance(record.delay, step).expect("these steps have been taken from this state");
        }
    }

    /// The steps that lead to the current state.
    pub fn trace(&self) -> Trace {
        let step = |record: &Record| TraceStep {
            wait: self.clock.show(record.delay).filter(|_| record.delay > Time::ZERO),
            take: record.offer.as_ref().map(|offer| offer.key.clone()),
        };
        let steps = self.records[..self.done].iter().map(step).collect();
        let mut trace = Trace::new(&self.subject.name, self.subject.semantics, steps);
        trace.start = self.checkpoints[0].start_names();
        trace
    }

    /// Takes a step of a saved trace, or says why that cannot be.
    pub(super) fn follow(&mut self, step: &TraceStep) -> Result<(), String> {
        let delay = step.wait.as_ref().map_or(Ok(Time::ZERO), |text| self.clock.parse(text))?;
        let Some(key) = &step.take else { return self.take(delay, None) };
        let offers = self.machine.offers()?;
        let named = offers.iter().filter(|offer| offer.key == *key);
        match named.max_by_key(|offer| offer.window.contains(delay)) {
            Some(offer) => self.take(delay, Some(offer.clone())),
            None if !self.machine.knows(key) => Err(format!("the model has no step \"{key}\"")),
            None if offers.is_empty() => Err(format!("\"{key}\" cannot come next, and nothing else can")),
            None => {
                let others = list(offers.iter().map(|offer| format!("\"{}\"", offer.key)));
                Err(format!("\"{key}\" cannot come next, only {others}"))
            }
        }
    }

    /// Takes the glue that is due.
    pub(super) fn settle(&mut self) -> Result<(), String> {
        if matches!(self.machine, Machine::Process(_)) {
            for _ in 0..MAX_GLUE {
                let Some(glue) = self.machine.offers()?.into_iter().find(|offer| offer.is_glue) else {
                    break;
                };
                self.take(Time::ZERO, Some(glue))?;
            }
        }
        Ok(())
    }

    fn offers(&mut self) -> Result<Vec<Offer>, Error> {
        self.machine.offers().map_err(|message| self.subject.error(message))
    }

    fn last(&self) -> Option<&Record> {
        self.records[..self.done].last()
    }

    fn take(&mut self, delay: Time, offer: Option<Offer>) -> Result<(), String> {
        let (at, known) = self.last().map_or((Time::ZERO, 1), |record| (record.at, record.denominator));
        let denominator = known.saturating_mul(Time::new(known, delay.fraction().1).fraction().1);
        if denominator > MAX_DENOMINATOR {
            return Err("the delays of this run have become too fine to be added exactly".into());
        }
        let window = offer.as_ref().map_or_else(|| self.machine.delays(), |offer| offer.window);
        if !window.contains(delay) {
            let (when, delay) = (self.clock.describe(window), self.clock.show(delay).unwrap_or_default());
            let what =
                offer.map_or("the next step must come".into(), |it| format!("\"{}\" can come", it.label));
            return Err(format!("{what} {}, not after {delay}", when.unwrap_or_default()));
        }
        let mut machine = self.machine.clone();
        let changes = machine.advance(delay, offer.as_ref().map(|offer| &offer.step))?;
        self.machine = machine;
        self.shown.truncate(self.position());
        self.records.truncate(self.done);
        self.checkpoints.truncate(self.done / CHECKPOINT + 1);
        self.shown.extend(offer.as_ref().is_none_or(|offer| !offer.is_glue).then_some(self.done));
        self.records.push(Record { delay, offer, at: at + delay, denominator, changes });
        self.done += 1;
        self.checkpoints.extend(self.done.is_multiple_of(CHECKPOINT).then(|| self.machine.clone()));
        Ok(())
    }
}
