//! The transitions by which a task, event or subprocess takes place.

use flowproof_index::Rows;
use flowproof_model::{ElementId, ElementKind, Role, Tempo, Workflow};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::HashSet;

/// Most steps are one transition, or one of several. A subprocess, or a request that waits for its answer, begins
/// with one and ends with another, and marks a place of its own in between.
pub struct Occurrences<'a> {
    workflow: &'a Workflow,
    showing: Rows<ElementId, TransitionId>,
    leaving: Rows<ElementId, TransitionId>,
}

impl<'a> Occurrences<'a> {
    /// Indexes `workflow`.
    pub fn new(workflow: &'a Workflow) -> Self {
        let pairs = workflow.transitions.entries().flat_map(|(t, transition)| {
            let of_task = transition.task.map(|task| workflow.tasks[task].element);
            let own = transition.element.filter(|&element| Some(element) != of_task);
            of_task.into_iter().chain(own).map(move |element| (element, t))
        });
        let leaving = workflow.transitions.entries().filter_map(|(t, transition)| match transition.tempo {
            Tempo::Leaves(element) => Some((element, t)),
            _ => None,
        });
        let count = workflow.elements.len();
        Self { workflow, showing: Rows::grouped(count, pairs), leaving: Rows::grouped(count, leaving) }
    }

    /// The transitions with which `element` begins.
    pub fn beginnings(&self, element: ElementId) -> Vec<TransitionId> {
        let (net, running) = (&self.workflow.net, self.running(element));
        let continues = |t| net.inputs(t).iter().any(|arc| running.contains(&arc.place));
        self.showing[element].iter().copied().filter(|&t| !continues(t)).collect()
    }

    /// Those with which it ends, other than by being interrupted.
    pub fn ends(&self, element: ElementId) -> Vec<TransitionId> {
        let (workflow, net, running) = (self.workflow, &self.workflow.net, self.running(element));
        // A container in a structured language has one last step, which needs no test for idleness.
        let leaving = &self.leaving[element];
        let is_container = workflow.elements[element].kind == ElementKind::Subprocess;
        if is_container && !leaving.is_empty() && leaving.iter().all(|&t| net.inhibitors(t).is_empty()) {
            return leaving.to_vec();
        }
        let goes_on = |t| {
            net.outputs(t).iter().any(|arc| running.contains(&arc.place))
                || self.fails(t) && workflow.transitions[t].element != Some(element)
        };
        let completes = |&t: &TransitionId| {
            workflow.transitions[t].element.is_none()
                && !net.inhibitors(t).is_empty()
                && net.inputs(t).iter().all(|arc| workflow.places[arc.place].element == element)
        };
        let closing = running.iter().flat_map(|&place| net.consumers(place)).copied().filter(completes);
        let mut ends: Vec<_> =
            self.showing[element].iter().copied().chain(closing).filter(|&t| !goes_on(t)).collect();
        ends.sort_unstable();
        ends.dedup();
        if ends.is_empty() { self.showing[element].to_vec() } else { ends }
    }

    /// As [`Self::ends`], but an activity that repeats is complete only after its last instance.
    pub fn completions(&self, element: ElementId) -> Vec<TransitionId> {
        let (transitions, net) = (&self.workflow.transitions, &self.workflow.net);
        let goes_on =
            |&t: &TransitionId| transitions[t].tempo == Tempo::Leaves(element) && !net.outputs(t).is_empty();
        let leaving: Vec<_> = net.transitions().filter(goes_on).collect();
        if leaving.is_empty() { self.ends(element) } else { leaving }
    }

    /// The transitions within the subprocess `element`: all that its beginning leads to, short of leaving it.
    pub(crate) fn inside(&self, element: ElementId) -> HashSet<TransitionId> {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let is_border = |place: PlaceId| workflow.places[place].element == element;
        let leaves = |t: TransitionId| {
            net.inputs(t).iter().any(|arc| is_border(arc.place))
                || workflow.transitions[t]
                    .element
                    .is_some_and(|it| workflow.diagram.attachments.contains(&(it, element)))
        };
        let (mut inside, mut pending, ends) =
            (HashSet::new(), self.showing[element].to_vec(), self.ends(element));
        pending.retain(|t| !ends.contains(t));
        while let Some(t) = pending.pop() {
            let given = net.outputs(t).iter().filter(|arc| workflow.places[arc.place].role == Role::Control);
            let next = given.flat_map(|arc| net.consumers(arc.place)).copied();
            pending.extend(next.filter(|&next| !leaves(next) && inside.insert(next)));
        }
        inside
    }

    /// The transitions that may fire once more with each round or instance of `element`, and perhaps others.
    pub(crate) fn repeated(&self, element: ElementId) -> HashSet<TransitionId> {
        let (workflow, net) = (self.workflow, &self.workflow.net);
        let leaves = |t: TransitionId| {
            let transition = &workflow.transitions[t];
            transition.tempo == Tempo::Leaves(element)
                || transition.element.is_some_and(|it| workflow.diagram.attachments.contains(&(it, element)))
                    && !net.resets(t).is_empty()
        };
        let mut pending = self.all(element);
        pending.retain(|&t| !leaves(t));
        let mut found = HashSet::from_iter(pending.iter().copied());
        while let Some(t) = pending.pop() {
            let given = net.outputs(t).iter().filter(|arc| net.can_increase(t, arc.place));
            let next = given.flat_map(|arc| net.consumers(arc.place)).copied();
            pending.extend(next.filter(|&next| !leaves(next) && found.insert(next)));
        }
        found
    }

    /// All its transitions, sorted.
    pub fn all(&self, element: ElementId) -> Vec<TransitionId> {
        let mut all = [&self.showing[element], &self.ends(element)].concat();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Whether `t` is the variant of a step that ends in a fault.
    pub fn fails(&self, t: TransitionId) -> bool {
        let failures = &self.workflow.diagram.failures;
        self.workflow.transitions[t].element.is_some_and(|it| failures.binary_search(&it).is_ok())
    }

    /// The places of `element` that only it marks.
    fn running(&self, element: ElementId) -> Vec<PlaceId> {
        let (workflow, net, own) = (self.workflow, &self.workflow.net, &self.showing[element]);
        if !matches!(workflow.elements[element].kind, ElementKind::Task | ElementKind::Subprocess) {
            return Vec::new();
        }
        let is_running = |&place: &PlaceId| {
            workflow.places[place].element == element
                && net.initial()[place] == 0
                && net.producers(place).iter().all(|&t| own.contains(&t) || !net.can_increase(t, place))
        };
        let given = own.iter().flat_map(|&t| net.outputs(t).iter().map(move |arc| (t, arc.place)));
        let given = given.filter(|&(t, place)| net.can_increase(t, place)).map(|(_, place)| place);
        given.filter(is_running).collect()
    }
}
