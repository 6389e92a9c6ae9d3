//! The same model in another format.

use std::path::Path;

use flowproof_formats::{Format, automata, dot, lola, pnml, svg, tck, uppaal};
use flowproof_model::Diagnostic;

use crate::timed::{Automata, queries_beside, read_queries};
use crate::{Error, Process};

/// The formats that `convert` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// PNML.
    Pnml,
    /// LoLA's text format, with Anica's labels.
    Lola,
    /// A drawing for Graphviz.
    Dot,
    /// A picture.
    Svg,
    /// UPPAAL's XML.
    Uppaal,
    /// TChecker's text format.
    Tck,
}

impl Target {
    /// Each format with the file extension that asks for it.
    pub const EXTENSIONS: [(&'static str, Self); 6] = [
        ("pnml", Self::Pnml),
        ("lola", Self::Lola),
        ("dot", Self::Dot),
        ("svg", Self::Svg),
        ("xml", Self::Uppaal),
        ("tck", Self::Tck),
    ];
}

impl Process {
    /// The same model in another format.
    pub fn convert(&self, target: Target) -> Result<String, Error> {
        let (workflow, policy) = (self.workflow(), self.policy());
        let written = match target {
            Target::Pnml => pnml::write(workflow, policy),
            Target::Lola => lola::write(workflow, policy),
            Target::Dot => Ok(dot::write(workflow, policy)),
            Target::Svg => svg::write(workflow, Some(policy)),
            Target::Uppaal | Target::Tck => return Automata::of_process(self)?.convert(target),
        };
        written.map_err(|diagnostic| Error::in_text(self.name(), "", diagnostic))
    }
}

impl Automata {
    /// The same network in another format. UPPAAL's XML also gets the queries beside a file that holds none.
    pub fn convert(&self, target: Target) -> Result<String, Error> {
        let (name, network) = (Path::new(self.name()), &self.model.network);
        let written = match target {
            Target::Uppaal => {
                let (mut model, beside) = (self.model.clone(), queries_beside(name));
                if self.file.is_some() && model.queries.is_empty() && beside.is_file() {
                    model.queries = read_queries(&beside)?.1;
                }
                match self.file.as_ref().filter(|file| matches!(file.format(), Format::Uppaal | Format::Xta))
                {
                    Some(file) => uppaal::rewrite(file.text(), file.format(), &model.queries),
                    None => uppaal::write(&mut model),
                }
            }
            Target::Tck => tck::write(network, &name.file_stem().unwrap_or_default().to_string_lossy()),
            Target::Svg => automata::svg(network),
            Target::Dot => automata::dot(network),
            Target::Pnml | Target::Lola => Err(Diagnostic::new(
                "timed automata can be written as .xml, .tck, .dot or .svg, not as a Petri net",
            )),
        };
        written.map_err(|diagnostic| Error::in_text(self.name(), "", diagnostic))
    }
}
