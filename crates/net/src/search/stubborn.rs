//! Stubborn sets (Valmari): the few enabled transitions that are enough to fire in a marking.
//!
//! A set is closed under a dependency graph. A disabled member points to the transitions that can lift one reason
//! why it is disabled, its scapegoat. An enabled member points to those that it cannot be moved ahead of. Lists
//! such as "all consumers of this place" are nodes of their own, which keeps the graph linear in the net.

use super::store::{Cursor, Store};
use crate::{Id, IdVec, Marking, Net, PlaceId, Rows, TransitionId, id_type};

id_type!(Node);

/// A list of transitions around one place.
#[derive(Clone, Copy)]
enum Group {
    Increasers,
    Decreasers,
    Consumers,
    Inhibited,
    Resetters,
}

const GROUPS: usize = 5;

/// What a reduced search must not lose.
#[derive(Clone, Copy)]
pub(crate) enum Preserve<'a> {
    /// Whether one goal transition can fire.
    Goal,
    /// All dead markings. If each reduced state can reach one, then so can each state of the net, and the greatest
    /// count on each `watched` place is kept too (Valmari and Hansen, "Stubborn set intuition explained").
    Termination { watched: &'a IdVec<PlaceId, bool> },
}

/// Computes stubborn sets of one net.
#[derive(Clone)]
pub(crate) struct Stubborn<'a> {
    net: &'a Net,
    /// For a transition, its edges while it is enabled.
    edges: Rows<Node, Node>,
    /// Each transition under the least shared of its input places, to list the enabled ones from the marked places.
    anchored: Rows<PlaceId, TransitionId>,
    sources: Vec<TransitionId>,
    /// When each node was visited. Times up to `epoch` belong to earlier markings.
    visited: IdVec<Node, u64>,
    epoch: u64,
    clock: u64,
    standing: IdVec<Node, Standing>,
    stack: Vec<Node>,
    frames: Vec<Frame>,
    seeds: Vec<TransitionId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Open {
        enabled: bool,
    },
    /// Leads to no enabled transition.
    Idle,
    /// Leads to a set that has been found already.
    Spent,
}

#[derive(Clone)]
struct Frame {
    node: Node,
    /// The one edge of a disabled transition.
    scapegoat: Option<Node>,
    next_edge: usize,
    low: u64,
}

impl<'a> Stubborn<'a> {
    pub fn new(net: &'a Net, preserve: Preserve<'_>) -> Self {
        let edges = dependencies(net, preserve);
        let anchor =
            |t| net.inputs(t).iter().map(|arc| arc.place).min_by_key(|&place| net.consumers(place).len());
        let nodes = edges.ids().len();
        Self {
            net,
            edges,
            anchored: Rows::grouped(
                net.places().len(),
                net.transitions().filter_map(|t| Some((anchor(t)?, t))),
            ),
            sources: net.transitions().filter(|&t| net.inputs(t).is_empty()).collect(),
            visited: IdVec::filled(nodes, 0),
            epoch: 0,
            clock: 0,
            standing: IdVec::filled(nodes, Standing::Idle),
            stack: Vec::new(),
            frames: Vec::new(),
            seeds: Vec::new(),
        }
    }

    /// All transitions that are enabled at a cursor.
    pub fn all_enabled(&self, store: &Store<'_>, at: &Cursor, enabled: &mut Vec<TransitionId>) {
        enabled.clear();
        let candidates = store.marked(at.state).flat_map(|place| &self.anchored[place]).chain(&self.sources);
        enabled.extend(candidates.filter(|&&t| self.net.is_enabled(&at.marking, t)));
    }

    /// The enabled part of the closure of `goal`, which is disabled, nearest to it first.
    pub fn towards(&mut self, marking: &Marking, goal: TransitionId, chosen: &mut Vec<TransitionId>) {
        chosen.clear();
        self.epoch = self.clock;
        self.clock += 1;
        self.stack.clear();
        self.stack.push(node_of(goal));
        self.visited[node_of(goal)] = self.clock;
        let mut next = 0;
        while let Some(&node) = self.stack.get(next) {
            next += 1;
            let scapegoat = self.scapegoat(marking, node);
            chosen.extend(self.transition(node).filter(|_| scapegoat.is_none()));
            for &target in scapegoat.as_ref().map_or(&self.edges[node], std::slice::from_ref) {
                if std::mem::replace(&mut self.visited[target], self.clock) <= self.epoch {
                    self.stack.push(target);
                }
            }
        }
    }

    /// Narrows all enabled transitions to those of a small stubborn set. It leaves at least one.
    pub fn narrow(&mut self, marking: &Marking, chosen: &mut Vec<TransitionId>) {
        self.epoch = self.clock;
        let mut seeds = std::mem::take(&mut self.seeds);
        seeds.clone_from(chosen);
        for &seed in &seeds {
            if chosen.len() == 1 {
                break;
            }
            if self.visited[node_of(seed)] <= self.epoch {
                self.first_component(marking, node_of(seed), chosen);
            }
        }
        self.seeds = seeds;
    }

    /// Tarjan's algorithm, up to the first component with an enabled transition. That one leads to no other, so its
    /// enabled transitions are a stubborn set; they replace `chosen` if they are fewer.
    fn first_component(&mut self, marking: &Marking, seed: Node, chosen: &mut Vec<TransitionId>) {
        self.stack.clear();
        self.frames.clear();
        self.enter(marking, seed);
        while let Some(frame) = self.frames.last_mut() {
            let edges = frame.scapegoat.as_ref().map_or(&self.edges[frame.node], std::slice::from_ref);
            if let Some(&target) = edges.get(frame.next_edge) {
                frame.next_edge += 1;
                match self.standing[target] {
                    _ if self.visited[target] <= self.epoch => self.enter(marking, target),
                    Standing::Open { .. } => frame.low = frame.low.min(self.visited[target]),
                    Standing::Idle => {}
                    Standing::Spent => break,
                }
                continue;
            }
            let (node, low) = (frame.node, frame.low);
            self.frames.pop();
            if low < self.visited[node] {
                self.frames.last_mut().into_iter().for_each(|caller| caller.low = caller.low.min(low));
                continue;
            }
            let start =
                self.stack.iter().rposition(|&member| member == node).expect("an open node is on the stack");
            let enabled = self.stack[start..]
                .iter()
                .filter(|&&member| self.standing[member] == Standing::Open { enabled: true });
            let count = enabled.clone().count();
            if count == 0 {
                self.stack.drain(start..).for_each(|member| self.standing[member] = Standing::Idle);
                continue;
            }
            if count < chosen.len() {
                chosen.clear();
                chosen.extend(enabled.map(|member| TransitionId::from_index(member.index())));
            }
            break;
        }
        self.stack.iter().for_each(|&member| self.standing[member] = Standing::Spent);
    }

    fn enter(&mut self, marking: &Marking, node: Node) {
        self.clock += 1;
        self.visited[node] = self.clock;
        let scapegoat = self.scapegoat(marking, node);
        self.standing[node] =
            Standing::Open { enabled: scapegoat.is_none() && self.transition(node).is_some() };
        self.stack.push(node);
        self.frames.push(Frame { node, scapegoat, next_edge: 0, low: self.clock });
    }

    fn transition(&self, node: Node) -> Option<TransitionId> {
        (node.index() < self.net.transitions().len()).then(|| TransitionId::from_index(node.index()))
    }

    /// For a disabled transition, the group that adds least: one that is in the set already, else the shortest.
    fn scapegoat(&self, marking: &Marking, node: Node) -> Option<Node> {
        let (net, t) = (self.net, self.transition(node)?);
        let lacking = net.inputs(t).iter().filter(|arc| marking[arc.place] < arc.weight);
        let blocking = net.inhibitors(t).iter().filter(|arc| marking[arc.place] >= arc.weight);
        (lacking.map(|arc| group(net, arc.place, Group::Increasers)))
            .chain(blocking.map(|arc| group(net, arc.place, Group::Decreasers)))
            .min_by_key(|&group| {
                let known = self.visited[group] > self.epoch && self.standing[group] != Standing::Spent;
                if known { 0 } else { self.edges[group].len() }
            })
    }
}

fn node_of(t: TransitionId) -> Node {
    Node::from_index(t.index())
}

fn group(net: &Net, place: PlaceId, group: Group) -> Node {
    Node::from_index(net.transitions().len() + place.index() * GROUPS + group as usize)
}

fn dependencies(net: &Net, preserve: Preserve<'_>) -> Rows<Node, Node> {
    let mut edges = Rows::default();
    let mut row = Vec::new();
    for t in net.transitions() {
        row.clear();
        conflicts(net, t, preserve, &mut row);
        edges.push(&row);
    }
    for place in net.places() {
        let mut push = |members: &mut dyn Iterator<Item = &TransitionId>| {
            row.clear();
            row.extend(members.copied().map(node_of));
            edges.push(&row);
        };
        // In the order of `Group`.
        push(&mut net.producers(place).iter().filter(|&&t| net.can_increase(t, place)));
        push(
            &mut net
                .consumers(place)
                .iter()
                .filter(|&&t| net.gives(t, place) < net.takes(t, place))
                .chain(net.resetters(place)),
        );
        push(&mut net.consumers(place).iter());
        push(&mut net.inhibited_by(place).iter());
        push(&mut net.resetters(place).iter());
    }
    edges
}

/// The edges of `t` while it is enabled.
fn conflicts(net: &Net, t: TransitionId, preserve: Preserve<'_>, row: &mut Vec<Node>) {
    let watched = |place| matches!(preserve, Preserve::Termination { watched } if watched[place]);
    let is_reset = |place: PlaceId| net.resets(t).binary_search(&place).is_ok();
    let mut add = |place, kind| {
        let is_empty = match kind {
            Group::Inhibited => net.inhibited_by(place).is_empty(),
            Group::Resetters => net.resetters(place).is_empty(),
            _ => false,
        };
        row.extend((!is_empty).then(|| group(net, place, kind)));
    };
    for arc in net.inputs(t).iter().filter(|arc| net.gives(t, arc.place) < arc.weight && !is_reset(arc.place))
    {
        add(arc.place, Group::Consumers);
        add(arc.place, Group::Resetters);
        if watched(arc.place) {
            add(arc.place, Group::Increasers);
        }
    }
    for arc in net.outputs(t).iter().filter(|arc| net.can_increase(t, arc.place) || is_reset(arc.place)) {
        add(arc.place, Group::Inhibited);
        add(arc.place, Group::Resetters);
    }
    if let Preserve::Termination { .. } = preserve {
        // Nothing outside the set may disable it.
        net.inputs(t).iter().for_each(|arc| add(arc.place, Group::Decreasers));
        net.inhibitors(t).iter().for_each(|arc| add(arc.place, Group::Increasers));
    }
    net.resets(t).iter().filter(|&&place| watched(place)).for_each(|&place| add(place, Group::Increasers));

    // A step that changes only places which `t` empties leaves no trace once `t` has fired, so `t` need not wait for
    // it. This keeps the branches of a cancellable region independent of each other.
    let absorbs = |other: TransitionId| {
        let touched = net.inputs(other).iter().chain(net.outputs(other)).map(|arc| arc.place);
        let changed = touched.filter(|&p| net.gives(other, p) != net.takes(other, p));
        // The many ways to cancel one region all reset the same places.
        let resets = if net.resets(other) == net.resets(t) { &[] } else { net.resets(other) };
        changed.chain(resets.iter().copied()).all(is_reset)
    };
    let around =
        net.resets(t).iter().flat_map(|&place| net.consumers(place).iter().chain(net.producers(place)));
    let mut around: Vec<TransitionId> = around.copied().collect();
    around.sort_unstable();
    around.dedup();
    row.extend(around.into_iter().filter(|&other| !absorbs(other)).map(node_of));
}
