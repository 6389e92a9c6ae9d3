//! One run at a time, with the enabled transitions kept up to date.

use crate::{IdVec, Marking, Net, PlaceId, Rows, Run, Tokens, TransitionId};

/// A transition's condition on one place.
#[derive(Clone, Copy)]
struct Test {
    transition: TransitionId,
    weight: Tokens,
    inhibits: bool,
}

/// A run from the initial marking. A step costs as much as the arcs around the places that it changes.
pub struct Walk<'a> {
    net: &'a Net,
    tests: Rows<PlaceId, Test>,
    marking: Marking,
    /// How many of its tests each transition fails.
    failing: IdVec<TransitionId, u32>,
    enabled: Vec<TransitionId>,
    /// Where each enabled transition stands in `enabled`.
    slot: IdVec<TransitionId, usize>,
    run: Run,
}

impl<'a> Walk<'a> {
    /// Starts in the initial marking.
    pub fn new(net: &'a Net) -> Self {
        let tests = net.transitions().flat_map(|transition| {
            let arcs = [(net.inputs(transition), false), (net.inhibitors(transition), true)];
            arcs.into_iter().flat_map(move |(arcs, inhibits)| {
                arcs.iter().map(move |arc| (arc.place, Test { transition, weight: arc.weight, inhibits }))
            })
        });
        let transitions = net.transitions().len();
        let mut walk = Self {
            net,
            tests: Rows::grouped(net.places().len(), tests),
            marking: Marking::new(),
            failing: IdVec::filled(transitions, 0),
            enabled: Vec::new(),
            slot: IdVec::filled(transitions, 0),
            run: Run::new(),
        };
        walk.restart();
        walk
    }

    /// Goes back to the initial marking.
    pub fn restart(&mut self) {
        self.marking.clone_from(self.net.initial());
        self.run.clear();
        self.failing.as_mut_slice().fill(0);
        for (place, test) in self.tests.pairs() {
            self.failing[test.transition] += u32::from((self.marking[place] >= test.weight) == test.inhibits);
        }
        self.enabled.clear();
        for t in self.net.transitions().filter(|&t| self.failing[t] == 0) {
            self.slot[t] = self.enabled.len();
            self.enabled.push(t);
        }
    }

    /// The current marking.
    pub fn marking(&self) -> &Marking {
        &self.marking
    }

    /// The steps so far.
    pub fn run(&self) -> &[TransitionId] {
        &self.run
    }

    /// The transitions that can fire now, in no particular order.
    pub fn enabled(&self) -> &[TransitionId] {
        &self.enabled
    }

    /// Whether `t` can fire now.
    pub fn is_enabled(&self, t: TransitionId) -> bool {
        self.failing[t] == 0
    }

    /// Fires the enabled transition `t`.
    pub fn fire(&mut self, t: TransitionId) {
        let net = self.net;
        self.run.push(t);
        let only_given = net.outputs(t).iter().filter(|arc| net.takes(t, arc.place) == 0);
        for place in net.inputs(t).iter().chain(only_given).map(|arc| arc.place) {
            self.set(place, net.tokens_after(t, place, self.marking[place]));
        }
        net.resets(t).iter().for_each(|&place| self.set(place, net.gives(t, place)));
    }

    fn set(&mut self, place: PlaceId, tokens: Tokens) {
        let before = std::mem::replace(&mut self.marking[place], tokens);
        if before == tokens {
            return;
        }
        for test in self.tests[place].iter().filter(|test| (before >= test.weight) != (tokens >= test.weight))
        {
            let t = test.transition;
            if (tokens >= test.weight) != test.inhibits {
                self.failing[t] -= 1;
                if self.failing[t] == 0 {
                    self.slot[t] = self.enabled.len();
                    self.enabled.push(t);
                }
            } else {
                if self.failing[t] == 0 {
                    let slot = self.slot[t];
                    self.enabled.swap_remove(slot);
                    self.enabled.get(slot).into_iter().for_each(|&moved| self.slot[moved] = slot);
                }
                self.failing[t] += 1;
            }
        }
    }
}
