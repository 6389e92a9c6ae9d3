//! A window of decoded text that slides over a file, and knows its line numbers.

use std::io::{self, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding};
use flowproof_model::{Diagnostic, Position};

/// Small enough to stay in the processor's cache.
const CHUNK_BYTES: usize = 128 << 10;

/// The longest tag, comment or row.
pub(super) const MAX_RECORD_BYTES: usize = 16 << 20;

pub(super) struct Stream<'r> {
    source: Box<dyn Read + 'r>,
    decoder: Decoder,
    /// How much of the byte order mark is still to be dropped.
    mark: usize,
    /// What to do about bytes that are not in the encoding.
    advice: &'static str,
    bytes: Vec<u8>,
    has_ended: bool,
    /// What stops the reading at the end of `text`.
    failure: Option<Diagnostic>,
    pub text: String,
    pub lines: Lines,
}

/// Counts the lines of a window, which is visited from front to back.
pub(super) struct Lines {
    /// The line at the offset `counted`.
    line: u32,
    counted: usize,
    /// How many characters of the window's first line lie before it.
    indent: u32,
}

impl Lines {
    /// The line at `offset` in `text`. Offsets must not decrease.
    #[inline]
    pub fn line(&mut self, text: &str, offset: usize) -> u32 {
        let breaks = memchr::memchr_iter(b'\n', &text.as_bytes()[self.counted..offset]).count();
        (self.line, self.counted) = (self.line.saturating_add(breaks as u32), offset);
        self.line
    }

    /// The same with the column.
    pub fn position(&mut self, text: &str, offset: usize) -> Position {
        let (indent, start) = text[..offset].rfind('\n').map_or((self.indent, 0), |at| (0, at + 1));
        let column = indent.saturating_add(text[start..offset].chars().count() as u32 + 1);
        Position { line: self.line(text, offset), column }
    }
}

impl<'r> Stream<'r> {
    /// The text of `source`, which begins with a byte order mark of `mark` bytes.
    pub fn new(
        source: Box<dyn Read + 'r>,
        encoding: &'static Encoding,
        mark: usize,
        advice: &'static str,
    ) -> Self {
        Self {
            source,
            decoder: encoding.new_decoder_without_bom_handling(),
            mark,
            advice,
            bytes: Vec::with_capacity(CHUNK_BYTES),
            has_ended: false,
            failure: None,
            text: String::new(),
            lines: Lines { line: 1, counted: 0, indent: 0 },
        }
    }

    /// Drops the first `used` bytes of the window and reads on. False at the end of the file.
    pub fn advance(&mut self, used: usize) -> Result<bool, Diagnostic> {
        let start = self.lines.position(&self.text, used);
        self.lines = Lines { line: start.line, counted: 0, indent: start.column - 1 };
        self.text.drain(..used);
        if let Some(failure) = self.failure.take() {
            let position = Some(self.lines.position(&self.text, self.text.len()));
            return Err(Diagnostic { position, ..failure });
        }
        if self.text.len() > MAX_RECORD_BYTES {
            let message =
                format!("what begins here is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20);
            return Err(Diagnostic::at(start, message));
        }
        if self.has_ended {
            return Ok(false);
        }
        self.bytes.clear();
        match self.source.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut self.bytes) {
            Ok(length) => self.has_ended = length < CHUNK_BYTES,
            Err(error) => self.failure = Some(Diagnostic::new(unreadable(&error))),
        }
        let bytes = self.bytes.get(std::mem::take(&mut self.mark)..).unwrap_or_default();
        self.text.reserve(self.decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
        let (result, _) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, self.has_ended);
        if result != DecoderResult::InputEmpty {
            let message = format!("the bytes here are not valid {}", self.decoder.encoding().name());
            self.failure = Some(Diagnostic::new(message).with_help(self.advice));
        }
        Ok(true)
    }
}

/// Why reading failed, in the user's terms.
pub(super) fn unreadable(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "the compressed file ends too early".into(),
        _ => format!("cannot read the file: {error}"),
    }
}
