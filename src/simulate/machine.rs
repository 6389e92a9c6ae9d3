//! One state of a model of either kind.

use flowproof_timed::{Time, Window};

use super::offer::{Facts, Move, Offer};
use super::{Fact, Status, automata, process};

#[derive(Clone)]
pub(super) enum Machine<'a> {
    Process(process::Play<'a>),
    Automata(Box<automata::Play<'a>>),
}

impl Machine<'_> {
    pub fn offers(&mut self) -> Result<Vec<Offer>, String> {
        match self {
            Self::Process(play) => Ok(play.offers()),
            Self::Automata(play) => play.offers(),
        }
    }

    /// How long time may pass.
    pub fn delays(&self) -> Window {
        match self {
            Self::Process(play) => play.delays(),
            Self::Automata(play) => play.simulation.delays(),
        }
    }

    /// Lets time pass and then takes `step`, and gives what that sets. After an error the state has no meaning.
    pub fn advance(&mut self, delay: Time, step: Option<&Move>) -> Result<Vec<Fact>, String> {
        let changes = match (self, step) {
            (Self::Process(play), None) => play.advance(delay, None),
            (Self::Process(play), Some(&Move::Index(step))) => play.advance(delay, Some(step)),
            (Self::Automata(play), None) => play.advance(delay, &[])?,
            (Self::Automata(play), Some(Move::Edges(edges))) => play.advance(delay, edges)?,
            _ => None,
        };
        changes.ok_or_else(|| "that is not possible here".into())
    }

    /// Whether the model has a step of this name at all.
    pub fn knows(&self, key: &str) -> bool {
        match self {
            Self::Process(play) => play.knows(key),
            Self::Automata(play) => play.knows(key),
        }
    }

    pub fn status(&self, has_offers: bool) -> Status {
        match self {
            Self::Process(play) => play.status(has_offers),
            Self::Automata(_) if has_offers => Status::Running,
            Self::Automata(_) => Status::Stuck,
        }
    }

    pub fn facts(&self) -> Facts {
        match self {
            Self::Process(play) => play.facts(),
            Self::Automata(play) => play.facts(),
        }
    }

    /// For [`super::Trace::start`].
    pub fn start_names(&self) -> Vec<String> {
        match self {
            Self::Process(_) => Vec::new(),
            Self::Automata(play) => automata::start_names(play.automata, &play.simulation.locations()),
        }
    }
}
