//! Who waits for what when a case is stuck, and where in the run the awaited token was lost.

use flowproof_index::{IdVec, graph};
use flowproof_model::{ElementId, ElementKind, Role, Tempo, Workflow};
use flowproof_net::{Marking, Net, PlaceId, TransitionId};

/// A token that cannot go on for want of another.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    /// Where it is.
    pub at: ElementId,
    /// The step that would take it further.
    pub step: TransitionId,
    /// The input of that step that is empty.
    pub lacks: PlaceId,
}

/// Why the token that a [`Wait`] needs does not come.
pub(super) enum Loss {
    /// It is itself held up, on this place.
    HeldUp(PlaceId),
    /// The step `taken` removed it from the place `from`, and sent it another way than `rival` would have.
    Diverted { taken: TransitionId, from: PlaceId, rival: Option<TransitionId> },
    /// It is a signal that was thrown while nothing waited for it.
    Missed,
    /// It came, but not as often as it is needed.
    UsedUp,
    /// It can only come after the step that waits for it.
    Behind,
    /// Nothing in the run could have led to it.
    Never,
}

/// Whether `element` was drawn in a process language, and is no part of a plain net.
pub(super) fn is_drawn(workflow: &Workflow, element: ElementId) -> bool {
    workflow.elements[element].kind != ElementKind::Place
}

fn lacking<'a>(
    workflow: &'a Workflow,
    marking: &'a Marking,
    t: TransitionId,
) -> impl Iterator<Item = PlaceId> + 'a {
    let short = workflow.net.inputs(t).iter().filter(|arc| marking[arc.place] < arc.weight);
    short.map(|arc| arc.place).filter(move |&place| !workflow.diagram.only_paces(t, place))
}

/// The waits on `places`. A scope, which only waits for the tokens inside it to leave, has none.
pub(super) fn waits(workflow: &Workflow, marking: &Marking, places: &[PlaceId]) -> Vec<Wait> {
    let mut waits = Vec::new();
    for &place in places.iter().filter(|&&place| marking[place] > 0) {
        let wait = |&step: &TransitionId| {
            let lacks = lacking(workflow, marking, step).next()?;
            Some(Wait { at: workflow.places[place].element, step, lacks })
        };
        let all: Option<Vec<_>> = workflow.net.consumers(place).iter().map(wait).collect();
        waits.extend(all.into_iter().flatten());
    }
    waits
}

/// Whether the case may be stuck only because the translation bounds how many instances run at a time: one
/// more is due, and it could send what somebody waits for.
pub(super) fn may_be_due_to_bound(workflow: &Workflow, marking: &Marking, places: &[PlaceId]) -> bool {
    let (net, diagram) = (&workflow.net, &workflow.diagram);
    let is_only_paced = |&t: &TransitionId| {
        let mut blocking = net.inhibitors(t).iter().filter(|arc| marking[arc.place] >= arc.weight);
        !net.is_enabled(marking, t)
            && lacking(workflow, marking, t).next().is_none()
            && blocking.all(|arc| diagram.only_paces(t, arc.place))
    };
    let mut pending: Vec<_> = diagram.pacing.iter().map(|&(t, _)| t).filter(is_only_paced).collect();
    let mut reached = IdVec::filled(net.places().len(), false);
    while let Some(t) = pending.pop() {
        for arc in net.outputs(t).iter().filter(|arc| !std::mem::replace(&mut reached[arc.place], true)) {
            pending.extend(net.consumers(arc.place));
        }
    }
    // No other instance can fill the input of a join.
    let waits = waits(workflow, marking, places);
    waits.iter().any(|wait| reached[wait.lacks])
        && waits.iter().all(|wait| workflow.elements[wait.at].kind != ElementKind::ParallelGateway)
}

/// Whether `t` drops a token because one other place is empty, as a signal does for a listener that is not waiting.
fn is_passing_by(workflow: &Workflow, t: TransitionId) -> bool {
    let net = &workflow.net;
    workflow.transitions[t].tempo == Tempo::Usual
        && net.outputs(t).is_empty()
        && net.resets(t).is_empty()
        && net.inhibitors(t).len() == 1
}

impl Wait {
    /// Whether it is for a message.
    pub fn is_for_message(&self, workflow: &Workflow) -> bool {
        workflow.places[self.lacks].role == Role::Buffer
    }

    /// Why it is in vain, after `run` has led to `marking`.
    pub fn loss(&self, workflow: &Workflow, run: &[TransitionId], marking: &Marking) -> Loss {
        let net = &workflow.net;
        let (leads_there, is_behind) = self.upstream(net);
        let is_held = |&place: &PlaceId| {
            leads_there[place] && marking[place] > 0 && workflow.places[place].role == Role::Control
        };
        if let Some(place) = net.places().find(is_held) {
            return Loss::HeldUp(place);
        }
        let feeds =
            |t| net.outputs(t).iter().any(|arc| leads_there[arc.place] && net.can_increase(t, arc.place));
        // The marking before each step tells which of the places that it resets really lose a token.
        let (mut before, mut loss) = (net.initial().clone(), None);
        for &taken in run {
            let touched =
                net.inputs(taken).iter().map(|arc| arc.place).chain(net.resets(taken).iter().copied());
            let mut lost =
                touched.filter(|&it| leads_there[it] && before[it] > 0 && net.can_decrease(taken, it));
            match lost.next() {
                // That a signal passes a listener by says less than why the listener was not waiting.
                Some(_) if is_passing_by(workflow, taken) => _ = loss.get_or_insert(Loss::Missed),
                Some(from) if from == self.lacks && net.takes(taken, from) > 0 => loss = Some(Loss::UsedUp),
                Some(from) if !feeds(taken) => {
                    let rival = net.consumers(from).iter().copied().find(|&rival| feeds(rival));
                    loss = Some(Loss::Diverted { taken, from, rival });
                }
                _ => {}
            }
            net.fire(&mut before, taken);
        }
        loss.unwrap_or(if is_behind { Loss::Behind } else { Loss::Never })
    }

    /// The places from which a token can get to the empty one without the waiting step, and whether that
    /// step's own tokens can get there.
    fn upstream(&self, net: &Net) -> (IdVec<PlaceId, bool>, bool) {
        let mut is_behind = false;
        let leads_there = graph::reached(net.places().len(), [self.lacks], |place, pending| {
            for &t in net.producers(place).iter().filter(|&&t| net.can_increase(t, place)) {
                is_behind |= t == self.step;
                pending.extend(net.inputs(t).iter().map(|arc| arc.place).filter(|_| t != self.step));
            }
        });
        (leads_there, is_behind)
    }
}
