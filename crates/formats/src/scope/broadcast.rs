//! Signals: they reach everyone who waits at that moment, and are lost on everyone else.
//!
//! One transition for each set of waiting listeners would be exponential. Instead every listener is served by
//! its own two steps, while the thrower and those already served are held until the round is over.

use flowproof_index::{Rows, id_type};
use flowproof_model::{ElementId, Role};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::HashSet;

use super::{Builder, Link, Step};

id_type!(
    /// A signal of a [`Builder`].
    pub(crate) SignalId
);

pub(super) struct Signal {
    element: ElementId,
    /// Marked for the length of a round.
    round: PlaceId,
    throws: Vec<TransitionId>,
    /// For each listener, the place that says that it has not been served, and the one that says it waits.
    listeners: Vec<(PlaceId, PlaceId)>,
    /// Places that must be empty for a listener to take the next throw.
    backlog: Vec<PlaceId>,
    /// Places that get a token from every throw.
    queues: Vec<PlaceId>,
}

impl Builder {
    /// A signal, which findings call `element`.
    pub fn signal(&mut self, element: ElementId) -> SignalId {
        let round = self.place(self.world(), element, Role::Control);
        self.signals.push(Signal {
            element,
            round,
            throws: vec![],
            listeners: vec![],
            backlog: vec![],
            queues: vec![],
        })
    }

    /// Adds `step`, which throws `signal`.
    pub fn broadcast(&mut self, signal: SignalId, step: Step) {
        let step = self.add(step.and(&self.after_round(signal)).give(self.signals[signal].round));
        self.signals[signal].throws.push(step);
    }

    /// What the thrower's and the listeners' next steps must include.
    pub fn after_round(&self, signal: SignalId) -> Step {
        Step::default().with(Link::PaceUntilEmpty(self.signals[signal].round))
    }

    /// Lets `receive` happen on a throw of `signal` if `waiting` is marked.
    pub fn listen(&mut self, signal: SignalId, waiting: PlaceId, receive: Step) {
        let unserved = self.place(self.world(), self.signals[signal].element, Role::Control);
        // A listener cannot catch up during a round, so it is the throw that waits for it.
        self.signals[signal].backlog.extend(receive.paced_by());
        self.add(receive.take(unserved));
        self.add(Step::taking(unserved).unless([waiting]));
        self.signals[signal].listeners.push((unserved, waiting));
    }

    /// Gives `queue` a token on every throw of `signal`.
    pub fn subscribe(&mut self, signal: SignalId, queue: PlaceId) {
        self.signals[signal].queues.push(queue);
    }

    pub(super) fn finish_broadcasts(&mut self) {
        if self.signals.is_empty() {
            return;
        }
        let instant = self.steps.iter().filter(|step| step.instant);
        let moves: Vec<_> = instant
            .flat_map(|step| step.targets().flat_map(|to| step.sources().map(move |from| (to, from))))
            .collect();
        let just_before = Rows::grouped(self.places.len(), moves.iter().copied());
        for Signal { round, throws, listeners, backlog, queues, .. } in std::mem::take(&mut self.signals) {
            let unserved = listeners.iter().map(|&(unserved, _)| unserved);
            let arriving = arriving(&just_before, listeners.iter().map(|&(_, waiting)| waiting).collect());
            for throw in throws {
                let links = &mut self.steps[throw].links;
                links.extend(unserved.clone().chain(queues.iter().copied()).map(|to| Link::Give(to, 1)));
                links.extend(arriving.iter().chain(&backlog).copied().map(Link::PaceUntilEmpty));
            }
            self.add(unserved.map(Link::PaceUntilEmpty).fold(Step::taking(round), Step::with));
        }
    }
}

/// The places from which a token gets to one of `waiting` in no time. A throw lets those tokens arrive first:
/// a listener must not miss a signal because a gateway before it was slow.
fn arriving(just_before: &Rows<PlaceId, PlaceId>, mut waiting: Vec<PlaceId>) -> Vec<PlaceId> {
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    while let Some(place) = waiting.pop() {
        for &earlier in just_before[place].iter().filter(|&&earlier| seen.insert(earlier)) {
            found.push(earlier);
            waiting.push(earlier);
        }
    }
    found
}
