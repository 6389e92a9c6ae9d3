//! Seeded random nets, and their state space computed in the plainest way.

use std::collections::HashMap;

use fastrand::Rng;
use flowproof_index::Id;
use flowproof_net::{Arc, Arcs, Marking, Net, NetBuilder, PlaceId, TransitionId};

/// A net of one of two families. Place 0 is marked, and place 1 is meant as the end.
pub fn net(rng: &mut Rng, size: usize) -> Net {
    let mut draft = Draft { initial: vec![1, 0], steps: Vec::new(), special: rng.u8(0..3) == 0, rng };
    if draft.rng.u8(0..3) == 0 {
        draft.tangle(size)
    } else {
        draft.workflow(size)
    }
    let mut builder = NetBuilder::default();
    draft.initial.iter().for_each(|&tokens| _ = builder.place(tokens));
    draft.rng.shuffle(&mut draft.steps);
    draft.steps.into_iter().for_each(|arcs| _ = builder.transition(arcs));
    builder.build()
}

struct Draft<'a> {
    rng: &'a mut Rng,
    initial: Vec<u32>,
    steps: Vec<Arcs>,
    /// Whether inhibitor and reset arcs may occur.
    special: bool,
}

impl Draft<'_> {
    fn place(&mut self, tokens: u32) -> PlaceId {
        self.initial.push(tokens);
        PlaceId::from_index(self.initial.len() - 1)
    }

    fn any_arc(&mut self) -> Arc {
        let place = PlaceId::from_index(self.rng.usize(..self.initial.len()));
        Arc { place, weight: if self.rng.u8(0..8) == 0 { 2 } else { 1 } }
    }

    /// Arcs anywhere, with weights and self-loops.
    fn tangle(&mut self, size: usize) {
        for _ in 0..self.rng.usize(1..=size) {
            let tokens = [0, 0, 0, 1, 1, 2][self.rng.usize(..6)];
            self.place(tokens);
        }
        for _ in 0..self.rng.usize(2..=size + 1) {
            let (ins, outs) = (self.rng.usize(1..3), self.rng.usize(0..3));
            let (inputs, outputs) =
                ((0..ins).map(|_| self.any_arc()).collect(), (0..outs).map(|_| self.any_arc()).collect());
            self.steps.push(Arcs { inputs, outputs, ..Arcs::default() });
        }
        (0..self.rng.u8(0..4)).for_each(|_| self.mutate());
    }

    /// Nested blocks, which are sound unless they lock each other out, and often a few faults.
    fn workflow(&mut self, size: usize) {
        let locks: Vec<PlaceId> = (0..self.rng.u32(0..3)).map(|extra| self.place(1 + extra)).collect();
        let size = self.rng.usize(2..=size);
        self.block(PlaceId::from_index(0), PlaceId::from_index(1), size, &locks);
        (0..self.rng.u8(0..4).saturating_sub(1)).for_each(|_| self.mutate());
    }

    fn block(&mut self, from: PlaceId, to: PlaceId, size: usize, locks: &[PlaceId]) {
        if size <= 1 {
            return self.steps.push(Arcs::moving([from], [to]));
        }
        let left = self.rng.usize(1..size);
        let right = size - left;
        match self.rng.u8(0..7) {
            0 => {
                self.block(from, to, left, locks);
                self.block(from, to, right, locks);
            }
            1 | 2 => {
                let [a, b, c, d] = [0; 4].map(|tokens| self.place(tokens));
                self.steps.extend([Arcs::moving([from], [a, c]), Arcs::moving([b, d], [to])]);
                self.block(a, b, left, locks);
                self.block(c, d, right - 1, locks);
            }
            3 => {
                let middle = self.place(0);
                self.steps.extend([Arcs::moving([middle], [to]), Arcs::moving([middle], [from])]);
                self.block(from, middle, size - 2, locks);
            }
            4 if !locks.is_empty() => {
                let (lock, [a, b]) =
                    (locks[self.rng.usize(..locks.len())], [0; 2].map(|tokens| self.place(tokens)));
                self.steps.extend([Arcs::moving([from, lock], [a]), Arcs::moving([b], [to, lock])]);
                self.block(a, b, size - 2, locks);
            }
            5 if self.special => self.region(from, to, size - 1, locks),
            _ => {
                let middle = self.place(0);
                self.block(from, middle, left, locks);
                self.block(middle, to, right, locks);
            }
        }
    }

    /// A scope that completes once it is empty, and that can be cancelled.
    fn region(&mut self, from: PlaceId, to: PlaceId, size: usize, locks: &[PlaceId]) {
        let [running, last, first] = [0; 3].map(|tokens| self.place(tokens));
        self.block(first, last, size, locks);
        let inside = (first.index()..self.initial.len()).map(PlaceId::from_index);
        let complete = Arcs {
            inhibitors: inside.clone().map(Arc::from).collect(),
            ..Arcs::moving([running, last], [to])
        };
        let cancel = Arcs { resets: inside.chain([last]).collect(), ..Arcs::moving([running], [to]) };
        self.steps.extend([Arcs::moving([from], [running, first]), complete, cancel]);
    }

    fn mutate(&mut self) {
        let (arc, other, at) = (self.any_arc(), self.any_arc(), self.rng.usize(..self.steps.len()));
        let step = &mut self.steps[at];
        match self.rng.u8(0..if self.special { 10 } else { 6 }) {
            0 => step.inputs.push(arc),
            1 => step.outputs.push(arc),
            2 => _ = step.outputs.pop(),
            3 => _ = step.inputs.pop(),
            4 => [&mut step.inputs, &mut step.outputs].into_iter().for_each(|side| side.push(arc)),
            5 => self.steps.push(Arcs::moving([arc.place], [other.place])),
            6 | 7 => step.inhibitors.push(arc),
            _ => step.resets.push(arc.place),
        }
    }
}

/// Every reachable marking, the initial one first, with every edge.
pub struct StateSpace {
    pub markings: Vec<Marking>,
    pub edges: Vec<Vec<(TransitionId, usize)>>,
}

impl StateSpace {
    /// `None` if there are more than `most` markings.
    pub fn of(net: &Net, most: usize) -> Option<Self> {
        let mut space = Self { markings: vec![net.initial().clone()], edges: Vec::new() };
        let mut numbers = HashMap::from([(net.initial().clone(), 0)]);
        while let Some(marking) = space.markings.get(space.edges.len()).cloned() {
            let edge = |t| {
                let mut next = marking.clone();
                net.fire(&mut next, t);
                let number = *numbers.entry(next.clone()).or_insert_with(|| {
                    space.markings.push(next);
                    space.markings.len() - 1
                });
                (t, number)
            };
            let edges = net.enabled(&marking).map(edge).collect();
            space.edges.push(edges);
            if space.markings.len() > most {
                return None;
            }
        }
        Some(space)
    }

    /// The state after `t` in `state`.
    pub fn after(&self, state: usize, t: TransitionId) -> Option<usize> {
        self.edges[state].iter().find(|edge| edge.0 == t).map(|edge| edge.1)
    }

    /// Whether `t` can fire anywhere.
    pub fn fires(&self, t: TransitionId) -> bool {
        (0..self.edges.len()).any(|state| self.after(state, t).is_some())
    }

    /// For each state, whether it can reach one that satisfies `goal`.
    pub fn can_reach(&self, goal: impl Fn(&Marking) -> bool) -> Vec<bool> {
        let mut can: Vec<bool> = self.markings.iter().map(goal).collect();
        loop {
            let before = can.clone();
            (0..can.len())
                .rev()
                .for_each(|state| can[state] |= self.edges[state].iter().any(|edge| can[edge.1]));
            if can == before {
                return can;
            }
        }
    }
}

/// `net` on a few lines, for the message of a failing test.
pub fn show(net: &Net) -> String {
    let arcs = |arcs: &[Arc]| {
        arcs.iter().map(|arc| format!("{}*p{}", arc.weight, arc.place.index())).collect::<Vec<_>>().join(" ")
    };
    let line = |t: TransitionId| {
        let [inputs, outputs, inhibitors] = [net.inputs(t), net.outputs(t), net.inhibitors(t)].map(arcs);
        format!("t{}: {inputs} -> {outputs}; unless {inhibitors}; resets {:?}\n", t.index(), net.resets(t))
    };
    format!("\n{:?}\n{}", &**net.initial(), net.transitions().map(line).collect::<String>())
}
