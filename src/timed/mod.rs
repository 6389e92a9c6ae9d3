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

use std::path::{Path, PathBuf};

pub use flowproof_formats::uppaal::{Model, StoredQuery};
use flowproof_formats::{ReadError, cdl, tck, uppaal};
use flowproof_model::{Diagnostic, Timing};
pub use flowproof_timed::{
    Answer, Ending, Extremum, Obstacle, Options, Time, Trace, TraceKind, Verdict, model,
};

pub use self::question::Question;
pub use self::verification::{Outcome, Verification};
use crate::{Error, Format, Library, PolicySource, Process, Source, Target, time};

/// The network in `source`. A format only has to supply one: see [`Model::new`].
fn read(source: &Source, timing: &Timing) -> Result<Model, ReadError> {
    match source.format() {
        Format::Tck => tck::read(source),
        Format::Cdl => cdl::automata(source, timing),
        _ => uppaal::read(source),
    }
}

/// A network of timed automata, ready for queries.
#[derive(Clone, Debug)]
pub struct Automata {
    name: String,
    /// The file's text, for errors to quote.
    text: String,
    format: Option<Format>,
    model: Model,
}

impl Automata {
    /// Reads the model at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(&crate::open(path)?)
    }

    /// Reads the model in `source`.
    pub fn read(source: &Source) -> Result<Self, Error> {
        if source.format().is_process() && source.format() != Format::Cdl {
            return Ok(Self::translated(&Process::new(
                source,
                &Library::default(),
                &PolicySource::default(),
                &[],
            )?));
        }
        Self::timed(source, &Timing::default())
    }

    /// The automata of `process`, which was read from `source`, with the durations in its policy.
    pub fn of_process(source: &Source, process: &Process) -> Result<Self, Error> {
        match source.format() {
            Format::Cdl => Self::timed(source, &process.policy().timing),
            _ => Ok(Self::translated(process)),
        }
    }

    /// An automaton for each step of `process`. A choreography has a better translation, by its roles.
    pub(crate) fn translated(process: &Process) -> Self {
        let translation = time::automata(process.workflow(), process.policy(), uppaal::identifier);
        let mut model = Model::new(translation.network);
        model
            .queries
            .extend(translation.queries.into_iter().map(|(query, comment)| StoredQuery::new(query, comment)));
        model.warnings.extend(translation.assumptions.into_iter().map(Diagnostic::new));
        Self::new(process.name(), model)
    }

    fn timed(source: &Source, timing: &Timing) -> Result<Self, Error> {
        let model = read(source, timing).map_err(|error| Error::in_source(source, error))?;
        Ok(Self {
            text: source.text().to_owned(),
            format: Some(source.format()),
            ..Self::new(source.name(), model)
        })
    }

    /// A model that was built in memory. Reports call it `name`.
    pub fn new(name: &str, model: Model) -> Self {
        Self { name: name.to_owned(), text: String::new(), format: None, model }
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
    pub fn convert(&mut self, target: Target) -> Result<String, Error> {
        let written = match (target, self.format) {
            (Target::Uppaal, Some(format @ (Format::Uppaal | Format::Xta))) => {
                uppaal::rewrite(&self.text, format, &self.model.queries)
            }
            (Target::Uppaal, _) => uppaal::write(&mut self.model),
            (Target::Tck, _) => {
                let name = Path::new(&self.name).file_stem().unwrap_or_default();
                tck::write(&self.model.network, &name.to_string_lossy())
            }
            (Target::Svg, _) => uppaal::picture(&self.model.network),
            (Target::Dot, _) => uppaal::draw(&self.model.network),
            _ => Err(Diagnostic::new(
                "timed automata can be written as .xml, .tck, .dot or .svg, not as a Petri net",
            )),
        };
        written.map_err(|diagnostic| Error::in_text(&self.name, "", diagnostic))
    }
}

/// Where the queries of the model at `model` are looked for if it holds none: `NAME.q` beside `NAME.xta`.
pub fn queries_beside(model: &Path) -> PathBuf {
    model.with_extension("q")
}

/// `automata` in another format. UPPAAL's XML also gets the queries beside a file that holds none.
pub fn convert(mut automata: Automata, target: Target) -> Result<String, Error> {
    let beside = queries_beside(Path::new(automata.name()));
    if target == Target::Uppaal && automata.model.queries.is_empty() && beside.is_file() {
        automata.model.queries = question::read_queries(&beside)?.1;
    }
    automata.convert(target)
}
