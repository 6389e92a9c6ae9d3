//! What an observer sees of each transition, and which transitions are the secret.

use flowproof_index::{IdVec, id_type};
use flowproof_model::{
    ElementId, ElementKind, Flow, Observer, Place, Role, Sighting, Tempo, Transition, Workflow,
};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::{HashMap, HashSet};

use crate::behaviour::occurrences::Occurrences;

id_type!(
    /// Something that an observer can tell from everything else that it sees.
    pub Sign
);
id_type!(
    /// A free decision of the observer's: steps of its own that are possible at the same moments.
    pub Choice
);

/// One observer's view of a workflow.
pub struct Sight {
    pub sightings: IdVec<Sign, Sighting>,
    /// What it sees when a transition fires.
    pub signs: IdVec<TransitionId, Option<Sign>>,
    /// The observer's own step that a transition is.
    pub steps: IdVec<TransitionId, Option<ElementId>>,
    /// The decision in which a transition is one option.
    pub choices: IdVec<TransitionId, Option<Choice>>,
}

fn is_gateway(kind: ElementKind) -> bool {
    use ElementKind::*;
    matches!(kind, ExclusiveGateway | EventGateway | ParallelGateway | InclusiveGateway | ComplexGateway)
}

impl Sight {
    pub fn new(workflow: &Workflow, observer: &Observer) -> Self {
        let (net, performs) = (&workflow.net, observer.performs(workflow));
        let peers = |t: TransitionId| {
            let sharing = net.inputs(t).first().map_or(&[][..], |arc| net.consumers(arc.place));
            let is_alike = move |&u: &TransitionId| {
                net.inputs(u) == net.inputs(t) && net.inhibitors(u) == net.inhibitors(t)
            };
            sharing.iter().copied().filter(is_alike)
        };
        let sources: HashMap<_, _> =
            workflow.diagram.sequence_flows.iter().map(|flow| (flow.element, flow.source)).collect();
        let own_branches: HashMap<_, _> = (workflow.diagram.branches.iter())
            .filter(|&&(t, _)| peers(t).nth(1).is_some())
            .filter_map(|&(t, flow)| Some((t, (*sources.get(&flow).filter(|&&at| performs[at])?, flow))))
            .collect();
        let messages = messages(workflow, observer);

        let own_step = |transition: &Transition| {
            let task = transition.task.map(|task| workflow.tasks[task].element);
            transition.element.filter(|&step| performs[step] || task.is_some_and(|task| performs[task]))
        };
        let steps: IdVec<_, _> = workflow.transitions.iter().map(own_step).collect();

        // The number tells apart what has one name: both halves of a task, and branches without a name.
        let seen = |t: TransitionId| -> Option<(Sighting, usize)> {
            let transition = &workflow.transitions[t];
            let half = usize::from(transition.tempo == Tempo::Prelude);
            let own = steps[t];
            if let Some(step) = own.filter(|&step| !is_gateway(workflow.elements[step].kind)) {
                // A step that takes one of several messages knows which.
                let incoming =
                    || workflow.diagram.message_flows.iter().enumerate().filter(|it| it.1.target == step);
                let takes = |flow: &Flow| {
                    net.inputs(t).iter().any(|arc| workflow.places[arc.place].element == flow.element)
                };
                return Some(match incoming().find(|it| takes(it.1)).filter(|_| incoming().count() > 1) {
                    Some((at, flow)) => (Sighting::Message { step: flow.source, sent: true }, 2 + at),
                    None => (Sighting::Step(step), half),
                });
            }
            if let Some(&(at, flow)) = own_branches.get(&t) {
                return Some((Sighting::Decision { at, branch: Some(flow), taken: true }, 0));
            }
            let is_glue = transition.element.is_none();
            if let Some(&(at, flow)) = peers(t).find_map(|u| own_branches.get(&u).filter(|_| is_glue)) {
                return Some((Sighting::Decision { at, branch: Some(flow), taken: false }, 0));
            }
            if let Some(at) = own {
                let branches = || peers(t).filter(|&u| workflow.transitions[u].element == Some(at));
                let branch = transition.leads_to.first().map(|&task| workflow.tasks[task].element);
                let position = branches().position(|u| u == t).filter(|_| branches().count() > 1)?;
                return Some((Sighting::Decision { at, branch, taken: true }, position));
            }
            let step = transition.element?;
            messages.get(&step).map(|&sent| (Sighting::Message { step, sent }, half))
        };
        let (mut sightings, mut known) = (IdVec::new(), HashMap::new());
        let mut sign = |seen: (Sighting, usize)| *known.entry(seen).or_insert_with(|| sightings.push(seen.0));
        let signs: IdVec<_, _> = net.transitions().map(|t| seen(t).map(&mut sign)).collect();

        // An event happens to the observer; it does not pick it.
        let is_option = |t: TransitionId| match signs[t].map(|sign| sightings[sign]) {
            Some(Sighting::Decision { .. }) => true,
            Some(Sighting::Step(step)) => {
                matches!(workflow.elements[step].kind, ElementKind::Task | ElementKind::SilentStep)
                    && workflow.transitions[t].tempo != Tempo::Awaited
            }
            _ => false,
        };
        let (mut choices, mut firsts) = (IdVec::filled(signs.len(), None), IdVec::<Choice, _>::new());
        for t in net.transitions().filter(|&t| is_option(t)) {
            if choices[t].is_none() && peers(t).any(|u| is_option(u) && signs[u] != signs[t]) {
                let choice = firsts.push(t);
                peers(t).filter(|&u| is_option(u)).for_each(|u| choices[u] = Some(choice));
            }
        }
        Self { sightings, signs, steps, choices }
    }
}

/// The steps that exchange a message with one of the observer's parties as a whole, and whether they send it.
fn messages(workflow: &Workflow, observer: &Observer) -> HashMap<ElementId, bool> {
    let parties: HashSet<_> = observer.parties.iter().map(|&party| workflow.parties[party].element).collect();
    let flows = workflow.diagram.message_flows.iter();
    let received =
        flows.clone().filter(|flow| parties.contains(&flow.source)).map(|flow| (flow.target, false));
    let sent = flows.filter(|flow| parties.contains(&flow.target)).map(|flow| (flow.source, true));
    received.chain(sent).collect()
}

/// The transitions by which one of `elements` takes place.
pub fn occurrences(workflow: &Workflow, elements: &[ElementId]) -> IdVec<TransitionId, bool> {
    let diagram = &workflow.diagram;
    let branches: Vec<_> = diagram.branches.iter().filter(|(_, flow)| elements.contains(flow)).collect();
    // A flow that no decision picks is taken whenever its source takes place.
    let plain = diagram.sequence_flows.iter().filter(|flow| {
        elements.contains(&flow.element) && branches.iter().all(|branch| branch.1 != flow.element)
    });
    let index = Occurrences::new(workflow);
    let mut occurs = IdVec::filled(workflow.transitions.len(), false);
    let mut taken = Vec::from_iter(plain.flat_map(|flow| index.ends(flow.source)));
    taken.extend(branches.iter().map(|branch| branch.0));
    let starts = diagram.handlers.iter().filter(|it| elements.contains(&it.0)).map(|it| &it.1);
    taken.extend(elements.iter().chain(starts).flat_map(|&element| index.all(element)));
    taken.into_iter().for_each(|t| occurs[t] = true);
    occurs
}

/// The transitions that start a task among `elements` which something else may then interrupt.
pub fn starts(workflow: &Workflow, elements: &[ElementId]) -> Vec<TransitionId> {
    let (net, index, mut starts) = (&workflow.net, Occurrences::new(workflow), Vec::new());
    for &task in elements.iter().filter(|&&it| workflow.elements[it].kind == ElementKind::Task) {
        let (own, beginnings) = (index.all(task), index.beginnings(task));
        let inputs = || beginnings.iter().flat_map(|&t| net.inputs(t)).map(|arc| arc.place);
        // One that waits for a message has not started before that is there.
        let is_awaited =
            |&t: &TransitionId| workflow.transitions[t].tempo == Tempo::Awaited && !index.fails(t);
        if beginnings.iter().any(is_awaited) || inputs().any(|it| workflow.places[it].role == Role::Buffer) {
            continue;
        }
        let is_due = |&place: &PlaceId| {
            let Place { element, role } = workflow.places[place];
            element == task && matches!(role, Role::Control | Role::Counter) && net.initial()[place] == 0
        };
        let mut due = Vec::from_iter(inputs().filter(is_due));
        // A task that repeats is entered by glue.
        let is_entry =
            |&&t: &&TransitionId| workflow.transitions[t].element.is_none() && net.inputs(t).len() == 1;
        let entries = due.iter().flat_map(|&place| net.producers(place)).filter(is_entry);
        let before = Vec::from_iter(entries.map(|&t| net.inputs(t)[0].place).filter(is_due));
        due.extend(before);
        let is_interrupted = |&place: &PlaceId| {
            let mut taking = net.consumers(place).iter().filter(|&&t| net.can_decrease(t, place));
            taking.any(|t| workflow.transitions[*t].element.is_some() && !own.contains(t))
                || net.resetters(place).iter().any(|t| !own.contains(t) && net.takes(*t, place) == 0)
        };
        if due.iter().any(is_interrupted) {
            starts.extend(due.iter().flat_map(|&place| net.producers(place)));
        }
    }
    starts
}
