//! The top level of a model, and the processes of an `.xta` file.

use std::collections::HashMap;

use flowproof_timed::model::Urgency;

use super::Parser;
use super::ast::*;
use crate::automata::flaw::{Flaw, Result};

impl Parser<'_> {
    /// Everything up to the end.
    pub fn items(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while !self.at_end() {
            let start = self.at();
            let unsupported = |feature| Err(Flaw::unsupported(self.at(), feature));
            items.push(match (self.peek(), self.ahead(1).text) {
                (";", _) => {
                    self.advance();
                    continue;
                }
                ("progress" | "gantt", "{") => {
                    self.advance();
                    self.skip_block()?;
                    continue;
                }
                ("query", "{") => {
                    self.advance();
                    Item::Query { formula: self.skip_block()?, whole: start..self.passed }
                }
                ("dynamic", _) => return unsupported("dynamic processes, a statistical feature"),
                ("import", _) => return unsupported("functions from an external library"),
                ("before_update" | "after_update", "{") => {
                    let before = self.advance() == "before_update";
                    self.advance();
                    Item::Hook(before, self.until("}", |parser| parser.list(Self::expression))?)
                }
                ("IO", _) => return unsupported("input and output declarations, a game feature"),
                ("process", _) => Item::Template(self.process()?),
                ("system", _) => {
                    self.advance();
                    Item::System(self.levels(Self::name)?, start..self.passed)
                }
                ("chan", "priority") => {
                    self.advance();
                    self.advance();
                    let channel = |it: &mut Self| (!it.eat("default")).then(|| it.postfixed()).transpose();
                    Item::Priorities(self.levels(channel)?)
                }
                (_, "=" | ":=" | "(") => Item::Instance(self.instance()?),
                _ => Item::Declare(self.declaration()?),
            });
        }
        Ok(items)
    }

    /// `a, b < c;`
    fn levels<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<Vec<T>>> {
        let mut levels = vec![self.list(&mut rule)?];
        while self.eat("<") {
            levels.push(self.list(&mut rule)?);
        }
        self.expect(";")?;
        Ok(levels)
    }

    fn heading(&mut self) -> Result<(Name, Vec<Parameter>)> {
        let name = self.name()?;
        Ok((name, if self.peek() == "(" { self.parameters_in_parentheses()? } else { Vec::new() }))
    }

    fn instance(&mut self) -> Result<Instance> {
        let (name, parameters) = self.heading()?;
        if !self.eat(":=") {
            self.expect("=")?;
        }
        let (template, arguments) = (self.name()?, self.until(";", Self::arguments)?);
        Ok(Instance { text: name.at..self.passed, name, parameters, template, arguments })
    }

    fn process(&mut self) -> Result<Template> {
        let mut text = TemplateText { whole: self.at()..self.at(), ..TemplateText::default() };
        self.advance();
        let open = self.ahead(1).at;
        let (name, parameters) = self.heading()?;
        if !parameters.is_empty() {
            text.parameters = open + 1..self.passed - 1;
        }
        self.expect("{")?;
        let (start, mut declarations) = (self.passed, Vec::new());
        while self.peek() != "state" {
            if self.eat(";") {
                continue;
            }
            if !self.at_declaration() {
                return Err(self.expected("a declaration or `state`"));
            }
            declarations.push(self.declaration()?);
        }
        text.declarations = start..self.at();
        self.advance();
        let mut locations = self.until(";", |parser| parser.list(Self::location))?;
        let index: HashMap<_, _> = locations.iter().map(|it| it.id.text.clone()).zip(0..).collect();
        let (mut branchpoints, mut initial) = (Vec::new(), None);
        while matches!(self.peek(), "branchpoint" | "commit" | "urgent" | "init") {
            let word = self.advance();
            for name in self.until(";", |parser| parser.list(Self::name))? {
                let unknown = || Flaw::new(name.at, format!("there is no location `{}`", name.text));
                match word {
                    "branchpoint" => branchpoints.push(name),
                    "init" if initial.is_some() => {
                        return Err(Flaw::new(name.at, "a second initial location"));
                    }
                    "init" => initial = Some(name),
                    _ => {
                        let location: &mut Location =
                            &mut locations[*index.get(&name.text).ok_or_else(unknown)?];
                        if location.urgency != Urgency::Committed {
                            location.urgency =
                                if word == "commit" { Urgency::Committed } else { Urgency::Urgent };
                        }
                    }
                }
            }
        }
        let mut source = None;
        let edges = self.eat("trans").then(|| self.until(";", |it| it.list(|it| it.edge(&mut source))));
        let edges = edges.transpose()?.unwrap_or_default();
        self.expect("}")?;
        text.whole.end = self.passed;
        Ok(Template { name, parameters, declarations, locations, branchpoints, initial, edges, text })
    }

    fn location(&mut self) -> Result<Location> {
        let id = self.name()?;
        let (mut invariant, mut text) = (None, Spans::new());
        if self.eat("{") {
            if !matches!(self.peek(), ";" | "}") {
                invariant = Some(self.label("invariant", &mut text, Self::conjunction)?);
            }
            if self.eat(";") {
                self.label("exponentialrate", &mut text, |parser| {
                    parser.expression()?;
                    parser.eat(":").then(|| parser.expression()).transpose()
                })?;
            }
            self.expect("}")?;
        }
        Ok(Location { name: Some(id.clone()), id, urgency: Urgency::Normal, invariant, text })
    }

    /// An edge that names no source has that of the edge before it.
    fn edge(&mut self, last_source: &mut Option<Name>) -> Result<Edge> {
        let at = self.at();
        let source = match last_source.take() {
            Some(source) if matches!(self.peek(), "->" | "-u->") => source,
            _ => self.name()?,
        };
        *last_source = Some(source.clone());
        let controllable = !self.eat("-u->");
        if controllable {
            self.expect("->")?;
        }
        let (target, mut text) = (self.until("{", Self::name)?, Spans::new());
        let select = self.clause(["select"; 2], &mut text, |it| it.list(Self::binder))?.unwrap_or_default();
        let guard = self.clause(["guard"; 2], &mut text, Self::conjunction)?;
        let sync = self.clause(["sync", "synchronisation"], &mut text, Self::synchronisation)?;
        let update = self.clause(["assign", "assignment"], &mut text, |it| it.list(Self::expression))?;
        self.clause(["probability"; 2], &mut text, Self::expression)?;
        self.expect("}")?;
        Ok(Edge {
            at,
            source,
            target,
            select,
            guard,
            sync,
            update: update.unwrap_or_default(),
            controllable,
            text,
        })
    }

    /// `word ... ;` if it is there, which is a label of the given kind.
    fn clause<T>(
        &mut self,
        [word, kind]: [&'static str; 2],
        text: &mut Spans,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(word).then(|| self.until(";", |parser| parser.label(kind, text, rule))).transpose()
    }

    fn label<T>(
        &mut self,
        kind: &'static str,
        text: &mut Spans,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (start, parsed) = (self.at(), rule(self)?);
        text.push((kind, start..self.passed));
        Ok(parsed)
    }

    pub fn synchronisation(&mut self) -> Result<(Expr, bool)> {
        let channel = self.postfixed()?;
        match self.peek() {
            "!" | "?" => Ok((channel, self.advance() == "!")),
            _ => Err(self.expected("`!` or `?` after the channel")),
        }
    }
}
