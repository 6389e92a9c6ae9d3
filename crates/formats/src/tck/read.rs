//! From declarations to a network.

use flowproof_model::Diagnostic;
use flowproof_model::words::quoted;
use flowproof_timed::model::*;
use hashbrown::HashMap;

use super::declarations::{Declaration, Field, check_ending, split};
use super::program;
use crate::automata::elaborate::{Elaborator, Names, Origin};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::{Dialect, Parser};
use crate::automata::{MAX_PROCESSES, Model};
use crate::names::nearest;
use crate::{Locator, ReadError, Source};

const KEYWORDS: [&str; 8] = ["system", "process", "event", "clock", "int", "location", "edge", "sync"];

/// Reads a model in TChecker's format.
pub fn read(source: &Source) -> std::result::Result<Model, ReadError> {
    let locator = Locator::new(source.text());
    let (mut network, mut names) = (Network::default(), Names::default());
    let mut reader = Reader {
        elaborator: Elaborator::new(&mut network, &mut names),
        locator: &locator,
        processes: Table::default(),
        events: Table::default(),
        locations: Vec::new(),
        origins: Vec::new(),
        warnings: Vec::new(),
    };
    reader.file(source.text()).map_err(|flaw| flaw.locate(|at| locator.position(at)))?;
    let Reader { origins, warnings, .. } = reader;
    let mut model = Model::new(network).with_origins(origins, |at| locator.position(at));
    model.warnings = warnings;
    Ok(model)
}

/// The names of one kind, each with its number and its offset.
#[derive(Default)]
struct Table<'t>(HashMap<&'t str, (usize, usize)>);

impl<'t> Table<'t> {
    fn add(&mut self, name: Field<'t>, kind: &str) -> Result<String> {
        match self.0.insert(name.text, (self.0.len(), name.at)) {
            Some(_) => Err(Flaw::new(name.at, format!("the {kind} `{}` is declared twice", name.text))),
            None => Ok(name.name()?.text),
        }
    }

    fn get(&self, name: Field<'_>, kind: &str) -> Result<usize> {
        self.0.get(name.text).map(|&(number, _)| number).ok_or_else(|| {
            Flaw::new(name.at, format!("the {kind} {} is not declared before this", quoted(name.text)))
                .with_help(nearest(name.text, self.0.keys().copied()))
        })
    }
}

struct Reader<'t, 'n> {
    elaborator: Elaborator<'n>,
    locator: &'t Locator<'t>,
    processes: Table<'t>,
    events: Table<'t>,
    /// By process.
    locations: Vec<Table<'t>>,
    origins: Vec<Vec<Origin>>,
    warnings: Vec<Diagnostic>,
}

impl<'t> Reader<'t, '_> {
    fn file(&mut self, text: &'t str) -> Result<()> {
        let declarations = split(text)?;
        let Some((system, rest)) =
            declarations.split_first().filter(|(first, _)| first.keyword.text == "system")
        else {
            let at = declarations.first().map_or(0, |first| first.keyword.at);
            return Err(Flaw::new(at, "the first declaration must be `system:name`"));
        };
        system.fields(["name"])?;
        // TChecker lets an attribute use a variable that is declared after it.
        let (variables, others): (Vec<_>, Vec<_>) =
            rest.iter().partition(|declaration| matches!(declaration.keyword.text, "clock" | "int"));
        variables.into_iter().chain(others).try_for_each(|declaration| self.declaration(declaration))?;
        let processes = &self.elaborator.network.processes;
        match processes.iter().find(|process| process.initial.is_empty()) {
            Some(process) => {
                let message = format!("the process `{}` has no initial location", process.name);
                Err(Flaw::new(self.processes.0[process.name.as_str()].1, message))
            }
            None if processes.is_empty() => Err(Flaw::new(system.keyword.at, "the system has no process")),
            None => check_ending(text, &declarations),
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'t>) -> Result<()> {
        match declaration.keyword.text {
            "location" => return self.location(declaration),
            "edge" => return self.edge(declaration),
            "sync" => self.vector(declaration)?,
            "process" => {
                let [name] = declaration.fields(["name"])?;
                if self.locations.len() == MAX_PROCESSES {
                    return Err(Flaw::new(
                        name.at,
                        format!("there are more than the limit of {MAX_PROCESSES} processes"),
                    ));
                }
                let name = self.processes.add(name, "process")?;
                self.elaborator.network.processes.push(Process { name, ..Process::default() });
                self.locations.push(Table::default());
                self.origins.push(Vec::new());
            }
            "event" => {
                let [name] = declaration.fields(["name"])?;
                self.elaborator.network.events.push(self.events.add(name, "event")?);
            }
            "clock" => {
                let [size, name] = declaration.fields(["size", "name"])?;
                self.elaborator.global(&name.name()?, Type::Clock, size.number()?, 0)?;
            }
            "int" => {
                let [size, min, max, start, name] =
                    declaration.fields(["size", "min", "max", "initial", "name"])?;
                let ty = Type::Int(min.number()?, max.number()?);
                self.elaborator.global(&name.name()?, ty, size.number()?, start.number()?)?;
            }
            "system" => return Err(Flaw::new(declaration.keyword.at, "there is a second `system`")),
            other => {
                return Err(declaration
                    .keyword
                    .expected("a declaration")
                    .with_help(nearest(other, KEYWORDS)));
            }
        }
        declaration.attributes.iter().for_each(|&(key, _)| self.ignore(key, &[]));
        Ok(())
    }

    fn ignore(&mut self, key: Field<'_>, known: &[&str]) {
        let mut warning =
            self.locator.error(key.at, format!("the attribute `{}` is unknown, and is ignored", key.text));
        warning.help = nearest(key.text, known.iter().copied());
        self.warnings.push(warning);
    }

    fn location(&mut self, declaration: &Declaration<'t>) -> Result<()> {
        let [process, name] = declaration.fields(["process", "name"])?;
        let process = self.processes.get(process, "process")?;
        let mut location = Location::new(self.locations[process].add(name, "location")?);
        let mut initial = false;
        for &(key, value) in &declaration.attributes {
            match key.text {
                "initial" => initial = true,
                "committed" => location.urgency = Urgency::Committed,
                "urgent" if location.urgency == Urgency::Committed => {}
                "urgent" => location.urgency = Urgency::Urgent,
                "labels" => {
                    let labels = value.split(',').filter(|label| !label.text.is_empty());
                    location.labels.extend(labels.map(|label| label.text.to_owned()));
                }
                "invariant" => {
                    if let Some(invariant) = parse(value, program::formula)? {
                        self.elaborator.invariant(&invariant, &mut location)?;
                    }
                }
                _ => self.ignore(key, &["initial", "committed", "urgent", "labels", "invariant"]),
            }
        }
        let process = &mut self.elaborator.network.processes[process];
        process.initial.extend(initial.then_some(LocationId::new(process.locations.len())));
        process.locations.push(location);
        Ok(())
    }

    fn edge(&mut self, declaration: &Declaration<'t>) -> Result<()> {
        let [process, source, target, event] =
            declaration.fields(["process", "source", "target", "event"])?;
        let process = self.processes.get(process, "process")?;
        let location = |name| self.locations[process].get(name, "location").map(LocationId::new);
        let mut edge = Edge::new(location(source)?, location(target)?);
        edge.action = Action::Event(EventId::new(self.events.get(event, "event")?));
        let mut guards = Vec::new();
        for &(key, value) in &declaration.attributes {
            match key.text {
                "provided" => {
                    guards.extend(
                        parse(value, program::formula)?.map(|it| self.elaborator.guard(&it)).transpose()?,
                    );
                }
                "do" => {
                    let statements = parse(value, program::statements)?.unwrap_or_default();
                    edge.update.extend(self.elaborator.block(&statements)?);
                }
                _ => self.ignore(key, &["provided", "do"]),
            }
        }
        edge.guard = Condition::all(guards);
        self.elaborator.network.processes[process].edges.push(edge);
        self.origins[process].push(Origin { at: declaration.keyword.at, selection: String::new() });
        Ok(())
    }

    fn vector(&mut self, declaration: &Declaration<'t>) -> Result<()> {
        let mut vector = Vec::<Participant>::new();
        for &field in &declaration.fields {
            let [process, event] = field.split('@').collect::<Vec<_>>()[..] else {
                return Err(field.expected("`process@event`"));
            };
            let process = ProcessId::new(self.processes.get(process, "process")?);
            if vector.iter().any(|other| other.process == process) {
                return Err(Flaw::new(field.at, "this process is in the synchronisation twice"));
            }
            let name = Field::new(event.text.strip_suffix('?').unwrap_or(event.text), event.at);
            let (event, weak) = (EventId::new(self.events.get(name, "event")?), event.text.ends_with('?'));
            vector.push(Participant { process, event, weak });
        }
        if vector.is_empty() {
            return Err(Flaw::new(declaration.keyword.at, "expected `sync:process@event:process@event`"));
        }
        self.elaborator.network.vectors.push(vector);
        Ok(())
    }
}

fn parse<T>(value: Field<'_>, rule: fn(&mut Parser<'_>) -> Result<T>) -> Result<Option<T>> {
    Parser::whole(value.text, value.at, Dialect::TChecker, |parser| parser.optional(rule))
}
