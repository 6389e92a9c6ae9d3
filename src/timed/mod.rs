//! Networks of timed automata: what `verify` works on.
//!
//! ```
//! use flowproof::Budget;
//! use flowproof::timed::{Automata, Options, Verdict};
//!
//! let mut automata = Automata::open("examples/timed/approval.xta")?;
//! let questions = [automata.question("A[] Claim.paid imply age <= 12")?];
//! let verification = automata.verify(&questions, &Options::default(), &Budget::unlimited());
//! assert_eq!(verification.answers[0].verdict, Verdict::Holds);
//! # Ok::<(), flowproof::Error>(())
//! ```

mod question;
mod verification;

use std::path::Path;

pub use flowproof_formats::uppaal::{Model, StoredQuery};
use flowproof_formats::{ReadError, cdl, tck, uppaal};
use flowproof_model::Diagnostic;
pub use flowproof_timed::{
    Answer, Ending, Extremum, Obstacle, Options, Time, Trace, TraceKind, Verdict, model,
};

pub use self::question::Question;
pub use self::verification::{Outcome, Verification};
use crate::{Error, Format, Source, Target};

/// The network in `source`. A format only has to supply one: see [`Model::new`].
fn read(source: &Source) -> Result<Model, ReadError> {
    match source.format() {
        Format::Uppaal | Format::Xta => uppaal::read(source),
        Format::Tck => tck::read(source),
        Format::Cdl => cdl::automata(source, &|_| None),
        _ => Err(Diagnostic::new("this is a process, not a network of timed automata")
            .with_help("`flowproof check` answers questions about it")
            .into()),
    }
}

/// A network of timed automata, ready for queries.
#[derive(Clone, Debug)]
pub struct Automata {
    name: String,
    /// The file's text, for errors to quote.
    text: String,
    model: Model,
}

impl Automata {
    /// Reads the model at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(&crate::open(path)?)
    }

    /// Reads the model in `source`.
    pub fn read(source: &Source) -> Result<Self, Error> {
        let model = read(source).map_err(|error| Error::in_source(source, error))?;
        Ok(Self { text: source.text().to_owned(), ..Self::new(source.name(), model) })
    }

    /// A model that was built in memory. Reports call it `name`.
    pub fn new(name: &str, model: Model) -> Self {
        Self { name: name.to_owned(), text: String::new(), model }
    }

    /// The file's name as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The network, its stored queries and the warnings about its file.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// A message about this model, after the file's name and the position.
    pub fn located(&self, diagnostic: &Diagnostic) -> String {
        Error::in_text(&self.name, "", diagnostic.clone()).to_string()
    }

    /// The same network in another format.
    pub fn convert(&mut self, _target: Target) -> Result<String, Error> {
        Err(Error::about(&self.name, "timed automata cannot be converted"))
    }
}

/// The network in `source` in another format.
pub fn convert(source: &Source, target: Target) -> Result<String, Error> {
    Automata::read(source)?.convert(target)
}
