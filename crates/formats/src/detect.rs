//! Tells an input's format from its content, else from its extension.

use std::path::Path;

use flowproof_model::{Diagnostic, Position};

use crate::{Format, Locator, ReadError, bpel, text, xml};

const READS: &str =
    "flowproof reads PNML, LoLA, BPMN 2.0, WS-BPEL, WS-CDL, UPPAAL (.xml, .xta) and TChecker files";
const START: Position = Position { line: 1, column: 1 };

/// Refuses archives, which can be told without decoding them.
pub(crate) fn refuse_by_signature(bytes: &[u8]) -> Result<(), Diagnostic> {
    if bytes.starts_with(b"\x1F\x8B") || bytes.starts_with(b"PK\x03\x04") {
        return Err(Diagnostic::at(START, "this is a compressed archive").with_help("unpack it first"));
    }
    Ok(())
}

/// The format of `text`, which comes from the file called `name`.
pub(crate) fn format(name: &str, text: &str) -> Result<Format, ReadError> {
    if let Some(at) = memchr::memchr(0, text.as_bytes()) {
        return Err(Locator::new(text).error(at, "this is binary data, not text").with_help(READS).into());
    }
    let content = text.trim_ascii_start();
    if content.is_empty() {
        return Err(Diagnostic::at(START, "the file is empty").into());
    }
    if content.starts_with('<') {
        return by_root(text);
    }
    if content.starts_with("version https://git-lfs") {
        let message = "this is a Git LFS pointer, not the file that it stands for";
        return Err(Diagnostic::at(START, message).with_help("run `git lfs pull`").into());
    }
    by_first_words(content).or_else(|| by_extension(name)).unwrap_or_else(|| {
        let start = text.len() - content.len();
        Err(Locator::new(text).error(start, "the format is not recognised").with_help(READS).into())
    })
}

/// Whether the XML file with this content is, or may be, a process model. A folder holds other XML too, such as
/// WSDL or build files, and only what is known to be such is passed over.
pub fn may_be_process(bytes: Vec<u8>) -> bool {
    const UNSUPPORTED: [&str; 5] = ["Package", "specificationSet", "workspaceElements", "epml", "Snoopy"];
    let Ok(text) = text::decode(bytes) else { return true };
    match xml::root_name(&text) {
        Ok((_, root)) => UNSUPPORTED.contains(&root) || by_root(&text).is_ok_and(Format::is_process),
        Err(_) => true,
    }
}

fn unsupported(what: &str) -> ReadError {
    let message = format!("this is {what}, which is not supported");
    ReadError::Unsupported(Diagnostic::new(message).with_help(READS))
}

fn by_root(text: &str) -> Result<Format, ReadError> {
    let (namespace, root) = xml::root_name(text)?;
    let namespace = namespace.to_ascii_lowercase();
    let what = match root {
        "pnml" => return Ok(Format::Pnml),
        "nta" => return Ok(Format::Uppaal),
        "definitions" | "description" if namespace.contains("/wsdl") => "a WSDL service description",
        "definitions" if namespace.contains("/dmn") => "a DMN decision model",
        "definitions" if namespace.contains("/cmmn") => "a CMMN case model",
        "definitions" => return Ok(Format::Bpmn),
        _ if bpel::is_root(&namespace, root) => return Ok(Format::Bpel),
        "process" => "a process in a language other than WS-BPEL",
        "package" if crate::cdl::is_cdl(&namespace) || text.contains("choreography") => {
            return Ok(Format::Cdl);
        }
        "Package" | "XMI" if text.contains("org.pi4soa") => return Err(crate::cdl::refuse_pi4soa(text)),
        "Package" => "an XPDL package",
        "log" | "WorkflowLog" => {
            return Err(Diagnostic::at(START, "this is an event log, and a model is wanted here").into());
        }
        "labeling" | "analysisContext" | "analysiscontext" | "processContext" => "a side file of an IF-net",
        "specificationSet" => "a YAWL specification",
        "workspaceElements" => "a coloured net from CPN Tools",
        "epml" => "an event-driven process chain in EPML",
        "Snoopy" => "a net in Snoopy's own format",
        "document" => "a net in PNEditor's or Petriflow's own format",
        _ => {
            let document = xml::Document::parse(text)?;
            let message = format!("the root element <{root}> belongs to no known format");
            return Err(document.root().error(message).with_help(READS).into());
        }
    };
    // A broken file is an error, whatever it would have been.
    xml::Document::parse(text)?;
    Err(unsupported(what))
}

fn by_first_words(text: &str) -> Option<Result<Format, ReadError>> {
    let text = skip_comments(text);
    let length = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    let (word, rest) = text.split_at(length);
    Some(match word {
        // Open nets begin alike; the LoLA reader names them when it meets their interface.
        "PLACE" | "SORT" | "FUNCTION" | "CONSTANT" => Ok(Format::Lola),
        "INTERFACE" | "PORT" => Err(unsupported("an open net in the oWFN format")),
        "system" if rest.trim_ascii_start().starts_with(':') => Ok(Format::Tck),
        "clock" | "chan" | "urgent" | "broadcast" | "const" | "int" | "bool" | "typedef" | "meta"
        | "void" | "struct" | "process" => Ok(Format::Xta),
        "digraph" => Err(unsupported("a Graphviz drawing")),
        _ => return None,
    })
}

/// `text` after the comments of any text format.
fn skip_comments(mut text: &str) -> &str {
    const COMMENTS: [(&str, &str); 4] = [("{", "}"), ("/*", "*/"), ("//", "\n"), ("#", "\n")];
    while let Some((open, close)) = COMMENTS.iter().find(|(open, _)| text.starts_with(open)) {
        text = text[open.len()..].split_once(close).map_or("", |(_, rest)| rest.trim_ascii_start());
    }
    text
}

fn by_extension(name: &str) -> Option<Result<Format, ReadError>> {
    Some(match Path::new(name).extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "pnml" => Ok(Format::Pnml),
        "lola" | "llnet" => Ok(Format::Lola),
        "bpmn" | "bpmn2" => Ok(Format::Bpmn),
        "bpel" => Ok(Format::Bpel),
        "cdl" => Ok(Format::Cdl),
        "xta" | "ta" => Ok(Format::Xta),
        "tck" => Ok(Format::Tck),
        "owfn" => Err(unsupported("an open net in the oWFN format")),
        "net" | "ndr" => Err(unsupported("a net in TINA's own format")),
        "tpn" => Err(unsupported("a net in Woflan's format")),
        "apt" => Err(unsupported("a net in APT's format")),
        _ => return None,
    })
}
