//! Builds the tree from quick-xml's events, and checks what that library leaves to its caller.

use std::borrow::Cow;
use std::error::Error as _;

use flowproof_model::Diagnostic;
use hashbrown::HashMap;
use quick_xml::errors::{Error, IllFormedError, SyntaxError};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::attributes::{AttrError, Attributes};
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{AttributeData, Document, ElementData, MAX_DEPTH, faults};
use crate::{Locator, MAX_INPUT_BYTES};

pub(super) fn document<'a>(text: &'a str, hollow: Option<&'a str>) -> Result<Document<'a>, Diagnostic> {
    Parser { hollow, ..Parser::new(text)? }.run(false)
}

/// The namespace and the name of the root element, without reading past its start tag.
pub(crate) fn root_name(text: &str) -> Result<(String, &str), Diagnostic> {
    let mut reader = Reader::from_str(text);
    while !matches!(reader.read_event(), Ok(Event::Start(_) | Event::Empty(_) | Event::Eof) | Err(_)) {}
    let head = text.get(..reader.buffer_position() as usize).unwrap_or(text);
    let document = Parser::new(head)?.run(true)?;
    Ok((document.root().namespace().to_owned(), document.elements[0].name))
}

/// The character that `&reference;` stands for.
pub(super) fn resolve_reference(reference: &BytesRef<'_>) -> Option<char> {
    reference.resolve_char_ref().ok()?.or_else(|| resolve_xml_entity(reference)?.chars().next())
}

struct Parser<'a> {
    document: Document<'a>,
    open: Vec<Open<'a>>,
    /// The namespace that each prefix stands for at present.
    prefixes: HashMap<&'a str, u32>,
    /// What `prefixes` held before each declaration that is still in force.
    shadowed: Vec<(&'a str, Option<u32>)>,
    /// The attribute names of the current tag.
    keys: Vec<&'a str>,
    /// The name of those children of the root whose content is left out.
    hollow: Option<&'a str>,
}

/// An element whose end tag is still to come.
struct Open<'a> {
    index: u32,
    tag: &'a str,
    shadowed: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self, Diagnostic> {
        // Offsets must fit in 32 bits. Decoding at most triples an input.
        if text.len() > 4 * MAX_INPUT_BYTES {
            return Err(Diagnostic::new("the text is too large"));
        }
        let document = Document {
            text,
            locator: Locator::new(text),
            elements: Vec::with_capacity(text.len() / 48),
            attributes: Vec::with_capacity(text.len() / 32),
            namespaces: vec!["".into()],
            declarations: HashMap::new(),
        };
        let prefixes = HashMap::from([("", 0)]);
        Ok(Self {
            document,
            open: Vec::new(),
            prefixes,
            shadowed: Vec::new(),
            keys: Vec::new(),
            hollow: None,
        })
    }

    fn run(mut self, root_only: bool) -> Result<Document<'a>, Diagnostic> {
        let text = self.document.text;
        let mut reader = Reader::from_str(text);
        // `close` compares the names itself, to tell where the element was opened.
        reader.config_mut().check_end_names = false;
        reader.config_mut().allow_unmatched_ends = true;
        let mark = text.len() - text.strip_prefix('\u{FEFF}').unwrap_or(text).len();
        let mut start = mark;
        // Inside a hollow element, how many of its descendants are open.
        let mut left_out = None;
        loop {
            let event = reader.read_event().map_err(|error| self.malformed(start, &error))?;
            let end = mark + reader.buffer_position() as usize;
            match event {
                Event::Start(_) if left_out.is_some() => left_out = left_out.map(|depth: usize| depth + 1),
                Event::Empty(_) if left_out.is_some() => {}
                Event::End(_) if left_out > Some(0) => left_out = left_out.map(|depth| depth - 1),
                Event::Start(tag) => {
                    self.open(&tag, start, end)?;
                    let name = self.document.elements.last().map(|element| element.name);
                    left_out = (self.open.len() == 2 && name == self.hollow).then_some(0);
                }
                Event::Empty(tag) => {
                    self.open(&tag, start, end)?;
                    self.close(tag.name().0, end, end)?;
                }
                Event::End(tag) => {
                    left_out = None;
                    self.close(&tag, start, end)?;
                }
                Event::Text(content) if !self.open.is_empty() || content.trim_ascii().is_empty() => {}
                Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if self.open.is_empty() => {
                    let at = end - text[start..end].trim_ascii_start().len();
                    return Err(self.at(at, faults::outside_root()));
                }
                Event::GeneralRef(reference) if resolve_reference(&reference).is_none() => {
                    return Err(self.at(start, faults::bad_reference()));
                }
                Event::Eof => break,
                _ => {}
            }
            start = end;
        }
        match self.open.last() {
            Some(open) if !root_only => Err(self.error(
                text.trim_ascii_end().len(),
                format!("the file ends too early: {} is never closed", self.describe(open)),
            )),
            _ if self.document.elements.is_empty() => {
                Err(self.error(text.len(), "the file ends before its first element"))
            }
            _ => Ok(self.document),
        }
    }

    fn open(&mut self, tag: &BytesStart<'_>, start: usize, end: usize) -> Result<(), Diagnostic> {
        // The same bytes as `tag`, but borrowed for as long as the document lives.
        let content = &self.document.text[start + 1..start + 1 + tag.len()];
        let name = &content[..tag.name().0.len()];
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return Err(self.at(start, faults::no_tag()));
        }
        if self.open.is_empty() && !self.document.elements.is_empty() {
            return Err(self.at(start, faults::second_root(name)));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(self.at(start, faults::too_deep()));
        }
        let index = self.document.elements.len() as u32;
        let parent = self.open.last().map_or(0, |parent| parent.index);
        self.open.push(Open { index, tag: name, shadowed: self.shadowed.len() });
        let first_attribute = self.document.attributes.len() as u32;
        if name.len() < content.len() {
            self.attributes(content, name.len(), start + 1)?;
        }
        let (prefix, name) = split_prefix(name).unwrap_or(("", name));
        let namespace = self.namespace(prefix);
        self.document.elements.push(ElementData {
            name,
            namespace,
            parent,
            after: index + 1,
            attributes: first_attribute..self.document.attributes.len() as u32,
            outer: start as u32..end as u32,
            inner: end as u32..end as u32,
        });
        Ok(())
    }

    /// Stores the attributes that follow the name in `content`, which begins at the offset `base`.
    fn attributes(&mut self, content: &'a str, name_len: usize, base: usize) -> Result<(), Diagnostic> {
        let offset = |key: &str| base + (key.as_ptr().addr() - content.as_ptr().addr());
        let first = self.document.attributes.len();
        self.keys.clear();
        for attribute in Attributes::new(content, name_len).with_checks(false) {
            let attribute = attribute.map_err(|error| self.bad_attribute(base, &error))?;
            let key = attribute.key.0;
            self.keys.push(key);
            let is_plain =
                !attribute.value.bytes().fold(false, |any, byte| any | (byte == b'&' || byte < b' '));
            let value = match is_plain {
                true => attribute.value,
                false => attribute
                    .normalized_value(XmlVersion::Implicit1_0)
                    .map_err(|_| self.at(offset(key), faults::bad_reference()))?,
            };
            match key.strip_prefix("xmlns") {
                Some("") => self.declare("", value),
                Some(rest) if rest.starts_with(':') => self.declare(&rest[1..], value),
                _ => self.document.attributes.push(AttributeData { name: key, namespace: 0, value }),
            }
        }
        // A declaration may follow the attribute that uses it, hence a second pass.
        for at in first..self.document.attributes.len() {
            if let Some((prefix, name)) = split_prefix(self.document.attributes[at].name) {
                self.document.attributes[at].namespace = self.namespace(prefix);
                self.document.attributes[at].name = name;
            }
        }
        self.keys.sort_unstable_by_key(|&key| (key.len(), key));
        match self.keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(self.error(
                offset(pair[0]).max(offset(pair[1])),
                format!("the attribute `{}` is given twice", pair[0]),
            )),
            None => Ok(()),
        }
    }

    fn declare(&mut self, prefix: &'a str, uri: Cow<'a, str>) {
        self.document.namespaces.push(uri);
        let namespace = self.document.namespaces.len() as u32 - 1;
        self.document.declarations.insert((self.document.elements.len() as u32, prefix), namespace);
        let before = self.prefixes.insert(prefix, namespace);
        self.shadowed.push((prefix, before));
    }

    fn namespace(&mut self, prefix: &'a str) -> u32 {
        let namespaces = &mut self.document.namespaces;
        *self.prefixes.entry(prefix).or_insert_with(|| {
            namespaces.push(prefix.into());
            namespaces.len() as u32 - 1
        })
    }

    fn close(&mut self, tag: &str, start: usize, end: usize) -> Result<(), Diagnostic> {
        let Some(open) = self.open.pop() else {
            return Err(self.error(start, format!("</{tag}> closes nothing")));
        };
        if open.tag != tag {
            return Err(self.error(start, format!("</{tag}> does not close {}", self.describe(&open))));
        }
        let after = self.document.elements.len() as u32;
        let element = &mut self.document.elements[open.index as usize];
        (element.after, element.inner.end, element.outer.end) = (after, start as u32, end as u32);
        for (prefix, before) in self.shadowed.drain(open.shadowed..).rev() {
            match before {
                Some(namespace) => self.prefixes.insert(prefix, namespace),
                None => self.prefixes.remove(prefix),
            };
        }
        Ok(())
    }

    fn describe(&self, open: &Open<'_>) -> String {
        let start = self.document.elements[open.index as usize].outer.start;
        format!("<{}> from line {}", open.tag, self.document.locator.position(start as usize).line)
    }

    fn error(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        self.document.locator.error(offset, message)
    }

    fn at(&self, offset: usize, fault: Diagnostic) -> Diagnostic {
        Diagnostic { position: Some(self.document.locator.position(offset)), ..fault }
    }

    fn bad_attribute(&self, base: usize, error: &AttrError) -> Diagnostic {
        let (AttrError::ExpectedName(at)
        | AttrError::ExpectedEq(at)
        | AttrError::ExpectedValue(at)
        | AttrError::UnquotedValue(at)
        | AttrError::ExpectedQuote(at, _)
        | AttrError::Duplicated(at, _)) = *error;
        self.at(base + at, faults::bad_attribute())
    }

    fn malformed(&self, offset: usize, error: &Error) -> Diagnostic {
        match error {
            Error::IllFormed(IllFormedError::UnclosedReference) => self.at(offset, faults::bad_reference()),
            Error::Syntax(cause) if *cause != SyntaxError::InvalidBangMarkup => {
                self.error(offset, format!("the file ends too early: {cause}"))
            }
            _ => self.at(offset, faults::malformed(error.source().unwrap_or(error))),
        }
    }
}

#[inline]
fn split_prefix(name: &str) -> Option<(&str, &str)> {
    name.bytes().position(|byte| byte == b':').map(|colon| (&name[..colon], &name[colon + 1..]))
}
