//! Event logs: read as a stream, and mined where a process is wanted.

use std::io::Read;
use std::path::Path;

use flowproof_budget::{Budget, Exhausted};
use flowproof_formats::{ReadError, log};
use flowproof_logs::{Binding, discovery};
use flowproof_model::log::EventLog;
use flowproof_model::{Diagnostic, Workflow};

use crate::{Error, Input, Source};

/// How a log is read and mined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogOptions {
    /// What the file does not say itself.
    pub reading: log::Options,
    /// The mined workflow leaves out behaviour that is rarer than this share, from 0 to 1. At 0 it allows every case.
    pub noise: f64,
}

/// An event log from a file.
#[derive(Clone, Debug)]
pub struct Log {
    name: String,
    events: EventLog,
    noise: f64,
}

impl Log {
    /// Reads the log at `path`, in any format. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Input::open(path)?.into_log(&LogOptions::default(), &Budget::unlimited())
    }

    /// Reads a log from `reader`. Errors call it `name`.
    pub fn read(
        name: &str,
        mut reader: impl Read,
        options: &LogOptions,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let events = log::read(&mut reader, &options.reading, budget)
            .map_err(|error| Error::in_text(name, "", error))?;
        Ok(Self { name: name.to_owned(), events, noise: options.noise })
    }

    /// The name of its file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its cases and steps.
    pub fn events(&self) -> &EventLog {
        &self.events
    }

    /// The workflow behind it, as a model for [`Process::new`](crate::Process::new).
    pub fn mine(&self, budget: &Budget) -> Result<Source, Error> {
        Ok(Source::mined(&self.name, self.discover(budget)?.0))
    }

    pub(crate) fn discover(&self, budget: &Budget) -> Result<(Workflow, Binding), Error> {
        let unknown = |limit: Exhausted| {
            let reason = Diagnostic::new(format!("no workflow was mined: {limit}"));
            Error::in_text(&self.name, "", ReadError::Unsupported(reason))
        };
        discovery::discover(&self.events, self.noise, budget).map_err(unknown)
    }
}
