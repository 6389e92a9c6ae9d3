//! A run of timed automata, by the names in the model.

use flowproof_formats::automata::action;
use flowproof_timed::model::{EdgeId, LocationId, Network, ProcessId};
use flowproof_timed::{Obstacle, Simulation, Simulator, Time};

use super::Fact;
use super::offer::{Facts, Move, Offer};
use crate::timed::Automata;

/// Between the edges of one transition in a key.
const AND: &str = " & ";

#[derive(Clone)]
pub(super) struct Play<'a> {
    pub automata: &'a Automata,
    pub simulation: Simulation<'a>,
}

fn failure(automata: &Automata, obstacle: &Obstacle) -> String {
    match *obstacle {
        Obstacle::Error { edge: Some(edge), .. } => {
            format!("the model fails: {obstacle}, on the edge {}", automata.model().network.describe(edge))
        }
        _ => format!("the model fails: {obstacle}"),
    }
}

/// `Process: source -> target`, with its number among the edges between these two locations.
fn edge_key(network: &Network, id: EdgeId) -> String {
    let (edge, earlier) = (network.edge(id), &network.process(id.process).edges[..id.index]);
    match earlier.iter().filter(|it| (it.source, it.target) == (edge.source, edge.target)).count() {
        0 => network.describe(id),
        twins => format!("{} #{}", network.describe(id), twins + 1),
    }
}

pub(super) fn key(automata: &Automata, edges: &[EdgeId]) -> String {
    Vec::from_iter(edges.iter().map(|&edge| edge_key(&automata.model().network, edge))).join(AND)
}

/// Where each automaton starts, or nothing if none of them has a choice.
pub(super) fn start_names(automata: &Automata, locations: &[LocationId]) -> Vec<String> {
    let processes = &automata.model().network.processes;
    let names = processes.iter().zip(locations).map(|(it, at)| it.locations[at.index()].name.clone());
    names.filter(|_| processes.iter().any(|it| it.initial.len() > 1)).collect()
}

impl<'a> Play<'a> {
    pub fn start(
        automata: &'a Automata,
        simulator: &'a Simulator<'a>,
        names: &[String],
    ) -> Result<Self, String> {
        let processes = &automata.model().network.processes;
        let found = processes.iter().zip(names).map(|(process, name)| {
            process.initial.iter().copied().find(|at| process.locations[at.index()].name == *name)
        });
        let simulation = match found.collect::<Option<Vec<_>>>() {
            _ if names.is_empty() => simulator.start().map(Some),
            Some(locations) if names.len() == processes.len() => simulator.start_at(&locations),
            _ => Ok(None),
        };
        let simulation = simulation.map_err(|obstacle| failure(automata, &obstacle))?;
        let misfit = || format!("the model cannot start in {}", names.join(", "));
        Ok(Self { automata, simulation: simulation.ok_or_else(misfit)? })
    }

    pub fn offers(&mut self) -> Result<Vec<Offer>, String> {
        let (automata, model) = (self.automata, self.automata.model());
        let label = |&edge: &EdgeId| {
            let remarks = [action(&model.network, edge), model.selection(edge).to_owned()];
            match Vec::from_iter(remarks.into_iter().filter(|it| !it.is_empty())).join(", ") {
                remarks if remarks.is_empty() => model.network.describe(edge),
                remarks => format!("{} ({remarks})", model.network.describe(edge)),
            }
        };
        let transitions = self.simulation.transitions().map_err(|obstacle| failure(automata, &obstacle))?;
        let offers = transitions.into_iter().map(|transition| Offer {
            key: key(automata, &transition.edges),
            label: Vec::from_iter(transition.edges.iter().map(label)).join(", "),
            element: None,
            window: transition.window,
            is_glue: false,
            step: Move::Edges(transition.edges),
        });
        Ok(offers.collect())
    }

    pub fn advance(&mut self, delay: Time, edges: &[EdgeId]) -> Result<Option<Vec<Fact>>, String> {
        match self.simulation.wait(delay) {
            false => return Ok(None),
            true if edges.is_empty() => return Ok(Some(Vec::new())),
            true => {}
        }
        let step = self.simulation.take(edges).map_err(|obstacle| failure(self.automata, &obstacle))?;
        Ok(step.map(|step| self.variables(step.variables).chain(clocks(step.clocks)).collect()))
    }

    pub fn knows(&self, key: &str) -> bool {
        let network = &self.automata.model().network;
        let edges = network.processes.iter().enumerate().flat_map(|(process, it)| {
            (0..it.edges.len()).map(move |index| EdgeId { process: ProcessId::new(process), index })
        });
        key.split(AND).all(|part| {
            edges.clone().any(|it| part.starts_with(&network.describe(it)) && edge_key(network, it) == part)
        })
    }

    fn variables(&self, values: Vec<(String, i32)>) -> impl Iterator<Item = Fact> {
        values.into_iter().map(|pair| match self.automata.model().value_names.get(&pair) {
            Some(value) => Fact::new(pair.0, value),
            None => Fact::new(pair.0, pair.1),
        })
    }

    pub fn facts(&self) -> Facts {
        let (snapshot, processes) = (self.simulation.snapshot(), &self.automata.model().network.processes);
        let locations = processes.iter().zip(snapshot.locations);
        Facts {
            locations: locations
                .map(|(it, at)| Fact::new(&it.name, &it.locations[at.index()].name))
                .collect(),
            variables: self.variables(snapshot.variables).collect(),
            clocks: clocks(snapshot.clocks).collect(),
        }
    }
}

fn clocks(values: Vec<(String, Time)>) -> impl Iterator<Item = Fact> {
    values.into_iter().map(|(name, value)| Fact::new(name, value))
}
