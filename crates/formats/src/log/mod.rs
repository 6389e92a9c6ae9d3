//! Event logs in XES, MXML and CSV, plain or gzipped. They are streamed, so only memory limits their size.
//!
//! Bytes become text in `stream`. `xes`, `mxml` and `table` hand the fields of each event to a `builder`, and
//! `cases` joins the events into steps.

mod builder;
mod cases;
mod columns;
mod dictionary;
mod field;
mod markup;
mod meter;
mod mxml;
mod stream;
mod table;
mod time;
mod xes;

use std::io::{Cursor, Read};

use flate2::read::MultiGzDecoder;
use flowproof_budget::{Budget, Exhausted};
use flowproof_model::log::EventLog;
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Position};
use quick_xml::events::Event;

use crate::{ReadError, text};
use builder::Builder;
pub use field::Field;
use stream::Stream;
pub use time::DateOrder;

/// How much of a file's beginning tells what it is.
pub const HEAD_BYTES: usize = 64 << 10;

const GZIP: &[u8] = b"\x1F\x8B";

/// What the user says about a log. Everything else comes from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The column, or the attribute's key, that holds a field. The name `none` says that there is none.
    pub columns: Vec<(Field, String)>,
    /// What separates the cells of a table.
    pub delimiter: Option<u8>,
    /// The encoding of a table that has no byte order mark, if it is not UTF-8.
    pub encoding: Option<String>,
    /// The order of day, month and year.
    pub date_order: Option<DateOrder>,
    /// A pattern for `strptime`, or `seconds`, `milliseconds`, `minutes`, `hours`, `days` or `excel`.
    pub time_format: Option<String>,
}

/// Whether the file called `name`, which begins with `head`, is an event log and not a model.
pub fn is_log(name: &str, head: &[u8], options: &Options) -> bool {
    let mut unpacked = Vec::new();
    let head = if head.starts_with(GZIP) {
        // The head ends in the middle of the stream, which is an error to the decoder.
        let _ = MultiGzDecoder::new(head).take(HEAD_BYTES as u64).read_to_end(&mut unpacked);
        &unpacked
    } else {
        head
    };
    let name = name.to_ascii_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    let (text, ..) = encoding_rs::UTF_8.decode(head);
    if text.trim_ascii_start().starts_with('<') {
        return root_name(&text).is_some_and(|root| root == xes::ROOT || root == mxml::ROOT);
    }
    let has = |extensions: &[&str]| extensions.iter().any(|extension| name.ends_with(extension));
    has(&[".csv", ".tsv", ".xes", ".mxml"])
        || !has(&[".lola", ".tck", ".xta"]) && table::has_header(&text, options)
}

/// Reads a log in any format.
pub fn read(source: &mut dyn Read, options: &Options, budget: &Budget) -> Result<EventLog, ReadError> {
    parse(source, options, budget).map_err(|error| match (error, budget.poll(0, 0)) {
        // To the parsers, a source whose time is up is one that cannot be read.
        (ReadError::Invalid(Diagnostic { position: Some(at), message, .. }), Err(limit))
            if message.ends_with(&limit.to_string()) =>
        {
            stopped(at.line, limit)
        }
        (error, _) => error,
    })
}

fn stopped(line: u32, limit: Exhausted) -> ReadError {
    ReadError::Unsupported(Diagnostic::new(format!("the log was read up to line {line}: {limit}")))
}

fn parse(source: &mut dyn Read, options: &Options, budget: &Budget) -> Result<EventLog, ReadError> {
    let (head, source) = peek(Box::new(source))?;
    let (head, source) =
        if head.starts_with(GZIP) { peek(Box::new(meter::unpacked(source)))? } else { (head, source) };
    let source = Box::new(meter::timed(source, budget));
    let (text, ..) = encoding_rs::UTF_8.decode(&head);
    let mut builder = Builder::new(options, budget);
    if let Some(refusal) = refusal(&head, &text) {
        return Err(refusal.into());
    }
    if !text.trim_ascii_start().starts_with('<') {
        let marked = encoding_rs::Encoding::for_bom(&head);
        let (encoding, mark) = marked.map_or_else(|| named_encoding(options).map(|it| (it, 0)), Ok)?;
        let advice = "save the file as UTF-8, or name its encoding, as in --encoding windows-1252";
        table::read(Stream::new(source, encoding, mark, advice), options, &mut builder)?;
        return builder.finish();
    }
    let (encoding, mark) = text::encoding(&head)?;
    let stream = Stream::new(source, encoding, mark, "save the file as UTF-8, or declare its encoding");
    match root_name(&text) {
        Some(mxml::ROOT) => markup::read(stream, &mut mxml::Reader::new(options, &mut builder))?,
        _ => markup::read(stream, &mut xes::Reader::new(options, &mut builder))?,
    }
    builder.finish()
}

/// Why a file that begins with `head` is no log.
fn refusal(head: &[u8], text: &str) -> Option<Diagnostic> {
    let (message, help) = if text.trim_ascii().is_empty() {
        return Some(at_line(1, "the file is empty"));
    } else if head.starts_with(b"PK\x03\x04") {
        ("this is a ZIP archive or a spreadsheet", "unpack it, or save the sheet as CSV")
    } else if text.starts_with("version https://git-lfs") {
        ("this is a Git LFS pointer, not the file that it stands for", "run `git lfs pull`")
    } else {
        return None;
    };
    Some(at_line(1, message).with_help(help))
}

fn named_encoding(options: &Options) -> Result<&'static encoding_rs::Encoding, Diagnostic> {
    let label = options.encoding.as_deref().unwrap_or("utf-8");
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Diagnostic::new(format!("the encoding {} is not known", quoted(label)))
            .with_help("--encoding takes names such as utf-8, latin1, windows-1252 and utf-16")
    })
}

/// The beginning of `source`, and a reader of all of it.
fn peek<'r>(mut source: Box<dyn Read + 'r>) -> Result<(Vec<u8>, Box<dyn Read + 'r>), Diagnostic> {
    let mut head = Vec::with_capacity(HEAD_BYTES);
    if let Err(error) = source.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head) {
        let line = 1 + memchr::memchr_iter(b'\n', &head).count() as u32;
        return Err(at_line(line, stream::unreadable(&error)));
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(source))))
}

/// The name of the first element in `text`, without its prefix.
fn root_name(text: &str) -> Option<&str> {
    let text = text.trim_ascii_start();
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        let start = reader.buffer_position() as usize;
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                return text.get(start + 1..start + 1 + tag.name().0.len()).map(markup::local);
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn at_line(line: u32, message: impl Into<String>) -> Diagnostic {
    Diagnostic::at(Position { line, column: 1 }, message)
}
