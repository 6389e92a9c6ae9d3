//! A workflow with a place for each resource: for one case, or for two as the IFnet.

use flowproof_index::{Id, IdVec, distinct};
use flowproof_model::{
    Diagram, Element, ElementId, ElementKind, Ending, Instance, Place, Position, Preset, Resource, Role,
    Task, TaskId, Transition, Workflow,
};
use flowproof_net::{Arcs, Marking, NetBuilder, PlaceId, Run, TransitionId};

use crate::behaviour::occurrences::Occurrences;

/// Cases of one workflow over shared resources.
///
/// The first case keeps the ids that the workflow gives its places, transitions, tasks and elements.
#[derive(Clone, Debug)]
pub struct IfNet {
    /// The cases as one workflow. Of the diagram it keeps the members and the pacing arcs.
    pub workflow: Workflow,
    /// What each of its transitions stands for.
    pub origins: IdVec<TransitionId, Origin>,
    /// The place of each resource, in the order in which they were given.
    pub resources: Vec<PlaceId>,
}

/// A transition of the workflow, in one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// The case.
    pub case: Instance,
    /// The workflow's transition.
    pub transition: TransitionId,
    /// A step that acquires and releases one resource holds it while it runs, and so becomes two transitions.
    /// This marks the second, which only gives the resource back.
    pub only_returns: bool,
}

/// What to add to the ids of the workflow to get those of one case.
#[derive(Clone, Copy)]
struct Offsets {
    places: usize,
    transitions: usize,
    elements: usize,
    tasks: usize,
}

fn shift<I: Id>(id: I, by: usize) -> I {
    I::from_index(id.index() + by)
}

impl IfNet {
    /// One case, [`Instance::High`], whose parallel parts compete for `resources`.
    pub fn one_case(workflow: &Workflow, resources: &[Resource]) -> Self {
        Self::new(workflow, resources, &[Instance::High])
    }

    /// The IFnet (Accorsi and Wonnemann): a High and a Low case, labelled so, that share only `resources`.
    pub fn two_cases(workflow: &Workflow, resources: &[Resource]) -> Self {
        Self::new(workflow, resources, &Instance::BOTH)
    }

    /// The workflow's own steps in `run`, each with its case.
    pub fn steps<'a>(
        &'a self,
        run: &'a [TransitionId],
    ) -> impl Iterator<Item = (Instance, TransitionId)> + 'a {
        let origins = run.iter().map(|&t| self.origins[t]);
        origins.filter(|origin| !origin.only_returns).map(|origin| (origin.case, origin.transition))
    }

    fn new(source: &Workflow, resources: &[Resource], cases: &[Instance]) -> Self {
        let mut builder = Builder {
            source,
            net: NetBuilder::default(),
            arcs: IdVec::new(),
            origins: IdVec::new(),
            workflow: Workflow {
                net: NetBuilder::default().build(),
                elements: IdVec::new(),
                places: IdVec::new(),
                transitions: IdVec::new(),
                tasks: IdVec::new(),
                parties: source.parties.clone(),
                diagram: Diagram::default(),
                ending: source.ending.clone(),
                assumptions: source.assumptions.clone(),
            },
        };
        let offsets: Vec<_> = cases.iter().map(|&case| builder.copy(case, cases.len() > 1)).collect();
        let occurrences = Occurrences::new(source);
        let resources = resources.iter().map(|it| builder.share(it, &occurrences, &offsets)).collect();

        let Builder { mut net, arcs, origins, mut workflow, .. } = builder;
        arcs.into_iter().for_each(|arcs| _ = net.transition(arcs));
        workflow.net = net.build();
        workflow.diagram.pacing.sort_unstable();
        if let Ending::Declared(finals) = &mut workflow.ending {
            let shared = &(**workflow.net.initial())[cases.len() * source.places.len()..];
            let mut all = vec![Vec::new()];
            for _ in cases {
                all =
                    all.iter().flat_map(|start| finals.iter().map(|it| [&start[..], it].concat())).collect();
            }
            *finals = all.into_iter().map(|start| Marking::from([&start, shared].concat())).collect();
        }
        Self { workflow, origins, resources }
    }
}

struct Builder<'a> {
    source: &'a Workflow,
    net: NetBuilder,
    arcs: IdVec<TransitionId, Arcs>,
    origins: IdVec<TransitionId, Origin>,
    workflow: Workflow,
}

impl Builder<'_> {
    fn copy(&mut self, case: Instance, is_labelled: bool) -> Offsets {
        let Self { source, workflow, .. } = self;
        let by = Offsets {
            places: workflow.places.len(),
            transitions: workflow.transitions.len(),
            elements: workflow.elements.len(),
            tasks: workflow.tasks.len(),
        };
        let (element, task) = (|id: ElementId| shift(id, by.elements), |id: TaskId| shift(id, by.tasks));
        for original in source.elements.iter() {
            let mut copy = original.clone();
            if is_labelled && original.kind != ElementKind::Party {
                copy.id = format!("{}_{}", original.id, case.letter());
                copy.name = Some(format!("{} ({})", original.label(), case.letter()));
            }
            workflow.elements.push(copy);
        }
        for (id, place) in source.places.entries() {
            self.net.place(source.net.initial()[id]);
            workflow.places.push(Place { element: element(place.element), ..*place });
        }
        for original in source.tasks.iter() {
            let label = if case == Instance::High { Preset::High } else { Preset::Low };
            let preset = if is_labelled { Some(label) } else { original.preset };
            workflow.tasks.push(Task { element: element(original.element), preset, ..original.clone() });
        }
        for (t, original) in source.transitions.entries() {
            let mut copy = original.clone();
            (copy.element, copy.task) = (original.element.map(element), original.task.map(task));
            copy.leads_to.iter_mut().for_each(|it| *it = task(*it));
            workflow.transitions.push(copy);
            let mut arcs = source.net.arcs(t);
            let weighted = arcs.inputs.iter_mut().chain(&mut arcs.outputs).chain(&mut arcs.inhibitors);
            let places = weighted.map(|arc| &mut arc.place).chain(&mut arcs.resets);
            places.for_each(|place| *place = shift(*place, by.places));
            self.arcs.push(arcs);
            self.origins.push(Origin { case, transition: t, only_returns: false });
        }
        let (own, copied) = (&source.diagram, &mut workflow.diagram);
        copied.members.extend(own.members.iter().map(|&(member, party)| (element(member), party)));
        copied
            .pacing
            .extend(own.pacing.iter().map(|&(t, p)| (shift(t, by.transitions), shift(p, by.places))));
        by
    }

    fn share(&mut self, resource: &Resource, occurrences: &Occurrences<'_>, cases: &[Offsets]) -> PlaceId {
        let element = self.workflow.elements.push(Element {
            id: resource.name.clone(),
            name: None,
            kind: ElementKind::Place,
            position: Position { line: 1, column: 1 },
            file: None,
        });
        let place = self.net.place(resource.capacity);
        self.workflow.places.push(Place { element, role: Role::Resource });
        let (acquiring, releasing) = claims(resource, occurrences);
        for &by in cases {
            for &t in &acquiring {
                self.arcs[shift(t, by.transitions)].inputs.push(place.into());
            }
            for &t in &releasing {
                let is_both = acquiring.contains(&t);
                let t = if is_both { self.add_return(t, by) } else { shift(t, by.transitions) };
                self.arcs[t].outputs.push(place.into());
            }
        }
        place
    }

    /// A transition that must fire after the workflow's `t` before anything that follows from it.
    fn add_return(&mut self, t: TransitionId, by: Offsets) -> TransitionId {
        let (net, copy) = (&self.source.net, shift(t, by.transitions));
        let transition = self.workflow.transitions[copy].clone();
        let fallback = || self.workflow.places[shift(net.inputs(t)[0].place, by.places)].element;
        let running = self.net.place(0);
        self.workflow
            .places
            .push(Place { element: transition.element.unwrap_or_else(fallback), role: Role::Control });
        self.arcs[copy].outputs.push(running.into());
        let next = net.outputs(t).iter().flat_map(|arc| net.consumers(arc.place));
        let drained = net.inputs(t).iter().flat_map(|arc| net.inhibited_by(arc.place));
        for &later in next.chain(drained).chain([&t]) {
            self.arcs[shift(later, by.transitions)].inhibitors.push(running.into());
        }
        self.workflow.transitions.push(Transition { element: None, leads_to: Vec::new(), ..transition });
        self.origins.push(Origin { only_returns: true, ..self.origins[copy] });
        self.arcs.push(Arcs::moving([running], []))
    }
}

/// The transitions that take a unit of `resource`, and those that give one back.
pub(crate) fn claims(resource: &Resource, occurrences: &Occurrences<'_>) -> (Run, Run) {
    let acquiring =
        |&step: &ElementId| occurrences.beginnings(step).into_iter().filter(|&t| !occurrences.fails(t));
    (
        distinct(resource.acquire.iter().flat_map(acquiring)),
        distinct(resource.release.iter().flat_map(|&step| occurrences.ends(step))),
    )
}
