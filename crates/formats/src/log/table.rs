//! CSV and its relatives: a header, and then a row for each event.

use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};
use flowproof_model::Diagnostic;
use flowproof_model::log::AttributeId;
use flowproof_model::name::is_blank;
use flowproof_model::words::quoted;

use super::builder::{Builder, NO_EVENT, is_missing};
use super::columns::{self, Meaning};
use super::field::Field;
use super::stream::{MAX_RECORD_BYTES, Stream};
use super::{Options, at_line};
use crate::ReadError;

const DELIMITERS: [u8; 4] = *b",;\t|";

/// The header is looked for in this many lines, since titles and notes may stand above it.
const MAX_HEADER_LINE: usize = 30;

/// A line that names both a case and an activity is at least this much like a header.
const CLEAR_HEADER: usize = 4;

/// A row that is put after the file's own. A quote that is never closed swallows it.
const LAST_ROW: &str = "\u{FFFF}";

/// The delimiter and the header that fit the beginning of a table best.
struct Layout {
    delimiter: u8,
    /// How many lines and bytes stand above the header.
    lines: usize,
    offset: usize,
    likeness: usize,
}

impl Layout {
    fn of(text: &str, options: &Options) -> Self {
        let delimiters = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
        let (mut best, mut best_key) = (Self { delimiter: b',', lines: 0, offset: 0, likeness: 0 }, (0, 0));
        let mut offset = 0;
        for (lines, line) in text.split_inclusive('\n').take(MAX_HEADER_LINE).enumerate() {
            for &delimiter in delimiters {
                let cells = line.split('\r').next().unwrap_or(line).split(char::from(delimiter)).map(cell);
                let likeness = columns::likeness(cells.clone(), options);
                let key = (likeness, cells.filter(|cell| !cell.is_empty()).count());
                if key > best_key {
                    (best, best_key) = (Self { delimiter, lines, offset, likeness }, key);
                }
            }
            // Events below a header may happen to hold such words as "Task".
            if best.likeness >= CLEAR_HEADER {
                break;
            }
            offset += line.len();
        }
        best
    }
}

/// Whether `text` begins like a log.
pub(super) fn has_header(text: &str, options: &Options) -> bool {
    Layout::of(text, options).likeness >= CLEAR_HEADER
}

/// `text` without the spaces around it, and without quotes that a space has hidden from the parser.
#[inline]
fn cell(text: &str) -> &str {
    let text = text.trim_matches(is_blank);
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).map_or(text, str::trim)
}

/// The text of a table with line feeds for line ends, followed by [`LAST_ROW`].
struct Source<'r> {
    stream: Stream<'r>,
    used: usize,
    /// How much has been read since the last row ended.
    row_bytes: usize,
    has_ended: bool,
    ends_in_line_break: bool,
    failure: Option<Diagnostic>,
}

impl Source<'_> {
    fn advance(&mut self) -> Result<(), Diagnostic> {
        if !self.stream.text.is_empty() {
            self.ends_in_line_break = self.stream.text.ends_with(['\r', '\n']);
        }
        self.has_ended = !self.stream.advance(std::mem::take(&mut self.used))?;
        let text = &mut self.stream.text;
        if self.has_ended {
            text.extend(["\n", LAST_ROW, "\n"]);
        } else if text.contains('\r') {
            // A return at the end may be followed by a line feed, and counts as a line end in any case.
            let (most, last) = text.split_at(text.len() - usize::from(text.ends_with('\r')));
            *text = most.replace("\r\n", "\n").replace('\r', "\n") + last;
        }
        Ok(())
    }
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.used == self.stream.text.len() && !self.has_ended {
            if let Err(failure) = self.advance() {
                self.failure = Some(failure);
                return Err(io::ErrorKind::InvalidData.into());
            }
        }
        let length = (&self.stream.text.as_bytes()[self.used..]).read(buffer)?;
        (self.used, self.row_bytes) = (self.used + length, self.row_bytes + length);
        if self.row_bytes > MAX_RECORD_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(length) }
    }
}

struct Rows<'r> {
    reader: csv::Reader<Source<'r>>,
    lines_above: usize,
}

impl Rows<'_> {
    /// Reads the next row that is not empty, and returns its line.
    fn next(&mut self, row: &mut StringRecord) -> Result<Option<u32>, Diagnostic> {
        loop {
            let before = (self.reader.position().line() as usize + self.lines_above) as u32;
            let Ok(is_row) = self.reader.read_record(row) else {
                let long = || at_line(before, "this row is too long").with_help("is a quote never closed?");
                return Err(self.reader.get_mut().failure.take().unwrap_or_else(long));
            };
            self.reader.get_mut().row_bytes = 0;
            if !is_row || row.as_slice() == LAST_ROW {
                return Ok(None);
            }
            // The reader's position before a row is that of the empty lines above it, so count from the end.
            let after = (self.reader.position().line() as usize + self.lines_above) as u32;
            let inside = if after > before + 1 { row.as_slice().matches('\n').count() as u32 } else { 0 };
            if row.as_slice().strip_suffix('\n').is_some_and(|text| text.ends_with(LAST_ROW)) {
                return Err(at_line(after - inside, "the file ends too early: a quote is never closed"));
            }
            if !row.as_slice().chars().all(is_blank) {
                return Ok(Some((after - inside - 1).max(before)));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Field(Field),
    /// A date whose time of day is in this other column.
    Date(usize),
    Data(AttributeId),
    Nothing,
}

pub(super) fn read(
    stream: Stream<'_>,
    options: &Options,
    builder: &mut Builder<'_>,
) -> Result<(), ReadError> {
    let mut source =
        Source { stream, used: 0, row_bytes: 0, has_ended: false, ends_in_line_break: false, failure: None };
    source.advance()?;
    if !source.stream.text.contains('\n') && !source.has_ended {
        source.advance()?;
    }
    if source.stream.text.lines().next().is_some_and(|line| line.contains('\0')) {
        let advice = "logs are read from XES, MXML and CSV; UTF-16 needs --encoding utf-16";
        return Err(at_line(1, "this is binary data, not text").with_help(advice).into());
    }
    let layout = Layout::of(&source.stream.text, options);
    source.used = layout.offset;
    let mut reader = ReaderBuilder::new();
    reader.delimiter(layout.delimiter).has_headers(false).flexible(true).buffer_capacity(64 << 10);
    let mut rows = Rows { reader: reader.from_reader(source), lines_above: layout.lines };
    let (mut header, mut row) = (StringRecord::new(), StringRecord::new());
    let header_line = rows.next(&mut header)?.unwrap_or(1);
    let mut next = rows.next(&mut row)?;
    builder.begin_event(header_line);
    let names: Vec<&str> = header.iter().map(cell).collect();
    let columns = plan(&names, &row, options, builder)
        .map_err(|error| Diagnostic { position: at_line(header_line, "").position, ..error })?;
    if layout.lines > 0 {
        builder
            .assumptions
            .push(format!("The header is in line {header_line}; what is above it is no event."));
    }
    let needed = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut ending = Ending::default();
    while let Some(line) = next {
        // Files that were joined repeat their header.
        if row != header {
            let locate = |error: Diagnostic| Diagnostic { position: at_line(line, "").position, ..error };
            check_width(&row, needed, names.len()).map_err(locate)?;
            builder.begin_event(line);
            event(&row, &columns, builder).map_err(locate)?;
            builder.end_event()?;
            ending.see(line, row.get(needed - 1).map_or(0, str::len));
        }
        next = rows.next(&mut row)?;
    }
    let ends_in_time = matches!(columns[needed - 1], Column::Field(Field::Time | Field::Start));
    if ends_in_time && ending.is_short && !rows.reader.get_ref().ends_in_line_break {
        let error = at_line(ending.line, "the file seems to end in the middle of this timestamp");
        return Err(error.with_help("if the row is complete, end it with a line break").into());
    }
    Ok(())
}

/// Watches the last column: a timestamp that is cut short can look like a whole one.
#[derive(Default)]
struct Ending {
    line: u32,
    shortest: Option<usize>,
    /// Whether the latest row's last cell is shorter than all above it, by more than a day or hour of one digit.
    is_short: bool,
}

impl Ending {
    fn see(&mut self, line: u32, length: usize) {
        self.is_short = self.shortest.is_some_and(|shortest| length + 2 < shortest);
        (self.line, self.shortest) = (line, Some(self.shortest.map_or(length, |it| it.min(length))));
    }
}

fn plan(
    names: &[&str],
    sample: &StringRecord,
    options: &Options,
    builder: &mut Builder<'_>,
) -> Result<Vec<Column>, Diagnostic> {
    let meanings = columns::of_table(names, &sample.iter().map(cell).collect::<Vec<_>>(), options)?;
    let clock =
        meanings.iter().position(|&meaning| meaning == Meaning::Field { field: Field::Time, rank: 1 });
    let mut taken = Vec::new();
    let column = |(at, meaning): (usize, &Meaning)| {
        Ok(match *meaning {
            Meaning::Field { field, .. } => {
                taken.push(format!("{} the {}", quoted(names[at]), field.word()));
                match clock.filter(|_| field == Field::Time) {
                    Some(clock) if clock == at => Column::Nothing,
                    Some(clock) => Column::Date(clock),
                    None => Column::Field(field),
                }
            }
            Meaning::Data => Column::Data(builder.attribute(names[at])?),
            Meaning::Nothing => Column::Nothing,
        })
    };
    let columns = meanings.iter().enumerate().map(column).collect();
    builder.assumptions.push(format!("Columns: {}.", taken.join(", ").replacen("\" the", "\" holds the", 1)));
    columns
}

fn check_width(row: &StringRecord, needed: usize, most: usize) -> Result<(), Diagnostic> {
    if row.len() >= needed && (row.len() <= most || row.iter().skip(most).all(|extra| cell(extra).is_empty()))
    {
        return Ok(());
    }
    let cells = if row.len() == 1 { "cell" } else { "cells" };
    let help = match row.len() < needed {
        true if row[0].starts_with("```") => "remove the Markdown fence around the table",
        true => "is the file cut off? Otherwise complete or remove the row",
        false => "put a value that holds the delimiter in double quotes",
    };
    Err(Diagnostic::new(format!("this row has {} {cells}, and the header has {needed}", row.len()))
        .with_help(help))
}

fn event(row: &StringRecord, columns: &[Column], builder: &mut Builder<'_>) -> Result<(), Diagnostic> {
    for (value, &column) in row.iter().zip(columns) {
        match column {
            Column::Field(Field::Case) if is_missing(cell(value)) => {
                return Err(Diagnostic::new("this event has no case").with_help(NO_EVENT));
            }
            Column::Field(field) => builder.field(field, 0, cell(value))?,
            Column::Date(clock) => {
                let both = format!("{} {}", cell(value), row.get(clock).map_or("", cell));
                builder.field(Field::Time, 0, both.trim())?;
            }
            Column::Data(attribute) => builder.data(attribute, cell(value)),
            Column::Nothing => {}
        }
    }
    Ok(())
}
