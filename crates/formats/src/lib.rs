//! Readers and writers: a folder per format, over what they share in `xml`, `scope` and `automata`.
//!
//! ```
//! use flowproof_formats::{Format, Source, read_workflow};
//!
//! let text = "PLACE open, done; MARKING open; TRANSITION work CONSUME open; PRODUCE done;";
//! let source = Source::new("job", text.into())?;
//! assert_eq!(source.format(), Format::Lola);
//! let workflow = read_workflow(&source, &Default::default())?;
//! assert_eq!((workflow.places.len(), workflow.tasks.len()), (2, 1));
//! # Ok::<(), flowproof_formats::ReadError>(())
//! ```

pub mod automata;
pub mod bpel;
pub mod bpmn;
pub mod cdl;
mod detect;
pub mod dot;
pub mod log;
pub mod lola;
mod names;
mod plain;
pub mod pnml;
pub mod policy;
mod scope;
mod source;
pub mod svg;
pub mod tck;
mod text;
pub mod uppaal;
pub mod xml;

use flowproof_model::{Diagnostic, Workflow};

pub use detect::may_be_process;
pub use source::{Format, MAX_INPUT_BYTES, Source};
pub use text::Locator;

/// Why an input gave no model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadError {
    /// The input is broken.
    Invalid(Diagnostic),
    /// The input is fine but uses the named construct, which flowproof does not analyse.
    Unsupported(Diagnostic),
}

impl From<Diagnostic> for ReadError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Invalid(diagnostic)
    }
}

/// Reads a process in any format. `library` holds the processes that it may call.
pub fn read_workflow(source: &Source, library: &bpmn::Library<'_>) -> Result<Workflow, ReadError> {
    match source.format() {
        Format::Pnml => pnml::read(source),
        Format::Lola => lola::read(source),
        Format::Bpmn => bpmn::read(source, library),
        Format::Bpel => bpel::read(source),
        Format::Cdl => cdl::read(source),
        Format::Uppaal | Format::Xta | Format::Tck => Err(ReadError::Invalid(
            Diagnostic::new("this is a network of timed automata, not a process")
                .with_help("`flowproof verify` answers queries about it"),
        )),
    }
}
