//! The grammar of place/transition nets that LoLA 1, LoLA 2 and Anica accept between them.

use std::borrow::Cow;

use flowproof_index::IdVec;
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, ElementId, ElementKind, Preset, Workflow};
use flowproof_net::{Arc, Arcs, Marking, PlaceId, Tokens};
use hashbrown::HashMap;

use super::lexer::Lexer;
use super::{CLOSING, OPENINGS, RECORD};
use crate::names::{list, nearest};
use crate::plain::{PlainNet, parse_tokens};
use crate::xml::{Document, Node};
use crate::{Locator, ReadError, Source};

/// Reads a net.
pub fn read(source: &Source) -> Result<Workflow, ReadError> {
    // Enough for most nets without growing, and never much memory.
    let nodes = (source.text().len() / 64).min(4096);
    let text = with_plain_spaces(source.text());
    let parser = Parser {
        lexer: Lexer::new(&text),
        locator: Locator::new(&text),
        must_close: OPENINGS.iter().any(|it| text.starts_with(it)),
        is_closed: memchr::memmem::find(text.as_bytes(), CLOSING.as_bytes()).is_some(),
        net: PlainNet::default(),
        places: HashMap::with_capacity(nodes),
        transitions: HashMap::with_capacity(nodes),
    };
    let record = record(source.text());
    let record = record.as_deref().map(Document::parse).transpose()?;
    parser.file(record.as_ref().map(Document::root))
}

/// A net that is copied from a web page has no-break spaces, which would be part of its names.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.contains('\u{A0}') { text.replace('\u{A0}', " ").into() } else { text.into() }
}

/// Places are declared first, so a cut between two transitions tends to leave some without any.
fn note_untouched_places(workflow: &mut Workflow) {
    let net = &workflow.net;
    let is_untouched = |&it: &PlaceId| {
        net.initial()[it] == 0 && net.consumers(it).is_empty() && net.producers(it).is_empty()
    };
    let untouched = Vec::from_iter(net.places().filter(is_untouched));
    if !untouched.is_empty() {
        let names = list(untouched.iter().map(|&place| workflow.place_element(place).label()));
        workflow
            .assumptions
            .push(format!("The file is not cut short, though no transition touches {names}."));
    }
}

/// The XML in flowproof's own comments. Each keeps its line, for messages.
fn record(text: &str) -> Option<String> {
    memchr::memmem::find(text.as_bytes(), RECORD.as_bytes())?;
    let content = |line| str::trim(line).strip_prefix(RECORD)?.strip_suffix('}');
    let lines: Vec<_> = text.lines().map(|line| content(line).unwrap_or("")).collect();
    lines.iter().any(|line| !line.is_empty()).then(|| format!("<record>{}</record>", lines.join("\n")))
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    locator: Locator<'a>,
    must_close: bool,
    is_closed: bool,
    net: PlainNet,
    places: HashMap<&'a str, PlaceId>,
    transitions: HashMap<&'a str, ElementId>,
}

impl<'a> Parser<'a> {
    fn file(mut self, record: Option<Node<'_>>) -> Result<Workflow, ReadError> {
        let start = self.locator.position(self.lexer.offset);
        self.expect("PLACE")?;
        while !self.lexer.eat("MARKING") {
            self.place_list()?;
        }
        let mut marking: Marking = IdVec::filled(self.places.len(), 0);
        self.multiset(|arc| marking[arc.place] = marking[arc.place].saturating_add(arc.weight))?;
        marking.entries().for_each(|(place, &tokens)| self.net.net.mark(place, tokens));
        while self.lexer.eat("TRANSITION") {
            self.transition()?;
        }
        match self.lexer.token {
            "" if self.must_close && !self.is_closed => {
                let message =
                    format!("the file ends too early: the program that it names closes with {CLOSING}");
                let help = "if the net is whole, add that comment";
                return Err(self.locator.error(self.lexer.offset, message).with_help(help).into());
            }
            "" => {}
            // LoLA 1 lets a question for itself follow the net.
            word @ ("FORMULA" | "ANALYSE" | "AUTOMATON") => self.question(word)?,
            _ => return Err(self.unexpected("TRANSITION or the end of the file")),
        }
        let mut workflow = self.net.finish(Vec::new(), record, start)?;
        if !self.is_closed {
            note_untouched_places(&mut workflow);
        }
        Ok(workflow)
    }

    fn question(&mut self, word: &str) -> Result<(), ReadError> {
        let line = self.locator.position(self.lexer.offset).line;
        while !self.lexer.token.is_empty() {
            if matches!(self.lexer.token, "CONSUME" | "PRODUCE") {
                return Err(self.error(format!("the net goes on after the {word} on line {line}")));
            }
            self.lexer.advance();
        }
        self.net
            .assumptions
            .push(format!("The {word} on line {line} is a question for LoLA and is not checked."));
        Ok(())
    }

    fn place_list(&mut self) -> Result<(), ReadError> {
        // A promise about the number of tokens, which helps LoLA store markings and blocks no transition.
        if self.lexer.eat("SAFE") && !self.lexer.eat(":") {
            self.number()?;
            self.expect(":")?;
        }
        while !self.lexer.eat(";") {
            let (name, element) = self.declare(ElementKind::Place, "a place's name or MARKING")?;
            let place = self.net.place(element, 0);
            if let Some(first) = self.places.insert(name, place) {
                return Err(self.declared_twice(self.net.places[first].element, element));
            }
            if self.lexer.token == ":" {
                return Err(self.unsupported("a high-level net: its places have sorts"));
            }
            self.separator()?;
        }
        Ok(())
    }

    fn transition(&mut self) -> Result<(), ReadError> {
        let (name, element) = self.declare(ElementKind::Task, "a transition's name")?;
        if let Some(first) = self.transitions.insert(name, element) {
            return Err(self.declared_twice(first, element));
        }
        let mut preset = None;
        while !self.lexer.eat("CONSUME") {
            match self.lexer.token {
                "HIGH" | "[HIGH]" if preset.is_none() => preset = Some(Preset::High),
                "LOW" | "[LOW]" if preset.is_none() => preset = Some(Preset::Low),
                "DOWN" | "[DOWN]" if preset.is_none() => preset = Some(Preset::Declassify),
                // Fairness restricts infinite runs only, and no verdict depends on those.
                "STRONG" | "WEAK" | "FAIR" => {}
                _ if preset.is_none() => return Err(self.unexpected("CONSUME, HIGH, LOW or DOWN")),
                _ => return Err(self.unexpected("CONSUME")),
            }
            self.lexer.advance();
        }
        let mut arcs = Arcs::default();
        self.multiset(|arc| arcs.inputs.push(arc))?;
        self.expect("PRODUCE")?;
        self.multiset(|arc| arcs.outputs.push(arc))?;
        let task = self.net.task(element, None, preset);
        self.net.transition(element, Some(task), arcs);
        Ok(())
    }

    /// Reads `place: 2, other;`. A place may occur twice, and its numbers then add up.
    fn multiset(&mut self, mut add: impl FnMut(Arc)) -> Result<(), ReadError> {
        while !self.lexer.eat(";") {
            let Some(&place) = self.places.get(self.lexer.token) else { return Err(self.unknown_place()) };
            self.lexer.advance();
            let weight = if self.lexer.eat(":") { self.number()? } else { 1 };
            add(Arc { place, weight });
            self.separator()?;
        }
        Ok(())
    }

    fn declare(&mut self, kind: ElementKind, expected: &str) -> Result<(&'a str, ElementId), ReadError> {
        let name = self.lexer.token;
        if !self.at_name() {
            return Err(self.unexpected(expected));
        }
        let element = self.net.element(kind, name, None, self.locator.position(self.lexer.offset));
        self.lexer.advance();
        Ok((name, element))
    }

    fn at_name(&self) -> bool {
        self.lexer.at_word()
            && !matches!(
                self.lexer.token,
                "PLACE" | "MARKING" | "TRANSITION" | "CONSUME" | "PRODUCE" | "INITIALMARKING"
            )
    }

    fn number(&mut self) -> Result<Tokens, ReadError> {
        if !self.lexer.at_word() {
            return Err(self.unexpected("a number"));
        }
        let tokens = parse_tokens(self.lexer.token).map_err(|message| self.error(message))?;
        self.lexer.advance();
        Ok(tokens)
    }

    #[inline]
    fn separator(&mut self) -> Result<(), ReadError> {
        match self.lexer.eat(",") || self.lexer.token == ";" {
            true => Ok(()),
            false => Err(self.unexpected("a comma or a semicolon")),
        }
    }

    #[inline]
    fn expect(&mut self, token: &str) -> Result<(), ReadError> {
        if self.lexer.eat(token) { Ok(()) } else { Err(self.unexpected(token)) }
    }

    fn error(&self, message: String) -> ReadError {
        self.locator.error(self.lexer.offset, message).into()
    }

    fn unsupported(&self, what: &str) -> ReadError {
        ReadError::Unsupported(
            self.locator.error(self.lexer.offset, format!("this is {what}, which is not supported")),
        )
    }

    #[cold]
    fn unexpected(&self, expected: &str) -> ReadError {
        let previous = self.net.elements.last().map_or("", |element| &element.id);
        match self.lexer.token {
            "" => self.error(format!("the file ends too early: expected {expected}")),
            "{" | "/*" => self.error("the file ends too early: this comment is never closed".into()),
            "SORT" | "FUNCTION" | "CONSTANT" | "VAR" | "GUARD" => {
                self.unsupported(&format!("a high-level net, with {}", self.lexer.token))
            }
            "INITIALMARKING" => self.unsupported("an open net in the oWFN format"),
            _ if matches!(previous, "INTERNAL" | "INPUT" | "OUTPUT") => {
                self.unsupported("an open net in the oWFN format")
            }
            found => self.error(format!("expected {expected}, but found {}", quoted(found))),
        }
    }

    #[cold]
    fn unknown_place(&self) -> ReadError {
        if !self.at_name() {
            return self.unexpected("a place's name or a semicolon");
        }
        let name = self.lexer.token;
        let error = self.locator.error(self.lexer.offset, format!("no place is called {}", quoted(name)));
        Diagnostic { help: nearest(name, self.places.keys().copied()), ..error }.into()
    }

    #[cold]
    fn declared_twice(&self, first: ElementId, second: ElementId) -> ReadError {
        let (first, second) = (&self.net.elements[first], &self.net.elements[second]);
        let message = format!("{} is already declared on line {}", quoted(&second.id), first.position.line);
        Diagnostic::at(second.position, message).into()
    }
}
