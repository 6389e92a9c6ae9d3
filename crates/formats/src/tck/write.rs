//! Writes a network as TChecker's declarations.

use std::collections::BTreeSet;

use flowproof_model::Diagnostic;
use flowproof_model::name::Taken;
use flowproof_timed::model::*;

use super::events::without_channels;
use super::terms::{Cells, Terms, number};
use crate::automata::cases::split_guards;
use crate::automata::identifiers::without_signs;
use crate::{ReadError, Source};

const KEYWORDS: &str =
    "system process event clock int location edge sync if then else end while do local nop";

/// Writes `network` as the system `name`, or says which of its features TChecker lacks.
pub fn write(network: &Network, name: &str) -> Result<String, Diagnostic> {
    let written = text(network, name).and_then(|text| {
        // What cannot be read again, such as a constant of more than 32 bits, is not written.
        match Source::new("", text.clone().into_bytes()).and_then(|source| super::read(&source)) {
            Ok(_) => Ok(text),
            Err(ReadError::Invalid(cause) | ReadError::Unsupported(cause)) => {
                Err(format!("what the language cannot say ({})", cause.message))
            }
        }
    });
    written.map_err(|feature| {
        Diagnostic::new(format!("this model does not fit TChecker, since it has {feature}"))
    })
}

fn fresh(taken: &mut Taken, name: &str) -> String {
    let name = without_signs(name);
    taken.fresh(if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }, &[])
}

fn is_conjunction(guard: &Condition) -> bool {
    match guard {
        Condition::All(parts) => parts.iter().all(is_conjunction),
        Condition::Any(_) => false,
        atom => atom.is_convex(),
    }
}

fn text(network: &Network, name: &str) -> Result<String, String> {
    let has_levels = network.processes.windows(2).any(|pair| pair[0].priority != pair[1].priority);
    if has_levels || network.channel_priorities.iter().any(|&(_, level)| level != 0) {
        return Err("priorities".into());
    }
    let mut network = without_channels(network)?;
    split_guards(&mut network, is_conjunction)?;
    let weak: BTreeSet<_> =
        network.vectors.iter().flatten().filter(|it| it.weak).map(|it| (it.process, it.event)).collect();

    let mut out = format!("system:{}\n\n", fresh(&mut Taken::default(), name));
    let mut taken = Taken::default();
    let mut events: Vec<_> = network.events.iter().map(|event| fresh(&mut taken, event)).collect();
    let mut edges = network.processes.iter().flat_map(|process| &process.edges);
    events
        .extend(edges.any(|edge| matches!(edge.action, Action::Internal)).then(|| fresh(&mut taken, "tau")));
    out.extend(events.iter().map(|event| format!("event:{event}\n")));
    out.push('\n');
    // Queries name variables and labels alike.
    let mut names = Taken::default();
    let cells =
        (0..network.variables.len()).map(|it| declare(&network, VariableId::new(it), &mut names, &mut out));
    let terms = Terms { network: &network, cells: cells.collect() };

    let mut taken = Taken::default();
    let processes: Vec<_> =
        network.processes.iter().map(|process| fresh(&mut taken, &process.name)).collect();
    let has_labels = network.processes.iter().flat_map(|it| &it.locations).any(|it| !it.labels.is_empty());
    for (index, (process, name)) in network.processes.iter().zip(&processes).enumerate() {
        out += &format!("\nprocess:{name}\n");
        let mut taken = Taken::default();
        let locations: Vec<_> =
            process.locations.iter().map(|location| fresh(&mut taken, &location.name)).collect();
        for (at, (location, own)) in process.locations.iter().zip(&locations).enumerate() {
            // TChecker's queries know only labels.
            let labels = match has_labels {
                true => location.labels.iter().map(|label| without_signs(label)).collect(),
                false => vec![fresh(&mut names, &format!("{name}_{own}"))],
            };
            let attributes =
                of_location(&terms, location, process.initial.contains(&LocationId::new(at)), &labels)?;
            out += &format!("location:{name}:{own}{{{}}}\n", attributes.join(" : "));
        }
        for edge in &process.edges {
            let event = match edge.action {
                Action::Event(event)
                    if edge.guard != Condition::TRUE && weak.contains(&(ProcessId::new(index), event)) =>
                {
                    return Err("a guard on a weak synchronisation".into());
                }
                Action::Event(event) => &events[event.index()],
                _ => &events[network.events.len()],
            };
            let (source, target) = (&locations[edge.source.index()], &locations[edge.target.index()]);
            out +=
                &format!("edge:{name}:{source}:{target}:{event}{{{}}}\n", of_edge(&terms, edge)?.join(" : "));
        }
    }
    out.push('\n');
    for vector in &network.vectors {
        let part = |it: &Participant| {
            format!(
                ":{}@{}{}",
                processes[it.process.index()],
                events[it.event.index()],
                if it.weak { "?" } else { "" }
            )
        };
        out += &format!("sync{}\n", vector.iter().map(part).collect::<String>());
    }
    Ok(out)
}

fn declare(network: &Network, id: VariableId, taken: &mut Taken, out: &mut String) -> Cells {
    let (variable, name) = (network.variable(id), network.qualified_name(id));
    let (values, mut types) = (variable.initial_values(), Vec::new());
    variable.ty.for_each_scalar(&mut |ty| types.push(ty.clone()));
    match variable.storage {
        Storage::Constant => {
            return Cells::Scalars(values.iter().map(|&value| number(value.into())).collect());
        }
        Storage::Meta => return Cells::Refused("a meta variable"),
        _ => {}
    }
    let mut declared = |name: &str, size: usize, at: usize| {
        let (name, (min, max)) = (fresh(taken, name), types[at].range());
        match (&types[at], variable.storage) {
            (Type::Clock, Storage::State) => *out += &format!("clock:{size}:{name}\n"),
            (Type::Int(..) | Type::Bool, Storage::State) => {
                *out += &format!("int:{size}:{min}:{max}:{}:{name}\n", values[at])
            }
            _ => {}
        }
        name
    };
    if values.len() > 1 && (1..values.len()).all(|at| (&types[at], values[at]) == (&types[0], values[0])) {
        return Cells::Array(declared(&name, values.len(), 0));
    }
    Cells::Scalars(
        (0..values.len()).map(|at| declared(&format!("{name}{}", variable.ty.path_to(at)), 1, at)).collect(),
    )
}

fn of_location(
    terms: &Terms<'_>,
    location: &Location,
    initial: bool,
    labels: &[String],
) -> Result<Vec<String>, String> {
    if !location.rates.is_empty() {
        return Err("a stopwatch".into());
    }
    let mut attributes = Vec::from_iter(initial.then(|| "initial:".to_owned()));
    match location.urgency {
        Urgency::Normal => {}
        Urgency::Urgent => attributes.push("urgent:".into()),
        Urgency::Committed => attributes.push("committed:".into()),
    }
    if location.invariant != Condition::TRUE {
        attributes.push(format!("invariant: {}", terms.condition(&location.invariant)?));
    }
    attributes.extend((!labels.is_empty()).then(|| format!("labels: {}", labels.join(","))));
    Ok(attributes)
}

fn of_edge(terms: &Terms<'_>, edge: &Edge) -> Result<Vec<String>, String> {
    let (mut attributes, mut uses) = (Vec::new(), Uses::default());
    if edge.guard != Condition::TRUE {
        attributes.push(format!("provided: {}", terms.condition(&edge.guard)?));
    }
    uses.block(&edge.update);
    let mut locals = String::new();
    for id in uses.variables.into_iter().filter(|&id| terms.network.variable(id).storage == Storage::Local) {
        match &terms.cells[id.index()] {
            Cells::Array(name) => {
                locals += &format!("local {name}[{}]; ", terms.network.variable(id).ty.size())
            }
            Cells::Scalars(names) => locals.extend(names.iter().map(|name| format!("local {name}; "))),
            Cells::Refused(_) => {}
        }
    }
    if !edge.update.is_empty() {
        attributes.push(format!("do: {locals}{}", terms.block(&edge.update)?));
    }
    Ok(attributes)
}
