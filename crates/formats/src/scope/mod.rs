//! The builder for process languages with nested scopes: completion, cancellation, handlers and instances.
//!
//! Every place lies in a *region*, and regions form a tree. A [`Step`] may speak of a whole region before all
//! its places exist; [`Builder::finish`] turns that into arcs. Cancelling a region is one transition with
//! reset arcs and completing it is one with inhibitor arcs, so neither multiplies the net or its markings.

mod broadcast;
mod handlers;
mod instances;
mod step;

use flowproof_index::{Id, IdVec, id_type};
use flowproof_model::{Crowd, Diagnostic, ElementId, Place, Role, Tempo, Transition};
use flowproof_net::{Arc, Arcs, Net, NetBuilder, PlaceId, TransitionId};

pub(crate) use broadcast::SignalId;
pub(crate) use handlers::{Fault, FaultKind, Handler, Handlers};
pub(crate) use instances::{INSTANCES, bound_assumption, copies_among};
pub(crate) use step::{Link, Step};

use crate::ReadError;

/// The most places and transitions, together, that a translation may have.
const MAX_NODES: usize = 2_000_000;
/// The most arcs that a translation may have.
const MAX_ARCS: usize = 20_000_000;

id_type!(
    /// A set of places that are cancelled together, with the regions inside it.
    pub(crate) RegionId
);

#[derive(Default)]
struct Region {
    places: Vec<PlaceId>,
    children: Vec<RegionId>,
    /// Whether a place of the parent is marked whenever this region is busy, and so can speak for it.
    guarded: bool,
}

/// A region that is entered and left: an activity, a handler or an instance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    /// What is inside.
    pub region: RegionId,
    /// Marked from entry to exit. It lies in the parent region.
    pub running: PlaceId,
}

impl Scope {
    /// Leaves the scope once nothing in it is busy.
    pub fn complete(self) -> Step {
        Step::taking(self.running).with(Link::Complete(self.region))
    }

    /// Leaves the scope at once, whatever goes on in it.
    pub fn interrupt(self) -> Step {
        Step::taking(self.running).with(Link::Cancel(self.region))
    }

    /// Enters `slots[index]` if it is the first of them that is free. The slots bound how many instances run
    /// at a time; always taking the first keeps markings that differ only in the slots' order to a minimum.
    pub fn occupy(slots: &[Self], index: usize) -> Step {
        let running = slots[index].running;
        let step = Step::giving(running).with(Link::PaceUntilEmpty(running));
        slots[..index].iter().fold(step, |step, earlier| step.with(Link::PaceUntilMarked(earlier.running)))
    }
}

/// A finished net with the meaning of its parts.
pub(crate) struct Built {
    pub net: Net,
    pub places: IdVec<PlaceId, Place>,
    pub transitions: IdVec<TransitionId, Transition>,
    /// For [`flowproof_model::Diagram::pacing`].
    pub pacing: Vec<(TransitionId, PlaceId)>,
    /// For [`flowproof_model::Diagram::crowds`].
    pub crowds: Vec<Crowd>,
}

/// Collects regions, places and steps.
pub(crate) struct Builder {
    net: NetBuilder,
    places: IdVec<PlaceId, Place>,
    homes: IdVec<PlaceId, RegionId>,
    regions: IdVec<RegionId, Region>,
    steps: IdVec<TransitionId, Step>,
    signals: IdVec<SignalId, broadcast::Signal>,
    room: Vec<Crowd>,
    crowds: Vec<Crowd>,
}

impl Builder {
    pub fn new() -> Self {
        Self {
            net: NetBuilder::default(),
            places: IdVec::new(),
            homes: IdVec::new(),
            regions: vec![Region::default()].into(),
            steps: IdVec::new(),
            signals: IdVec::new(),
            room: Vec::new(),
            crowds: Vec::new(),
        }
    }

    /// The region around all others, which is never cancelled.
    pub fn world(&self) -> RegionId {
        RegionId::from_index(0)
    }

    /// A part of `parent` that can be cancelled on its own.
    pub fn region(&mut self, parent: RegionId) -> RegionId {
        let region = self.regions.push(Region::default());
        self.regions[parent].children.push(region);
        region
    }

    /// A scope inside `parent`, which findings call `element`.
    pub fn scope(&mut self, parent: RegionId, element: ElementId) -> Scope {
        let region = self.region(parent);
        self.regions[region].guarded = true;
        Scope { region, running: self.place(parent, element, Role::Control) }
    }

    /// An empty place. With the role `Control` or `Counter` a token on it keeps `region` busy.
    pub fn place(&mut self, region: RegionId, element: ElementId, role: Role) -> PlaceId {
        let place = self.net.place(0);
        self.places.push(Place { element, role });
        self.homes.push(region);
        self.regions[region].places.push(place);
        place
    }

    /// Puts a token on `place` at the start.
    pub fn mark(&mut self, place: PlaceId) {
        self.net.mark(place, 1);
    }

    /// The region in which a token on `place` counts as work in progress, if it does.
    pub fn busies(&self, place: PlaceId) -> Option<RegionId> {
        matches!(self.places[place].role, Role::Control | Role::Counter).then(|| self.homes[place])
    }

    pub fn add(&mut self, step: Step) -> TransitionId {
        self.steps.push(step)
    }

    /// Adds to a step that is there already.
    pub fn amend(&mut self, step: TransitionId, link: Link) {
        self.steps[step].links.push(link);
    }

    /// The steps so far.
    pub fn steps(&self) -> &IdVec<TransitionId, Step> {
        &self.steps
    }

    /// For [`flowproof_model::Diagram::branches`].
    pub fn branches(&self) -> Vec<(TransitionId, ElementId)> {
        let of_steps =
            self.steps.entries().flat_map(|(t, step)| step.branches.iter().map(move |&flow| (t, flow)));
        let mut branches: Vec<_> = of_steps.collect();
        branches.sort_unstable();
        branches
    }

    /// Refuses a net that has grown past the limit, as inlining can make it.
    pub fn check_size(&self) -> Result<(), ReadError> {
        if self.places.len() + self.steps.len() > MAX_NODES {
            return Err(too_large(MAX_NODES, "places and transitions"));
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Built, ReadError> {
        self.finish_broadcasts();
        let mut transitions = IdVec::new();
        let mut pacing = Vec::new();
        let mut total = 0;
        for step in std::mem::take(&mut self.steps) {
            let arcs = self.arcs(&step);
            total += arcs.inputs.len() + arcs.outputs.len() + arcs.inhibitors.len() + arcs.resets.len();
            if total > MAX_ARCS {
                return Err(too_large(MAX_ARCS, "arcs"));
            }
            let t = self.net.transition(arcs);
            pacing.extend(step.paced_by().map(|place| (t, place)));
            let tempo = match step.links[..] {
                [Link::Take(running), Link::Complete(_), ..]
                    if step.tempo == Tempo::Usual && step.element.is_none() =>
                {
                    Tempo::Leaves(self.places[running].element)
                }
                _ => step.tempo,
            };
            transitions.push(Transition {
                element: step.element,
                task: step.task,
                leads_to: step.leads_to,
                tempo,
            });
        }
        pacing.sort_unstable();
        Ok(Built { net: self.net.build(), places: self.places, transitions, pacing, crowds: self.crowds })
    }

    fn arcs(&self, step: &Step) -> Arcs {
        let mut arcs = Arcs::default();
        for &link in &step.links {
            match link {
                Link::Take(place) => arcs.inputs.push(place.into()),
                Link::Give(place, weight) => arcs.outputs.push(Arc { place, weight }),
                Link::Read(place) | Link::PaceUntilMarked(place) => {
                    arcs.inputs.push(place.into());
                    arcs.outputs.push(place.into());
                }
                Link::Unless(place) | Link::PaceUntilEmpty(place) => arcs.inhibitors.push(place.into()),
                Link::Clear(place) => arcs.resets.push(place),
                Link::Cancel(region) => self.visit(region, true, |place| arcs.resets.push(place)),
                Link::Complete(region) => self.visit(region, false, |place| match self.busies(place) {
                    Some(_) => arcs.inhibitors.push(place.into()),
                    None => arcs.resets.push(place),
                }),
            }
        }
        arcs
    }

    /// Calls `each` with the places of `region` and of the regions in it, with or without those of scopes.
    fn visit(&self, region: RegionId, into_scopes: bool, mut each: impl FnMut(PlaceId)) {
        let mut pending = vec![region];
        while let Some(region) = pending.pop() {
            let Region { places, children, .. } = &self.regions[region];
            places.iter().copied().for_each(&mut each);
            pending.extend(children.iter().filter(|&&child| into_scopes || !self.regions[child].guarded));
        }
    }
}

fn too_large(limit: usize, what: &str) -> ReadError {
    ReadError::Unsupported(
        Diagnostic::new(format!(
            "as a net, with its calls inlined, the model needs more than {limit} {what}"
        ))
        .with_help("check its parts, such as the called processes, on their own"),
    )
}
