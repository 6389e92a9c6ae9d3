//! The top level of a model, and the processes of an `.xta` file.

use std::collections::HashMap;

use flowproof_timed::model::Urgency;

use super::Parser;
use super::ast::*;
use crate::uppaal::flaw::{Flaw, Result};

impl Parser<'_> {
    /// Everything up to the end.
    pub fn items(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while !self.at_end() {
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
                    Item::Query(self.skip_block()?)
                }
                ("dynamic", _) => return unsupported("dynamic processes, a statistical feature"),
                ("import", _) => return unsupported("functions from an external library"),
                ("before_update" | "after_update", "{") => return unsupported(self.peek()),
                ("IO", _) => return unsupported("input and output declarations, a game feature"),
                ("process", _) => Item::Template(self.process()?),
                ("system", _) => {
                    self.advance();
                    Item::System(self.levels(Self::name)?)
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
        Ok(Instance {
            name,
            parameters,
            template: self.name()?,
            arguments: self.until(";", Self::arguments)?,
        })
    }

    fn process(&mut self) -> Result<Template> {
        self.advance();
        let (name, parameters) = self.until("{", Self::heading)?;
        let mut declarations = Vec::new();
        while !self.eat("state") {
            if !self.at_declaration() {
                return Err(self.expected("a declaration or `state`"));
            }
            declarations.push(self.declaration()?);
        }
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
        let edges = self.clause("trans", |parser| parser.list(|parser| parser.edge(&mut source)))?;
        self.expect("}")?;
        let edges = edges.unwrap_or_default();
        Ok(Template { name, parameters, declarations, locations, branchpoints, initial, edges })
    }

    fn location(&mut self) -> Result<Location> {
        let id = self.name()?;
        let mut invariant = None;
        if self.eat("{") {
            invariant = (!matches!(self.peek(), ";" | "}")).then(|| self.conjunction()).transpose()?;
            // An exponential rate, which may be a ratio.
            while self.eat(";") || self.eat(":") {
                self.expression()?;
            }
            self.expect("}")?;
        }
        Ok(Location { name: Some(id.clone()), id, urgency: Urgency::Normal, invariant })
    }

    /// An edge that names no source has that of the edge before it.
    fn edge(&mut self, last_source: &mut Option<Name>) -> Result<Edge> {
        let at = self.at();
        let source = match last_source.take() {
            Some(source) if matches!(self.peek(), "->" | "-u->") => source,
            _ => self.name()?,
        };
        *last_source = Some(source.clone());
        if !self.eat("-u->") {
            self.expect("->")?;
        }
        let edge = Edge {
            at,
            source,
            target: self.until("{", Self::name)?,
            select: self.clause("select", |parser| parser.list(Self::binder))?.unwrap_or_default(),
            guard: self.clause("guard", Self::conjunction)?,
            sync: self.clause("sync", Self::synchronisation)?,
            update: self.clause("assign", |parser| parser.list(Self::expression))?.unwrap_or_default(),
        };
        self.clause("probability", Self::expression)?;
        self.expect("}")?;
        Ok(edge)
    }

    /// `word ... ;` if it is there.
    fn clause<T>(&mut self, word: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(word).then(|| self.until(";", rule)).transpose()
    }

    pub fn synchronisation(&mut self) -> Result<(Expr, bool)> {
        let channel = self.postfixed()?;
        match self.peek() {
            "!" | "?" => Ok((channel, self.advance() == "!")),
            _ => Err(self.expected("`!` or `?` after the channel")),
        }
    }
}
