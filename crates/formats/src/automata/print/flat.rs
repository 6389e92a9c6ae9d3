//! Any network as a sheet, with a template for each process.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use flowproof_model::name::Taken;
use flowproof_timed::model::*;

use super::code::Typedefs;
use super::printer::{Mention, Printer};
use super::sheet::{Arrow, Drawing, Labels, Node, Sheet};
use crate::automata::identifier;
use crate::automata::identifiers::Identifiers;

/// The errors are the features that have no counterpart in UPPAAL.
pub(crate) struct Flat<'a> {
    network: &'a Network,
    names: Identifiers,
    functions: Vec<String>,
    /// Only a query can test a location, so a variable follows each process whose location the model tests.
    mirrors: BTreeMap<ProcessId, String>,
    typedefs: Typedefs,
    refused: OnceCell<String>,
}

impl<'a> Flat<'a> {
    /// For UPPAAL to read the sheet, `network` must have convex guards and no vectors.
    pub fn new(network: &'a Network) -> Self {
        let mut global = Uses::default();
        network.functions.iter().for_each(|function| global.block(&function.body));
        network.channel_priorities.iter().for_each(|(channel, _)| global.place(channel));
        for (number, process) in network.processes.iter().enumerate() {
            let mut uses = Uses::default();
            uses.process(process);
            let is_foreign = |id: &VariableId| network.variable(*id).owner != Some(ProcessId::new(number));
            global.variables.extend(uses.variables.into_iter().filter(is_foreign));
            global.locations.extend(uses.locations);
        }
        let mut names = Identifiers::new(network, &|id| global.variables.contains(&id));
        let functions =
            network.functions.iter().map(|it| names.taken.fresh(identifier(&it.name), &[])).collect();
        let mirror =
            |id: ProcessId| (id, names.taken.fresh(format!("{}_at", names.processes[id.index()]), &[]));
        let tested = flowproof_index::distinct(global.locations.iter().map(|&(process, _)| process));
        let mirrors = tested.into_iter().map(mirror).collect();
        Self { network, names, functions, mirrors, typedefs: Typedefs::default(), refused: OnceCell::new() }
    }

    fn print<T>(&self, in_query: bool, work: impl FnOnce(&Printer<'_>) -> T) -> T {
        let names = &self.names;
        let spell = |mention| match mention {
            Mention::Variable(id) => match names.homes[id.index()].filter(|_| in_query) {
                Some(home) => format!("{}.{}", names.processes[home.index()], names.variables[id.index()]),
                None => names.variables[id.index()].clone(),
            },
            Mention::Function(id) => self.functions[id.index()].clone(),
            Mention::At(process, at) if in_query => {
                format!(
                    "{}.{}",
                    names.processes[process.index()],
                    names.locations[process.index()][at.index()]
                )
            }
            Mention::At(process, at) => format!("({} == {})", self.mirrors[&process], at.index()),
        };
        work(&Printer { network: self.network, spell: &spell, refused: &self.refused })
    }

    pub fn query(&mut self, query: &Query) -> Option<String> {
        let text = self.print(true, |printer| printer.query(query));
        self.refused.take().is_none().then_some(text)
    }

    pub fn sheet(&mut self) -> Result<Sheet, String> {
        let network = self.network;
        let (mut global, mut local) = (String::new(), vec![String::new(); network.processes.len()]);
        for (index, variable) in network.variables.iter().enumerate() {
            if !matches!(variable.storage, Storage::Local | Storage::Reference) {
                let text = self.names.homes[index].map_or(&mut global, |home| &mut local[home.index()]);
                *text +=
                    &self.typedefs.variable(variable, &self.names.variables[index], &mut self.names.taken);
            }
        }
        for (&id, name) in &self.mirrors {
            let (last, start) = (network.process(id).locations.len() - 1, initial(network.process(id))?);
            let locations = self.names.locations[id.index()].iter().enumerate();
            let legend =
                locations.map(|(number, name)| format!("{number} {name}")).collect::<Vec<_>>().join(", ");
            global += &format!("int[0,{last}] {name} = {start}; // {legend}\n");
        }
        global += &self.priorities();
        for (index, function) in network.functions.iter().enumerate() {
            global += &self.function(&self.functions[index].clone(), function);
        }
        let drawings =
            local.into_iter().enumerate().map(|(index, text)| self.drawing(ProcessId::new(index), text));
        let drawings = drawings.collect::<Result<_, _>>()?;
        let sheet =
            Sheet { declaration: self.typedefs.text.clone() + &global, drawings, system: self.system()? };
        self.refused.take().map_or(Ok(sheet), Err)
    }

    fn function(&mut self, name: &str, function: &Function) -> String {
        let (network, mut uses, mut own) = (self.network, Uses::default(), Taken::default());
        uses.block(&function.body);
        let is_local = |id: &&VariableId| network.variable(**id).storage == Storage::Local;
        let locals: BTreeSet<_> =
            uses.variables.iter().filter(is_local).filter(|id| !function.parameters.contains(id)).collect();
        for &id in function.parameters.iter().chain(locals.iter().copied()) {
            self.names.variables[id.index()] =
                own.fresh(identifier(&network.variable(id).name), &[&self.names.taken]);
        }
        let (names, taken, typedefs) = (&self.names.variables, &mut self.names.taken, &mut self.typedefs);
        let result =
            function.result.map_or("void".into(), |id| typedefs.word(&network.variable(id).ty, taken));
        let parameter = |id: &VariableId| {
            let sign = if network.variable(*id).storage == Storage::Reference { "&" } else { "" };
            typedefs.declarator(&network.variable(*id).ty, &format!("{sign}{}", names[id.index()]), taken)
        };
        let parameters = function.parameters.iter().map(parameter).collect::<Vec<_>>().join(", ");
        let local = |&id: &VariableId| {
            format!("    {}", typedefs.variable(network.variable(id), &names[id.index()], taken))
        };
        let locals: String = locals.into_iter().map(local).collect();
        let body = self.print(false, |printer| printer.block(&function.body, 1));
        format!("\n{result} {name}({parameters}) {{\n{locals}{body}}}\n")
    }

    fn drawing(&mut self, id: ProcessId, mut declaration: String) -> Result<Drawing, String> {
        let process = self.network.process(id);
        let node = |(location, name): (&Location, &String)| {
            let invariant = self.print(false, |printer| printer.invariant(location));
            let labels = present([("invariant", invariant), ("comments", location.labels.join(", "))]);
            Node { name: Some(name.clone()), urgency: location.urgency, labels }
        };
        let nodes = process.locations.iter().zip(&self.names.locations[id.index()]).map(node).collect();
        let mut arrows = Vec::new();
        for edge in &process.edges {
            let mut update = self.update(&edge.update, &mut declaration)?;
            if let Some(mirror) = self.mirrors.get(&id).filter(|_| edge.source != edge.target) {
                update.push(format!("{mirror} = {}", edge.target.index()));
            }
            let labels = self.print(false, |printer| {
                let guard = if edge.guard == Condition::TRUE {
                    String::new()
                } else {
                    printer.condition(&edge.guard)
                };
                let action = printer.action(&edge.action);
                let kind =
                    if matches!(edge.action, Action::Event(_)) { "comments" } else { "synchronisation" };
                let action = if action == "tau" { String::new() } else { action };
                present([("guard", wrapped(&guard)), (kind, action), ("assignment", update.join(",\n"))])
            });
            arrows.push(Arrow {
                source: edge.source.index(),
                target: edge.target.index(),
                controllable: true,
                labels,
            });
        }
        let name = self.names.processes[id.index()].clone();
        Ok(Drawing { name, declaration, nodes, initial: initial(process)?, arrows, ..Drawing::default() })
    }

    /// The expressions of an update. Statements and locals need a function, which joins `declaration`.
    fn update(&mut self, update: &[Statement], declaration: &mut String) -> Result<Vec<String>, String> {
        let mut uses = Uses::default();
        uses.block(update);
        let has_locals = uses.variables.iter().any(|&id| self.network.variable(id).storage == Storage::Local);
        if !self.mirrors.is_empty() && !uses.through_calls(self.network).locations.is_empty() {
            return Err("an update that tests a location".into());
        }
        let plain = |statement: &Statement| match statement {
            Statement::Do(expr) if !has_locals => Some(self.print(false, |printer| printer.expr(expr))),
            _ => None,
        };
        Ok(update.iter().map(plain).collect::<Option<_>>().unwrap_or_else(|| {
            let name = self.names.taken.fresh("update".into(), &[]);
            let function = Function {
                name: name.clone(),
                owner: None,
                parameters: vec![],
                result: None,
                body: update.to_vec(),
            };
            *declaration += &self.function(&name, &function);
            vec![name + "()"]
        }))
    }

    fn priorities(&self) -> String {
        if self.network.channel_priorities.is_empty() {
            return String::new();
        }
        let channels = self.network.channel_priorities.iter();
        let channels =
            channels.map(|(channel, level)| (*level, self.print(false, |printer| printer.place(channel))));
        format!("chan priority {};\n", levels(channels.chain([(0, "default".into())])))
    }

    fn system(&self) -> Result<String, String> {
        let processes = &self.network.processes;
        let mut broadcasts = false;
        for variable in &self.network.variables {
            variable
                .ty
                .for_each_scalar(&mut |ty| broadcasts |= matches!(ty, Type::Channel(kind) if kind.broadcast));
        }
        // The `system` line gives both the priorities and the order of a broadcast's updates.
        if broadcasts && !processes.is_sorted_by_key(|process| process.priority) {
            return Err("broadcasts among processes that are not in the order of their priorities".into());
        }
        let names =
            processes.iter().map(|process| process.priority).zip(self.names.processes.iter().cloned());
        Ok(format!("system {};", levels(names)))
    }
}

fn initial(process: &Process) -> Result<usize, String> {
    match process.initial[..] {
        [only] => Ok(only.index()),
        _ => Err(format!("several initial locations in the process {}", process.name)),
    }
}

/// `a, b < c`.
fn levels(names: impl Iterator<Item = (i32, String)>) -> String {
    let mut levels: BTreeMap<_, Vec<_>> = BTreeMap::new();
    names.for_each(|(level, name)| levels.entry(level).or_default().push(name));
    levels.into_values().map(|level| level.join(", ")).collect::<Vec<_>>().join(" < ")
}

fn present<const N: usize>(labels: [(&'static str, String); N]) -> Labels {
    labels.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// A long guard, with a line for each conjunct.
fn wrapped(guard: &str) -> String {
    if guard.len() > 40 { guard.replace(" && ", " &&\n") } else { guard.into() }
}
