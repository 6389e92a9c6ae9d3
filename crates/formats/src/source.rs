//! An input's text and its format.

use flowproof_model::Diagnostic;

use crate::{ReadError, detect, text, xml};

/// The largest input that is read.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// The formats that flowproof reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A Petri net in PNML.
    Pnml,
    /// A Petri net in LoLA's text format.
    Lola,
    /// BPMN 2.0.
    Bpmn,
    /// WS-BPEL 1.1 or 2.0.
    Bpel,
    /// A choreography in WS-CDL.
    Cdl,
    /// Timed automata in UPPAAL's XML.
    Uppaal,
    /// Timed automata in UPPAAL's text format.
    Xta,
    /// Timed automata in TChecker's format.
    Tck,
}

impl Format {
    /// The extensions that only files of process models have.
    pub const PROCESS_EXTENSIONS: [&str; 6] = ["pnml", "lola", "bpmn", "bpmn2", "bpel", "cdl"];

    /// Whether it describes a process, and not a network of timed automata.
    pub fn is_process(self) -> bool {
        !matches!(self, Self::Uppaal | Self::Xta | Self::Tck)
    }
}

/// A decoded input whose format is known.
#[derive(Debug)]
pub struct Source {
    name: String,
    format: Format,
    text: String,
}

impl Source {
    /// Decodes `bytes` and finds their format: from the content, else from the extension of `name`.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Self, ReadError> {
        if bytes.len() > MAX_INPUT_BYTES {
            let limit = MAX_INPUT_BYTES >> 20;
            return Err(Diagnostic::new(format!("the file is larger than the limit of {limit} MiB")).into());
        }
        detect::refuse_by_signature(&bytes)?;
        let text = text::decode(bytes)?;
        Ok(Self { name: name.to_owned(), format: detect::format(name, &text)?, text })
    }

    /// The file's name as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses it as XML.
    pub fn xml(&self) -> Result<xml::Document<'_>, Diagnostic> {
        xml::Document::parse(&self.text)
    }
}
