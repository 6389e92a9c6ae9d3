//! From bytes to text, and from offsets in a text to lines and columns.

use encoding_rs::{DecoderResult, Encoding, MACINTOSH, UTF_8};
use flowproof_model::{Diagnostic, Position};
use quick_xml::events::Event;

const START: Position = Position { line: 1, column: 1 };

/// Finds the [`Position`] of any byte offset in constant time, however long the lines are.
#[derive(Clone, Debug)]
pub struct Locator<'a> {
    bytes: &'a [u8],
    /// The position of every [`Self::STRIDE`]th byte.
    milestones: Vec<Position>,
}

impl<'a> Locator<'a> {
    /// Small enough that the counts within one stride fit in a byte, which vectorises well.
    const STRIDE: usize = 128;

    /// Indexes `text` in one pass.
    pub fn new(text: &'a str) -> Self {
        let mut milestones = Vec::with_capacity(text.len() / Self::STRIDE + 1);
        let mut position = START;
        milestones.push(position);
        for stride in text.as_bytes().chunks_exact(Self::STRIDE) {
            position = Self::advance(position, stride);
            milestones.push(position);
        }
        Self { bytes: text.as_bytes(), milestones }
    }

    /// Where the byte at `offset` is. Offsets past the end stand for the end.
    pub fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.bytes.len());
        let stride = offset / Self::STRIDE;
        Self::advance(self.milestones[stride], &self.bytes[stride * Self::STRIDE..offset])
    }

    /// A message about the byte at `offset`.
    pub fn error(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.position(offset), message)
    }

    #[inline]
    fn advance(from: Position, bytes: &[u8]) -> Position {
        fn count(bytes: &[u8], counts: impl Fn(u8) -> bool) -> u32 {
            bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_add(u8::from(counts(byte)))).into()
        }
        let characters = |bytes| count(bytes, |byte| byte & 0xC0 != 0x80);
        match memchr::memrchr(b'\n', bytes) {
            None => Position { line: from.line, column: from.column + characters(bytes) },
            Some(last) => Position {
                line: from.line + count(bytes, |byte| byte == b'\n'),
                column: 1 + characters(&bytes[last + 1..]),
            },
        }
    }
}

/// The text in `bytes`, in the encoding that a byte order mark or an XML declaration names, else UTF-8.
///
/// The mark is dropped, and a carriage return that ends a line on its own becomes a line feed.
pub(crate) fn decode(mut bytes: Vec<u8>) -> Result<String, Diagnostic> {
    let (encoding, mark) = encoding(&bytes)?;
    bytes.drain(..mark);
    let text = if encoding == UTF_8 {
        String::from_utf8(bytes).or_else(|error| transcode(error.as_bytes(), UTF_8))?
    } else {
        transcode(&bytes, encoding)?
    };
    let raw = text.as_bytes();
    if memchr::memchr_iter(b'\r', raw).any(|at| raw.get(at + 1) != Some(&b'\n')) {
        return Ok(text.replace("\r\n", "\n").replace('\r', "\n"));
    }
    Ok(text)
}

/// The encoding of a file that begins with `bytes`, and the length of its byte order mark.
pub(crate) fn encoding(bytes: &[u8]) -> Result<(&'static Encoding, usize), Diagnostic> {
    Ok(match quick_xml::encoding::detect_encoding(bytes) {
        Some(found) if found.bom_len() > 0 || found.encoding() != UTF_8 => {
            (found.encoding(), found.bom_len())
        }
        _ => (declared_encoding(bytes)?, 0),
    })
}

fn declared_encoding(bytes: &[u8]) -> Result<&'static Encoding, Diagnostic> {
    let bytes = bytes.trim_ascii_start();
    if bytes.starts_with(b"<?xml")
        && let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(bytes).read_event()
        && let Some(Ok(label)) = declaration.encoding()
    {
        // Java's name for it, which the library's list of labels lacks.
        let mac_roman = label.eq_ignore_ascii_case("MacRoman").then_some(MACINTOSH);
        return match declaration.encoder().or(mac_roman) {
            Some(encoding) if encoding.is_ascii_compatible() => Ok(encoding),
            Some(_) => {
                Err(Diagnostic::at(START, format!("the file declares {label} but is not saved in it"))
                    .with_help("name the file's real encoding in its first line"))
            }
            None => Err(Diagnostic::at(START, format!("the encoding \"{label}\" is not known"))
                .with_help("save the file as UTF-8")),
        };
    }
    Ok(UTF_8)
}

fn transcode(bytes: &[u8], encoding: &'static Encoding) -> Result<String, Diagnostic> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(room.unwrap_or_default());
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true).0 {
        DecoderResult::InputEmpty => Ok(text),
        _ => Err(Locator::new(&text)
            .error(text.len(), format!("the bytes here are not valid {}", encoding.name()))
            .with_help("save the file as UTF-8; an XML file may instead declare its encoding")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_equal_plain_counting() {
        let mut random = fastrand::Rng::with_seed(1);
        for line_feeds in ["", "\n"] {
            let pieces = ["a", " ", "é", "€", "𝄞", line_feeds];
            let text: String = (0..1000).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let locator = Locator::new(&text);
            let mut expected = START;
            for (offset, character) in text.char_indices() {
                assert_eq!(locator.position(offset), expected);
                expected = match character {
                    '\n' => Position { line: expected.line + 1, column: 1 },
                    _ => Position { column: expected.column + 1, ..expected },
                };
            }
            assert_eq!(locator.position(usize::MAX), expected);
        }
    }
}
