//! Throwing a fault: it stops its frame in the same step, and then waits for the scopes inside to wind down.

use flowproof_index::id_type;
use flowproof_model::{ElementId, Role};
use flowproof_net::PlaceId;
use hashbrown::HashMap;

use super::{Context, Translator};
use crate::bpel::fault::{Fault, Raised};
use crate::scope::{Link, Step};

id_type!(pub(super) CaughtId);

/// A fault that a handler gets, with the place that says so if it can get others too.
pub(super) type Caught = (Fault, Option<PlaceId>);

/// What a fault stops: the activity and the event handlers of a scope, or one fault or termination handler.
pub(super) struct Frame {
    element: ElementId,
    /// Marked until it ends or is stopped, if anything has to know that.
    pub normal: Option<PlaceId>,
    /// For each scope directly inside that can outlast it, the place that is marked until that scope is over.
    pub children: Vec<PlaceId>,
    /// What is thrown in it, each with the place that says so.
    raised: Vec<(Raised, PlaceId)>,
    places: HashMap<Raised, PlaceId>,
}

impl Frame {
    pub fn new(element: ElementId) -> Self {
        Self { element, normal: None, children: Vec::new(), raised: Vec::new(), places: HashMap::new() }
    }

    /// What can stop it, each with the part of a step that goes on once all is quiet in it.
    pub fn stops(&self) -> impl Iterator<Item = (&Raised, Step)> {
        self.raised.iter().map(|(raised, place)| (raised, Step::taking(*place).unless(self.children.clone())))
    }
}

impl Translator<'_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the case itself is a frame")
    }

    pub(super) fn leave_frame(&mut self) -> Frame {
        self.frames.pop().expect("each frame that is left was entered")
    }

    /// The faults that `raised` stands for at this point.
    pub(super) fn faults(&self, raised: &Raised) -> Vec<Fault> {
        self.order.count(self.guards.iter().map(|catches| catches.len()).sum());
        raised.faults(self.guards.iter().rev().copied().flatten())
    }

    /// The part of a step that throws.
    pub(super) fn raise(&mut self, raised: Raised, context: Context) -> Step {
        let known = self.frame().places.get(&raised).copied();
        let place = known.unwrap_or_else(|| {
            let element = self.frame().element;
            let place = self.net.place(self.case, element, Role::Control);
            self.frame().places.insert(raised.clone(), place);
            self.frame().raised.push((raised, place));
            place
        });
        let links = self.frame().normal.map(Link::Take).into_iter().chain(context.sweep.map(Link::Cancel));
        links.fold(Step::giving(place), Step::with)
    }

    pub(super) fn rethrow(&mut self, step: &Step, context: Context) {
        for (fault, marker) in context.caught.map(|it| self.caught[it].clone()).unwrap_or_default() {
            let step = step.clone().and(&self.raise(Raised::Known(fault), context));
            self.net.add(marker.map(Link::Read).into_iter().fold(step, Step::with));
        }
    }
}
