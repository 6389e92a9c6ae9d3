//! A network compiled for the search: names become cell numbers, and edges are indexed by location and channel.

mod code;
mod eval;
mod fault;
mod gather;
mod layout;
mod lower;
mod memory;

use std::collections::HashMap;
use std::ops::Range;

pub(crate) use code::{Address, Base, Code, Pass, Step, Test};
pub(crate) use fault::{Eval, Fault, FaultKind};
pub(crate) use layout::Layout;
pub(crate) use lower::Lowering;
pub(crate) use memory::Memory;

use crate::model::{Action, EdgeId, Expr, Network, Process, ProcessId, Urgency};
use crate::zone::Constraint;

/// A position in [`Program::arcs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ArcId(u32);

impl ArcId {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A compiled edge.
pub(crate) struct Arc {
    pub edge: EdgeId,
    /// The process's number, which is also the cell that holds its location.
    pub process: usize,
    pub source: i32,
    pub target: i32,
    pub leaves_committed: bool,
    pub guard: Test,
    pub convex: bool,
    /// Evaluates to the number of the channel.
    pub channel: Option<Code>,
    pub update: Vec<Step>,
}

/// A compiled location.
pub(crate) struct Site {
    pub urgency: Urgency,
    /// The part of the invariant that is the same in every state.
    pub fixed: Vec<Constraint>,
    /// The rest of it.
    pub invariant: Option<Test>,
    /// The numbers of clocks, and their rates.
    pub rates: Vec<(Code, Code)>,
    pub internal: Vec<ArcId>,
    pub sends: Vec<ArcId>,
    pub urgent_sends: Vec<ArcId>,
    /// The vectors whose first strong participant has an edge here.
    pub leads: Vec<usize>,
}

impl Site {
    fn is_free(&self) -> bool {
        self.urgency == Urgency::Normal
            && self.fixed.is_empty()
            && self.invariant.is_none()
            && self.rates.is_empty()
            && self.urgent_sends.is_empty()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Channel {
    pub broadcast: bool,
    pub priority: i32,
    pub senders: Vec<ArcId>,
    /// The edges that may receive on it, by process.
    pub receivers: Vec<ArcId>,
}

/// A participant of a synchronisation vector.
pub(crate) struct Part {
    pub process: usize,
    pub weak: bool,
    /// By source location.
    pub arcs: Vec<Vec<ArcId>>,
}

pub(crate) struct Program<'a> {
    pub network: &'a Network,
    pub layout: Layout,
    pub functions: Vec<Vec<Step>>,
    pub arcs: Vec<Arc>,
    /// By process and location.
    pub sites: Vec<Vec<Site>>,
    /// The processes that have an invariant, a rate or urgency anywhere.
    pub constrained: Vec<usize>,
    /// By process and location, the place in a topological order that ignores the edges that close loops.
    pub ranks: Vec<Vec<i64>>,
    pub channels: Vec<Channel>,
    pub vectors: Vec<Vec<Part>>,
    /// The vectors with weak participants only.
    pub leaderless: Vec<usize>,
    pub has_priorities: bool,
}

impl<'a> Program<'a> {
    pub fn new(network: &'a Network) -> Self {
        let mut program = Self::without_processes(network);
        program.add_processes();
        program.add_vectors();
        program.add_priorities();
        program
    }

    fn without_processes(network: &'a Network) -> Self {
        let layout = Layout::new(network);
        let lowering = Lowering { network, layout: &layout };
        let functions = network.functions.iter().map(|f| lowering.block(&f.body, f.result)).collect();
        let channel =
            |kind: &crate::model::ChannelKind| Channel { broadcast: kind.broadcast, ..Channel::default() };
        Self {
            network,
            functions,
            arcs: Vec::new(),
            sites: Vec::new(),
            constrained: Vec::new(),
            ranks: Vec::new(),
            channels: layout.channels.iter().map(channel).collect(),
            vectors: Vec::new(),
            leaderless: Vec::new(),
            has_priorities: false,
            layout,
        }
    }

    pub fn lowering(&self) -> Lowering<'_> {
        Lowering { network: self.network, layout: &self.layout }
    }

    #[inline(always)]
    pub fn arc(&self, id: ArcId) -> &Arc {
        &self.arcs[id.0 as usize]
    }

    pub fn has_rates(&self) -> bool {
        self.sites.iter().flatten().any(|site| !site.rates.is_empty())
    }

    /// The positions of a process's arcs.
    pub fn arcs_of(&self, process: usize) -> Range<usize> {
        let start = |process| self.arcs.partition_point(|arc| arc.process < process);
        start(process)..start(process + 1)
    }

    fn add_processes(&mut self) {
        let lowering = Lowering { network: self.network, layout: &self.layout };
        for (number, process) in self.network.processes.iter().enumerate() {
            let mut sites: Vec<_> =
                process.locations.iter().map(|location| lowering.site(location)).collect();
            for (index, edge) in process.edges.iter().enumerate() {
                let id = ArcId(self.arcs.len() as u32);
                let site = &mut sites[edge.source.index()];
                let mut channel = None;
                match &edge.action {
                    Action::Internal => site.internal.push(id),
                    Action::Event(_) => {}
                    Action::Send(place) | Action::Receive(place) => {
                        let code = lowering.read(place);
                        let possible = self.layout.possible_handles(&code);
                        if matches!(edge.action, Action::Receive(_)) {
                            possible.into_iter().for_each(|c| self.channels[c].receivers.push(id));
                        } else {
                            site.sends.push(id);
                            possible.iter().for_each(|&c| self.channels[c].senders.push(id));
                            if possible.into_iter().any(|c| self.layout.channels[c].urgent) {
                                site.urgent_sends.push(id);
                            }
                        }
                        channel = Some(code);
                    }
                }
                self.arcs.push(Arc {
                    edge: EdgeId { process: ProcessId::new(number), index },
                    process: number,
                    source: edge.source.index() as i32,
                    target: edge.target.index() as i32,
                    leaves_committed: site.urgency == Urgency::Committed,
                    guard: lowering.test(&edge.guard),
                    convex: edge.guard.is_convex(),
                    channel,
                    update: lowering.block(&edge.update, None),
                });
            }
            self.constrained.extend((!sites.iter().all(Site::is_free)).then_some(number));
            self.sites.push(sites);
            self.ranks.push(topological_ranks(process));
        }
    }

    fn add_vectors(&mut self) {
        let mut by_event: HashMap<_, Vec<ArcId>> = HashMap::new();
        for participant in self.network.vectors.iter().flatten() {
            by_event.entry((participant.process, participant.event)).or_default();
        }
        for (id, arc) in self.arcs.iter().enumerate() {
            if let Action::Event(event) = self.network.edge(arc.edge).action {
                let alone = &mut self.sites[arc.process][arc.source as usize].internal;
                by_event.get_mut(&(arc.edge.process, event)).unwrap_or(alone).push(ArcId(id as u32));
            }
        }
        for (number, vector) in self.network.vectors.iter().enumerate() {
            let mut parts = Vec::new();
            for participant in vector {
                let process = participant.process.index();
                let mut arcs = vec![Vec::new(); self.sites[process].len()];
                for &id in &by_event[&(participant.process, participant.event)] {
                    arcs[self.arc(id).source as usize].push(id);
                }
                parts.push(Part { process, weak: participant.weak, arcs });
            }
            match parts.iter().find(|part| !part.weak) {
                None => self.leaderless.push(number),
                Some(leader) => {
                    let sites = self.sites[leader.process].iter_mut().zip(&leader.arcs);
                    sites.filter(|(_, arcs)| !arcs.is_empty()).for_each(|(site, _)| site.leads.push(number));
                }
            }
            self.vectors.push(parts);
        }
    }

    fn add_priorities(&mut self) {
        for (place, priority) in &self.network.channel_priorities {
            for first in self.layout.possible_cells(&self.lowering().address(place)) {
                for &channel in &self.layout.initial[first..][..self.network.type_of(place).size()] {
                    self.channels[channel as usize].priority = *priority;
                }
            }
        }
        self.has_priorities = self.channels.iter().any(|channel| channel.priority != 0)
            || self.network.processes.windows(2).any(|pair| pair[0].priority != pair[1].priority);
    }
}

/// Reverse postorder of a depth-first search from the initial locations. The order of the edges does not matter.
fn topological_ranks(process: &Process) -> Vec<i64> {
    let mut targets = vec![Vec::new(); process.locations.len()];
    process.edges.iter().for_each(|edge| targets[edge.source.index()].push(edge.target.index()));
    targets.iter_mut().for_each(|targets| targets.sort_unstable_by(|a, b| b.cmp(a)));
    let (mut ranks, mut seen) = (vec![0; targets.len()], vec![false; targets.len()]);
    let mut next_rank = targets.len() as i64;
    for initial in &process.initial {
        let mut stack = vec![initial.index()];
        while let Some(&location) = stack.last() {
            seen[location] = true;
            match targets[location].pop() {
                Some(target) if !seen[target] => stack.push(target),
                Some(_) => {}
                None => {
                    next_rank -= 1;
                    ranks[location] = next_rank;
                    stack.pop();
                }
            }
        }
    }
    ranks
}

/// The values of `expressions` while every variable has its initial value, or why one has none.
/// With them comes the number of calls and rounds that they took.
pub fn evaluate(network: &Network, expressions: &[Expr]) -> Result<(Vec<i64>, usize), String> {
    let program = Program::without_processes(network);
    let mut memory = Memory::new(&program);
    let (mut values, mut steps) = (Vec::new(), 0);
    for expr in expressions {
        values.push(memory.value(&program.lowering().expr(expr)).map_err(|fault| fault.message)?);
        steps += (eval::FUEL - memory.fuel) as usize;
    }
    Ok((values, steps))
}
