//! All valid assessments as one ordered decision diagram: Lehmann and Lohmann's BDD, with a branch per level.
//!
//! The constraints are implications without cycles, so the diagram is built from the top in one pass and needs no
//! conjunctions. A node is what the choices so far demand of the groups that are still to come. A silent group
//! takes the least level that it can, which projects it away.

use std::hash::BuildHasher;

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{Id, IdVec};
use flowproof_model::{Level, TaskId};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use num_bigint::BigUint;

use super::condensation::{Condensation, Group};
use crate::interference::bounds::Bounds;
use crate::interference::implications::Implications;

const INVALID: u32 = u32::MAX;

/// The valid assessments of one workflow.
#[derive(Clone, Debug)]
pub struct Diagram {
    levels: usize,
    tasks: usize,
    layers: Vec<Layer>,
    /// For each node, layer by layer, and each level: a node of the next layer, counted from that layer's start.
    branches: Vec<u32>,
    members: Vec<TaskId>,
}

/// The nodes that decide one group of tasks, as ranges in the diagram's tables.
#[derive(Clone, Debug)]
struct Layer {
    members: std::ops::Range<usize>,
    branches: std::ops::Range<usize>,
}

/// A node of the reduced diagram.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decision {
    /// Tasks that must share their level.
    pub tasks: Vec<TaskId>,
    /// Where each level leads.
    pub branches: IdVec<Level, Target>,
}

/// Where a branch of the reduced diagram leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Every way to go on is valid.
    Valid,
    /// None is.
    Invalid,
    /// The [`Decision`] at this index.
    Decision(usize),
}

impl Diagram {
    /// Tries both variable orders with a growing allowance, since either can be exponentially worse than the other.
    pub(super) fn build(
        graph: &Implications<'_>,
        bounds: &Bounds,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let mut groups = Condensation::new(graph);
        groups.drop_shortcuts();
        let mut most_nodes = 4096 + 16 * graph.len();
        loop {
            for from_sinks in [false, true] {
                if let Some(diagram) =
                    Self::in_order(graph, bounds, (&groups, &groups.order(from_sinks)), most_nodes, budget)?
                {
                    return Ok(diagram);
                }
            }
            most_nodes = most_nodes.saturating_mul(8);
        }
    }

    fn in_order(
        graph: &Implications<'_>,
        bounds: &Bounds,
        (groups, order): (&Condensation, &[Group]),
        most_nodes: usize,
        budget: &Budget,
    ) -> Result<Option<Self>, Exhausted> {
        let (labelling, lattice) = (graph.labelling, graph.labelling.lattice);
        let (slots, width) = assign_slots(groups, order);
        let levels = lattice.levels().len();
        let mut diagram = Self {
            levels,
            tasks: labelling.labels.len(),
            layers: Vec::new(),
            branches: Vec::new(),
            members: Vec::new(),
        };
        let least = |group: Group| bounds.least[groups.members[group][0]].level;
        let level = |byte: u8| Level::from_index(byte.into());

        let (mut current, mut next) = (Demands::new(width), Demands::new(width));
        let mut demand = vec![0u8; width];
        current.intern(&demand);
        for &group in order {
            let (members, branches) = (diagram.members.len(), diagram.branches.len());
            let tasks = groups.members[group].iter().filter_map(|&node| graph.task(node));
            diagram.members.extend(tasks.filter(|&task| !labelling.declassifies(task)));
            let (silent, most) =
                (diagram.members.len() == members, bounds.most[groups.members[group][0]].level);
            for before in current.bytes.chunks(width) {
                let floor = lattice.join(least(group), level(before[slots[group]]));
                for choice in lattice.levels() {
                    if !lattice.leq(floor, choice) || !lattice.leq(choice, if silent { floor } else { most })
                    {
                        diagram.branches.push(INVALID);
                        continue;
                    }
                    demand.copy_from_slice(before);
                    demand[slots[group]] = 0;
                    for &later in
                        groups.successors[group].iter().filter(|&&later| !lattice.leq(choice, least(later)))
                    {
                        demand[slots[later]] =
                            lattice.join(level(demand[slots[later]]), choice).index() as u8;
                    }
                    diagram.branches.push(next.intern(&demand));
                }
                let nodes = diagram.branches.len() / levels;
                if nodes > most_nodes {
                    return Ok(None);
                }
                if nodes.is_multiple_of(1024) {
                    budget.poll(
                        1024,
                        diagram.branches.capacity() * 4 + (next.bytes.capacity() + next.table.len() * 64) * 2,
                    )?;
                }
            }
            diagram.layers.push(Layer {
                members: members..diagram.members.len(),
                branches: branches..diagram.branches.len(),
            });
            std::mem::swap(&mut current, &mut next);
            next.clear();
        }
        Ok(Some(diagram))
    }

    fn nodes(&self, layer: &Layer) -> std::slice::Chunks<'_, u32> {
        self.branches[layer.branches.clone()].chunks(self.levels)
    }

    /// The number of valid assessments.
    pub fn count(&self) -> BigUint {
        let (mut below, mut here) = (vec![BigUint::from(1u8)], Vec::new());
        for layer in self.layers.iter().rev() {
            let ways =
                |node: &[u32]| node.iter().filter(|&&to| to != INVALID).map(|&to| &below[to as usize]).sum();
            here.extend(self.nodes(layer).map(ways));
            std::mem::swap(&mut below, &mut here);
            here.clear();
        }
        below.swap_remove(0)
    }

    /// Each valid assessment as a level per task, `None` for declassifiers. The lowest comes first.
    pub fn assessments(&self) -> impl Iterator<Item = IdVec<TaskId, Option<Level>>> + '_ {
        // A path is a node and a level in each layer. Every node has a way down, so no choice is a dead end.
        let branches = |depth: usize, node: usize| {
            &self.branches[self.layers[depth].branches.start + node * self.levels..][..self.levels]
        };
        let complete = move |mut path: Vec<(usize, usize)>| {
            for depth in path.len()..self.layers.len() {
                let node = path.last().map_or(0, |&(node, level)| branches(depth - 1, node)[level] as usize);
                path.push((node, branches(depth, node).iter().position(|&to| to != INVALID)?));
            }
            Some(path)
        };
        let advance = move |path: &Vec<(usize, usize)>| {
            let mut path = path.clone();
            loop {
                let (node, level) = path.pop()?;
                if let Some(higher) =
                    (level + 1..self.levels).find(|&higher| branches(path.len(), node)[higher] != INVALID)
                {
                    path.push((node, higher));
                    return complete(path);
                }
            }
        };
        std::iter::successors(complete(Vec::new()), advance).map(|path| {
            let mut levels = IdVec::filled(self.tasks, None);
            for (layer, (_, level)) in self.layers.iter().zip(path) {
                self.members[layer.members.clone()]
                    .iter()
                    .for_each(|&task| levels[task] = Some(Level::from_index(level)));
            }
            levels
        })
    }

    /// The root and the nodes of the diagram without duplicate nodes and without decisions that make no difference.
    pub fn reduced(&self) -> (Target, Vec<Decision>) {
        let mut decisions = Vec::new();
        let mut below = vec![Target::Valid];
        for layer in self.layers.iter().rev() {
            let mut known = HashMap::new();
            let reduce = |node: &[u32]| {
                let branches: IdVec<Level, _> = node
                    .iter()
                    .map(|&to| below.get(to as usize).copied().unwrap_or(Target::Invalid))
                    .collect();
                match branches.iter().find(|&&target| target != Target::Invalid) {
                    Some(&only)
                        if layer.members.is_empty() || branches.iter().all(|&target| target == only) =>
                    {
                        only
                    }
                    _ => *known.entry(branches.to_vec()).or_insert_with(|| {
                        decisions
                            .push(Decision { tasks: self.members[layer.members.clone()].to_vec(), branches });
                        Target::Decision(decisions.len() - 1)
                    }),
                }
            };
            below = self.nodes(layer).map(reduce).collect();
        }
        (below[0], decisions)
    }
}

/// A byte of a node's key for each group, from its first predecessor to its own turn; and how many bytes that takes.
/// Groups without predecessors share byte zero, which is never set.
fn assign_slots(groups: &Condensation, order: &[Group]) -> (IdVec<Group, usize>, usize) {
    let mut slots = IdVec::filled(order.len(), 0);
    let (mut width, mut free) = (1, Vec::new());
    for &group in order {
        free.extend(Some(slots[group]).filter(|&slot| slot != 0));
        for &later in &groups.successors[group] {
            if slots[later] == 0 {
                slots[later] = free.pop().unwrap_or(width);
                width = width.max(slots[later] + 1);
            }
        }
    }
    (slots, width)
}

/// The nodes of one layer, each a byte per slot: the least level that the choices above leave to that slot's group.
struct Demands {
    width: usize,
    bytes: Vec<u8>,
    table: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Demands {
    fn new(width: usize) -> Self {
        Self { width, bytes: Vec::new(), table: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }

    fn intern(&mut self, demand: &[u8]) -> u32 {
        let Self { width, bytes, table, hasher } = self;
        let (fresh, stored) = (table.len() as u32, |node: &u32| &bytes[*node as usize * *width..][..*width]);
        let entry = table.entry(
            hasher.hash_one(demand),
            |node| stored(node) == demand,
            |node| hasher.hash_one(stored(node)),
        );
        let node = *entry.or_insert(fresh).get();
        if node == fresh {
            bytes.extend_from_slice(demand);
        }
        node
    }

    fn clear(&mut self) {
        self.bytes.clear();
        self.table.clear();
    }
}
