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

mod inexact;
mod question;
mod verification;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flowproof_analysis::time;
pub use flowproof_formats::automata::{Model, StoredQuery};
use flowproof_formats::{self as formats, ReadError, automata, cdl, tck, uppaal};
use flowproof_model::{Diagnostic, Timing};
pub use flowproof_timed::{
    Answer, Ending, Extremum, Obstacle, Options, Time, Trace, TraceKind, Verdict, model,
};

pub use self::question::Question;
pub(crate) use self::question::read_queries;
pub use self::verification::{Outcome, Verification};
use crate::{Error, Format, Library, PolicySource, Process, Source};

/// A network of timed automata, ready for queries.
#[derive(Clone, Debug)]
pub struct Automata {
    name: String,
    /// The file that the network was read from.
    pub(crate) file: Option<Arc<formats::Source>>,
    pub(crate) model: Model,
    inexact: Option<inexact::Inexact>,
}

impl Automata {
    /// Reads the model at `path`. A process gets the durations of the policy beside it, if there is one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let source = crate::open(&path)?;
        if !source.is_process() {
            return Self::read(&source);
        }
        let policy = PolicySource::beside(path.as_ref())?;
        Self::of_process(&Process::new(&source, &Library::default(), &policy, &[])?)
    }

    /// Reads the model in `source`, without a policy.
    pub fn read(source: &Source) -> Result<Self, Error> {
        let Some(file) = source.file() else { return Self::of_process(&Self::without_policy(source)?) };
        match file.format() {
            Format::Tck => Self::of_file(file, tck::read(file)),
            Format::Uppaal | Format::Xta => Self::of_file(file, uppaal::read(file)),
            Format::Cdl => Self::of_file(file, cdl::automata(file, &Timing::default())),
            _ => Self::of_process(&Self::without_policy(source)?),
        }
    }

    fn without_policy(source: &Source) -> Result<Process, Error> {
        Process::new(source, &Library::default(), &PolicySource::default(), &[])
    }

    /// The automata of `process`, with the durations in its policy: one for each role of a choreography, and else
    /// one for each step.
    pub fn of_process(process: &Process) -> Result<Self, Error> {
        if let Some(file) = process.file_in(Format::Cdl) {
            return Self::of_file(file, cdl::automata(file, &process.policy().timing));
        }
        let translation = time::automata(process.workflow(), process.policy(), automata::identifier)
            .map_err(|limit| Error::in_text(process.name(), "", ReadError::Unsupported(limit)))?;
        let mut model = Model::new(translation.network);
        model
            .queries
            .extend(translation.queries.into_iter().map(|(query, comment)| StoredQuery::new(query, comment)));
        model.warnings.extend(translation.assumptions.into_iter().map(Diagnostic::new));
        let inexact = translation.inexact.map(|(past, reason)| inexact::Inexact { past, reason });
        Ok(Self { inexact, ..Self::new(process.name(), model) })
    }

    fn of_file(file: &Arc<formats::Source>, model: Result<Model, ReadError>) -> Result<Self, Error> {
        let model = model.map_err(|error| Error::in_source(file, error))?;
        Ok(Self { file: Some(file.clone()), ..Self::new(file.name(), model) })
    }

    /// A model that was built in memory. Reports call it `name`.
    pub fn new(name: &str, model: Model) -> Self {
        Self { name: name.to_owned(), file: None, model, inexact: None }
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
}

/// Where the queries of the model at `model` are looked for if it holds none: `NAME.q` beside `NAME.xta`.
pub fn queries_beside(model: &Path) -> PathBuf {
    model.with_extension("q")
}
