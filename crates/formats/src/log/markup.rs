//! Streams the tags of an XML log to a reader.
//!
//! Nearly every tag of a log is `<name>`, `</name>` or `<type key="..." value="..."/>`. Those are matched directly,
//! and quick-xml parses all others.

use std::borrow::Cow;

use flowproof_model::Diagnostic;
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::stream::{Lines, Stream};
use crate::ReadError;
use crate::xml::{MAX_DEPTH, faults};

/// A start tag.
pub(super) struct Tag<'t> {
    /// Its name without a prefix.
    pub name: &'t str,
    /// Its attribute `key`, else `name` or `id`.
    pub key: Option<&'t str>,
    /// Its attribute `value`.
    pub value: Option<&'t str>,
}

/// Finds the line of the current tag, for those tags that need it.
pub(super) struct Here<'h> {
    lines: &'h mut Lines,
    text: &'h str,
    offset: usize,
}

impl Here<'_> {
    pub fn line(&mut self) -> u32 {
        self.lines.line(self.text, self.offset)
    }
}

/// Takes the parts of a well-formed document. An error without a position gets that of the current tag.
pub(super) trait Handler {
    /// An element begins, inside `depth` others.
    fn open(&mut self, tag: &Tag<'_>, depth: usize, here: &mut Here<'_>) -> Result<(), ReadError>;
    /// The element that lies inside `depth` others ends.
    fn close(&mut self, depth: usize) -> Result<(), ReadError>;
    /// Where the text in the current element goes, if it is wanted.
    fn text(&mut self) -> Option<&mut String> {
        None
    }
}

pub(super) fn read(mut stream: Stream<'_>, handler: &mut impl Handler) -> Result<(), ReadError> {
    let mut parser = Parser { handler, names: String::new(), starts: Vec::new(), has_root: false };
    let mut used = 0;
    while stream.advance(used)? {
        let mut here = Here { lines: &mut stream.lines, text: &stream.text, offset: 0 };
        if let Err(mut error) = parser.window(&mut here) {
            if let ReadError::Invalid(Diagnostic { position: position @ None, .. }) = &mut error {
                *position = Some(here.lines.position(here.text, here.offset));
            }
            return Err(error);
        }
        used = here.offset;
    }
    let rest = stream.text.trim_ascii();
    let message = match parser.starts.last() {
        Some(&start) => format!("the file ends too early: <{}> is never closed", &parser.names[start..]),
        None if !parser.has_root || rest.starts_with('<') => "the file ends too early".into(),
        None if !rest.is_empty() => faults::outside_root().message,
        None => return Ok(()),
    };
    let end = stream.text.trim_ascii_end().len();
    Err(Diagnostic::at(stream.lines.position(&stream.text, end), message).into())
}

struct Parser<'p, H> {
    handler: &'p mut H,
    /// The names of the open elements, and where each begins.
    names: String,
    starts: Vec<usize>,
    has_root: bool,
}

impl<H: Handler> Parser<'_, H> {
    /// Moves `here` past all that is complete in its window.
    fn window(&mut self, here: &mut Here<'_>) -> Result<(), ReadError> {
        let text = here.text;
        loop {
            let rest = &text[here.offset..];
            let blank = rest.bytes().take_while(|&byte| byte <= b' ').count();
            let gap = match rest.as_bytes().get(blank) {
                Some(b'<') => Some(blank),
                _ => memchr::memchr(b'<', rest.as_bytes()),
            };
            let Some(gap) = gap else { return Ok(()) };
            if gap > blank && self.starts.is_empty() {
                here.offset += blank;
                return Err(faults::outside_root().into());
            }
            if let Some(wanted) = self.handler.text() {
                wanted.push_str(
                    &quick_xml::escape::unescape(&rest[..gap]).map_err(|_| faults::bad_reference())?,
                );
            }
            here.offset += gap;
            let rest = &rest[gap..];
            match self.usual_tag(rest, here)? {
                Some(length) => here.offset += length,
                None => match self.any_markup(rest, here)? {
                    Some(length) => here.offset += length,
                    None => return Ok(()),
                },
            }
        }
    }

    /// Handles the tag that `rest` begins with, if it has a usual form, and returns its length.
    #[inline]
    fn usual_tag(&mut self, rest: &str, here: &mut Here<'_>) -> Result<Option<usize>, ReadError> {
        let is_end = rest.as_bytes().get(1) == Some(&b'/');
        let inside = &rest[1 + usize::from(is_end)..];
        let (name, after) = inside.split_at(inside.bytes().take_while(u8::is_ascii_alphabetic).count());
        let after = if name.is_empty() {
            return Ok(None);
        } else if let Some(after) = after.strip_prefix('>') {
            match is_end {
                true => self.close(name)?,
                false => self.open(name, &Tag { name, key: None, value: None }, false, here)?,
            }
            after
        } else if let Some((key, value, after)) = key_and_value(after).filter(|_| !is_end) {
            self.open(name, &Tag { name, key: Some(key), value: Some(value) }, true, here)?;
            after
        } else {
            return Ok(None);
        };
        Ok(Some(rest.len() - after.len()))
    }

    /// Handles whatever `rest` begins with and returns its length, unless it goes on beyond the window.
    fn any_markup(&mut self, rest: &str, here: &mut Here<'_>) -> Result<Option<usize>, ReadError> {
        let mut reader = Reader::from_str(rest);
        reader.config_mut().allow_unmatched_ends = true;
        match reader.read_event() {
            Ok(Event::Start(tag)) => self.start_tag(&tag, false, here)?,
            Ok(Event::Empty(tag)) => self.start_tag(&tag, true, here)?,
            Ok(Event::End(tag)) => self.close(tag.name().0)?,
            Ok(Event::CData(data)) => self.handler.text().into_iter().for_each(|text| text.push_str(&data)),
            Ok(_) => {}
            Err(Error::Syntax(cause)) if cause != SyntaxError::InvalidBangMarkup || rest.len() < 10 => {
                return Ok(None);
            }
            Err(error) => return Err(faults::malformed(error).into()),
        }
        Ok(Some(reader.buffer_position() as usize))
    }

    fn start_tag(
        &mut self,
        tag: &BytesStart<'_>,
        is_empty: bool,
        here: &mut Here<'_>,
    ) -> Result<(), ReadError> {
        let name = tag.name().0;
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return Err(faults::no_tag().into());
        }
        let [mut key, mut value]: [Option<Cow<'_, str>>; 2] = [None, None];
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|_| faults::bad_attribute())?;
            let slot = match attribute.key.0 {
                "key" => &mut key,
                "name" | "id" if key.is_none() => &mut key,
                "value" => &mut value,
                _ => continue,
            };
            *slot = Some(
                attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|_| faults::bad_reference())?,
            );
        }
        self.open(
            name,
            &Tag { name: local(name), key: key.as_deref(), value: value.as_deref() },
            is_empty,
            here,
        )
    }

    #[inline]
    fn open(
        &mut self,
        name: &str,
        tag: &Tag<'_>,
        is_empty: bool,
        here: &mut Here<'_>,
    ) -> Result<(), ReadError> {
        let depth = self.starts.len();
        if depth == 0 && std::mem::replace(&mut self.has_root, true) {
            return Err(faults::second_root(name).into());
        }
        if depth == MAX_DEPTH {
            return Err(faults::too_deep().into());
        }
        self.handler.open(tag, depth, here)?;
        if is_empty {
            return self.handler.close(depth);
        }
        self.starts.push(self.names.len());
        self.names.push_str(name);
        Ok(())
    }

    fn close(&mut self, name: &str) -> Result<(), ReadError> {
        let start = self.starts.pop().ok_or_else(|| fault(format!("</{name}> closes nothing")))?;
        if &self.names[start..] != name {
            return Err(fault(format!("</{name}> does not close <{}>", &self.names[start..])));
        }
        self.names.truncate(start);
        self.handler.close(self.starts.len())
    }
}

/// Splits ` key="K" value="V"/>` off `text`, if neither holds a reference.
#[inline]
fn key_and_value(text: &str) -> Option<(&str, &str, &str)> {
    let until_quote = |text| {
        let end = memchr::memchr2(b'"', b'&', str::as_bytes(text))?;
        Some(str::split_at(text, end))
    };
    let (key, text) = until_quote(text.strip_prefix(" key=\"")?)?;
    let (value, text) = until_quote(text.strip_prefix("\" value=\"")?)?;
    Some((key, value, text.strip_prefix("\"/>").or_else(|| text.strip_prefix("\" />"))?))
}

/// `name` without its prefix.
pub(super) fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

pub(super) fn fault(message: impl Into<String>) -> ReadError {
    Diagnostic::new(message).into()
}
