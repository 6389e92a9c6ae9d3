//! A triple as a reachability problem (Fig. 3 of Lehmann and Lohmann's paper), for any kind of place and arc.
//!
//! The query net is the workflow's net plus two transitions. The *probe* stands for `high` and starts a second
//! phase, in which declassifiers may not fire. The *goal* stands for `low` in that phase.

use flowproof_index::IdVec;
use flowproof_model::{Influence, Triple};
use flowproof_net::{Arc, Arcs, Net, NetBuilder, PlaceId, Run, TransitionId, slice};

use super::{Demonstration, threshold, writes};
use crate::behaviour::buffers;

/// A net with a transition whose firing answers a question.
pub(super) struct Query {
    pub net: Net,
    pub goal: TransitionId,
    probe: Option<TransitionId>,
    done: PlaceId,
}

/// What all queries about one net share.
pub(super) struct Queries<'a> {
    pub net: &'a Net,
    pub declassifiers: &'a IdVec<TransitionId, bool>,
    /// Buffers that runs may fill only up to the bound.
    pub capped: Vec<PlaceId>,
}

impl Queries<'_> {
    /// Can `place` hold two tokens?
    pub fn two_tokens(&self, place: PlaceId) -> Query {
        let mut builder = self.places();
        self.net.transitions().for_each(|t| _ = builder.transition(self.capped_arcs(t)));
        finish(builder, None, Arcs::moving([place, place], []))
    }

    /// Is `triple` active, given that its place is safe?
    pub fn on_safe_place(&self, triple: &Triple) -> Query {
        let net = self.net;
        let mut builder = self.places();
        let (first, second) = (builder.place(1), builder.place(0));
        for t in net.transitions() {
            let mut arcs = self.capped_arcs(t);
            if self.declassifiers[t] || writes(net, t, triple) {
                read(&mut arcs, first.into());
            }
            builder.transition(arcs);
        }
        let mut probe = probe_on_safe_place(net, triple);
        probe.inputs.push(first.into());
        probe.outputs.push(second.into());
        let mut goal = test_of(net, triple.low);
        goal.inputs.push(second.into());
        finish(builder, Some(probe), goal)
    }

    /// Is `triple` active by the definition for any place? The places that `high` changes get twins, which see it
    /// fire while the originals do not. Every other step must be possible on both.
    pub fn on_any_place(&self, triple: &Triple) -> Query {
        let (net, high) = (self.net, triple.high);
        let mut builder = self.places();
        let (first, second) = (builder.place(1), builder.place(0));
        let changes = |&place: &PlaceId| net.can_increase(high, place) || net.can_decrease(high, place);
        let twins: IdVec<PlaceId, Option<PlaceId>> =
            net.places().map(|place| changes(&place).then(|| builder.place(net.initial()[place]))).collect();
        let on_twins = |arcs: &Arcs| {
            let moved = |arcs: &[Arc]| {
                arcs.iter().filter_map(|arc| Some(Arc { place: twins[arc.place]?, ..*arc })).collect()
            };
            Arcs {
                inputs: moved(&arcs.inputs),
                outputs: moved(&arcs.outputs),
                inhibitors: moved(&arcs.inhibitors),
                resets: arcs.resets.iter().filter_map(|&place| twins[place]).collect(),
            }
        };
        for t in net.transitions() {
            let mut arcs = joined(self.capped_arcs(t), on_twins(&net.arcs(t)));
            if self.declassifiers[t] {
                read(&mut arcs, first.into());
            }
            builder.transition(arcs);
        }
        let probe =
            joined(joined(test_of(net, high), on_twins(&net.arcs(high))), Arcs::moving([first], [second]));

        let mut goal = test_of(net, triple.low);
        let mut blocked = Arc { place: triple.place, weight: threshold(net, triple) };
        let to_twin = |arc: &mut Arc| arc.place = twins[arc.place].unwrap_or(arc.place);
        match triple.kind {
            Influence::Causal => goal.inputs.iter_mut().chain(&mut goal.inhibitors).for_each(to_twin),
            Influence::Conflict => to_twin(&mut blocked),
        }
        if triple.inhibitor {
            goal.inputs.push(blocked)
        } else {
            goal.inhibitors.push(blocked)
        }
        goal.inputs.push(second.into());
        finish(builder, Some(probe), goal)
    }

    fn places(&self) -> NetBuilder {
        let mut builder = NetBuilder::default();
        self.net.initial().iter().for_each(|&tokens| _ = builder.place(tokens));
        builder
    }

    /// The arcs of `t`, which waits while a capped buffer that it fills is full.
    pub fn capped_arcs(&self, t: TransitionId) -> Arcs {
        let mut arcs = self.net.arcs(t);
        let filled = self.capped.iter().filter(|&&place| self.net.can_increase(t, place));
        arcs.inhibitors.extend(filled.map(|&place| Arc { place, weight: buffers::BOUND }));
        arcs
    }
}

impl Query {
    /// The workflow's runs behind `run`, which enables the goal, without the steps that play no part.
    pub fn demonstration(&self, mut run: Run) -> Demonstration {
        run.push(self.goal);
        let mut run = slice(&self.net, &run, self.done, 1).unwrap_or(run);
        run.pop();
        let mut phases = run.split(|&t| Some(t) == self.probe).map(<[_]>::to_vec);
        Demonstration {
            before: phases.next().unwrap_or_default(),
            between: phases.next().unwrap_or_default(),
        }
    }
}

/// The step that stands for `high`: it fires it for a causal triple, and only tests it for a conflict.
pub(super) fn probe_on_safe_place(net: &Net, triple: &Triple) -> Arcs {
    let mut probe =
        if triple.kind == Influence::Causal { net.arcs(triple.high) } else { test_of(net, triple.high) };
    // A reset changes the place only if it finds it in the other state.
    if net.resets(triple.high).contains(&triple.place) && net.takes(triple.high, triple.place) == 0 {
        match (triple.raises(), triple.kind) {
            (true, _) => probe.inhibitors.push(triple.place.into()),
            (false, Influence::Causal) => probe.inputs.push(triple.place.into()),
            (false, Influence::Conflict) => read(&mut probe, triple.place.into()),
        }
    }
    probe
}

fn finish(mut builder: NetBuilder, probe: Option<Arcs>, mut goal: Arcs) -> Query {
    let done = builder.place(0);
    goal.outputs.clear();
    goal.outputs.push(done.into());
    let probe = probe.map(|arcs| builder.transition(arcs));
    let goal = builder.transition(goal);
    Query { net: builder.build(), goal, probe, done }
}

/// A transition that is enabled when `t` is, and changes nothing.
fn test_of(net: &Net, t: TransitionId) -> Arcs {
    let arcs = net.arcs(t);
    Arcs { outputs: arcs.inputs.clone(), resets: Default::default(), ..arcs }
}

fn read(arcs: &mut Arcs, arc: Arc) {
    arcs.inputs.push(arc);
    arcs.outputs.push(arc);
}

fn joined(mut arcs: Arcs, more: Arcs) -> Arcs {
    arcs.inputs.extend(more.inputs);
    arcs.outputs.extend(more.outputs);
    arcs.inhibitors.extend(more.inhibitors);
    arcs.resets.extend(more.resets);
    arcs
}
