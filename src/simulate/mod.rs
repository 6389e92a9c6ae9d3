//! Stepping through a model of any kind: by choice, at random, back and forward, or along a saved [`Trace`].
//!
//! A [`Subject`] owns the model, a [`Stage`] is that model compiled, and a [`Session`] is one run on it with its
//! history. Nothing here prints: a [`View`] is plain data, for a terminal or for a page.
//!
//! ```
//! use flowproof::Process;
//! use flowproof::simulate::{Semantics, Status, Subject};
//!
//! let subject = Subject::of_process(&Process::open("examples/order/order.bpmn")?, Semantics::Timed)?;
//! let stage = subject.stage();
//! let mut session = stage.start()?;
//! session.choose(0, None)?;
//! assert_eq!(session.view()?.choices[0].label, "Check order");
//!
//! session.random(&mut fastrand::Rng::with_seed(7), 100)?;
//! let again = stage.replay(&session.trace())?.view()?;
//! assert_eq!((again.status, again.now), (Status::Ended, session.view()?.now));
//! # Ok::<(), flowproof::Error>(())
//! ```

mod automata;
mod clock;
mod machine;
mod moves;
mod offer;
mod process;
mod session;
mod trace;
mod view;
mod witness;

use flowproof_analysis::time::TimedNet;
use flowproof_timed::Simulator;
use serde::{Deserialize, Serialize};

use crate::timed::Automata;
use crate::{Error, Process};
use clock::Clock;
use machine::Machine;
use process::Game;
pub use session::Session;
pub use trace::{Trace, TraceStep};
pub use view::{Choice, Fact, Status, Taken, View};

/// The ways in which a model can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Semantics {
    /// The token game of a process.
    Untimed,
    /// A process under its timers and the durations, repeats and resources of its policy.
    Timed,
    /// The token game of a High and a Low case that share the resources which the policy isolates.
    TwoCases,
    /// The same with all of its resources, as they count for secrets.
    Contention,
    /// A network of timed automata.
    Automata,
}

impl Semantics {
    /// [`Self::Timed`] if the policy of `process` speaks of time, else [`Self::Untimed`].
    pub fn usual(process: &Process) -> Self {
        let timing = &process.policy().timing;
        if timing.has_durations() || !timing.deadlines.is_empty() { Self::Timed } else { Self::Untimed }
    }
}

/// A model with the way in which it is to run.
pub struct Subject {
    name: String,
    semantics: Semantics,
    model: Model,
}

enum Model {
    Process(Box<Game>),
    Automata(Box<Automata>),
}

impl Subject {
    /// A process. For [`Semantics::Automata`], translate it and use [`Subject::of_automata`].
    pub fn of_process(process: &Process, semantics: Semantics) -> Result<Self, Error> {
        let workflow = process.workflow();
        let game = match semantics {
            Semantics::Untimed => Game::new(workflow.clone(), None),
            Semantics::Timed => Game::new(workflow.clone(), Some(TimedNet::new(workflow, process.policy()))),
            Semantics::TwoCases | Semantics::Contention => {
                Game::new(witness::two_cases(process, semantics).workflow, None)
            }
            Semantics::Automata => {
                return Err(Error::about(
                    process.name(),
                    "the process has to be translated to timed automata",
                ));
            }
        };
        Ok(Self { name: process.name().to_owned(), semantics, model: Model::Process(Box::new(game)) })
    }

    /// A network of timed automata.
    pub fn of_automata(automata: Automata) -> Self {
        let name = automata.name().to_owned();
        Self { name, semantics: Semantics::Automata, model: Model::Automata(Box::new(automata)) }
    }

    /// Compiles it.
    pub fn stage(&self) -> Stage<'_> {
        let compiled = match &self.model {
            Model::Process(game) => Compiled::Process(game),
            Model::Automata(automata) => {
                Compiled::Automata(automata, Box::new(Simulator::new(&automata.model().network)))
            }
        };
        Stage { subject: self, compiled }
    }

    fn clock(&self) -> Clock {
        match &self.model {
            Model::Process(game) => game.clock(),
            Model::Automata(_) => Clock::Units,
        }
    }

    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::about(&self.name, message)
    }
}

/// A [`Subject`], ready for any number of sessions.
pub struct Stage<'a> {
    subject: &'a Subject,
    compiled: Compiled<'a>,
}

enum Compiled<'a> {
    Process(&'a Game),
    Automata(&'a Automata, Box<Simulator<'a>>),
}

impl Stage<'_> {
    /// A session at the start.
    pub fn start(&self) -> Result<Session<'_>, Error> {
        let mut session = Session::new(self.subject, self.machine(&[]).map_err(|it| self.subject.error(it))?);
        session.settle().map_err(|message| self.subject.error(message))?;
        Ok(session)
    }

    /// A session at the end of `trace`. If that does not fit, the error says at which step and why.
    pub fn replay(&self, trace: &Trace) -> Result<Session<'_>, Error> {
        let (session, misfit) = self.replay_until_misfit(trace)?;
        misfit.map_or(Ok(session), Err)
    }

    /// A session after as much of `trace` as fits, and why the rest does not.
    pub fn replay_until_misfit(&self, trace: &Trace) -> Result<(Session<'_>, Option<Error>), Error> {
        if trace.semantics != self.subject.semantics {
            return Err(trace.error(None, "this trace is of another kind of run than the model's".into()));
        }
        let machine = self.machine(&trace.start).map_err(|message| trace.error(None, message))?;
        let mut session = Session::new(self.subject, machine);
        for (at, step) in trace.steps.iter().enumerate() {
            if let Err(reason) = session.follow(step) {
                let message = format!("step {} does not fit {}: {reason}", at + 1, self.subject.name);
                return Ok((session, Some(trace.error(Some(at), message))));
            }
        }
        Ok((session, None))
    }

    fn machine(&self, start: &[String]) -> Result<Machine<'_>, String> {
        Ok(match &self.compiled {
            Compiled::Process(game) => Machine::Process(game.start()),
            Compiled::Automata(automata, simulator) => {
                Machine::Automata(Box::new(automata::Play::start(automata, simulator, start)?))
            }
        })
    }
}
