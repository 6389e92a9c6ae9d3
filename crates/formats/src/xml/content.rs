//! The text inside an element. Most of it is never asked for, so it is read only on demand.

use std::borrow::Cow;
use std::ops::Range;

use flowproof_model::Position;
use quick_xml::Reader;
use quick_xml::events::Event;

use super::parse::resolve_reference;
use super::{Node, widen};

impl<'d> Node<'d> {
    /// The text directly inside it, untrimmed, with references resolved, CDATA unwrapped and lines that end in
    /// a line feed.
    pub fn text(self) -> Cow<'d, str> {
        let raw = &self.document.text[widen(&self.data().inner)];
        if memchr::memchr3(b'<', b'&', b'\r', raw.as_bytes()).is_none() {
            return raw.into();
        }
        let mut text = String::new();
        self.for_each_run(|_, run| text.push_str(run));
        text.into()
    }

    /// Where in the file the byte at `offset` of [`Self::text`] is. Takes time linear in that text.
    pub fn text_position(self, offset: usize) -> Position {
        let mut in_file = self.data().inner.start as usize;
        let mut before = 0;
        self.for_each_run(|source, run| {
            if offset >= before {
                let within = offset - before;
                in_file = if within < run.len() { source.start + within } else { source.end };
            }
            before += run.len();
        });
        self.document.locator.position(in_file)
    }

    /// Visits the pieces of the text in order, each with the bytes of the file that it comes from.
    fn for_each_run(self, mut visit: impl FnMut(Range<usize>, &str)) {
        let inner = widen(&self.data().inner);
        let mut from = inner.start;
        for child in self.children().map(|child| widen(&child.data().outer)) {
            runs(self.document.text, from..child.start, &mut visit);
            from = child.end;
        }
        runs(self.document.text, from..inner.end, &mut visit);
    }
}

/// Visits the text in `gap`, which holds no tags and was found well-formed before.
fn runs(file: &str, gap: Range<usize>, visit: &mut impl FnMut(Range<usize>, &str)) {
    let mut reader = Reader::from_str(&file[gap.clone()]);
    let mut start = gap.start;
    while let Ok(event) = reader.read_event() {
        let end = gap.start + reader.buffer_position() as usize;
        match event {
            Event::Text(text) => lines(start, &text, visit),
            Event::CData(text) => lines(start + "<![CDATA[".len(), &text, visit),
            Event::GeneralRef(reference) => {
                if let Some(character) = resolve_reference(&reference) {
                    visit(start..end, character.encode_utf8(&mut [0; 4]));
                }
            }
            Event::Eof => break,
            _ => {}
        }
        start = end;
    }
}

fn lines(mut start: usize, text: &str, visit: &mut impl FnMut(Range<usize>, &str)) {
    for (number, piece) in text.split('\r').enumerate() {
        if number > 0 && !piece.starts_with('\n') {
            visit(start - 1..start, "\n");
        }
        visit(start..start + piece.len(), piece);
        start += piece.len() + 1;
    }
}
