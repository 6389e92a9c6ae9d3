//! How one case uses one resource when it never has to wait for it.

use flowproof_index::IdVec;
use flowproof_model::{Ending, Resource, Role, Workflow};
use flowproof_net::{Allowance, Arc, Arcs, GaveUp, Net, NetBuilder, PlaceId, Run, Tokens, TransitionId};

use crate::behaviour::ifnet::IfNet;
use crate::behaviour::sequence::{decide, run_through};

/// A case that can hold more units than this is taken to hold any number.
const MAX_DEMAND: Tokens = 64;

/// The workflow with a place that counts the units which the case holds.
pub(super) struct Ledger<'a> {
    ifnet: IfNet,
    net: Net,
    held: PlaceId,
    /// The ifnet's transition for each of `net`.
    originals: IdVec<TransitionId, TransitionId>,
    /// The variants of the releasing transitions that find nothing held.
    vain_releases: Vec<TransitionId>,
    allowance: Allowance<'a>,
}

impl<'a> Ledger<'a> {
    pub fn new(workflow: &Workflow, resource: &Resource, allowance: Allowance<'a>) -> Self {
        let ifnet = IfNet::one_case(workflow, std::slice::from_ref(resource));
        let (free, held) = (&ifnet.workflow.net, ifnet.resources[0]);
        let mut builder = NetBuilder::default();
        free.initial().iter().for_each(|&tokens| _ = builder.place(tokens));
        builder.mark(held, 0);
        let (mut originals, mut vain_releases) = (IdVec::new(), Vec::new());
        for t in free.transitions() {
            let mut arcs = free.arcs(t);
            arcs.inputs.retain(|arc| arc.place != held);
            arcs.outputs.retain(|arc| arc.place != held);
            if free.gives(t, held) > 0 {
                let mut vain = arcs.clone();
                vain.inhibitors.push(held.into());
                vain_releases.push(builder.transition(vain));
                originals.push(t);
                arcs.inputs.push(held.into());
            } else if free.takes(t, held) > 0 {
                arcs.outputs.push(held.into());
            }
            builder.transition(arcs);
            originals.push(t);
        }
        Self { net: builder.build(), held, originals, vain_releases, ifnet, allowance }
    }

    /// The most units that a case can hold at once; `None` if no bound was found.
    pub fn demand(&self) -> Option<Tokens> {
        let holds = |weight| {
            self.run_to(Arcs {
                inputs: [Arc { place: self.held, weight }].into_iter().collect(),
                ..Arcs::default()
            })
        };
        if holds(2).ok()?.is_none() {
            return Some(1);
        }
        if holds(MAX_DEMAND + 1).ok()?.is_some() {
            return None;
        }
        (3..=MAX_DEMAND + 1).find(|&units| holds(units) == Ok(None)).map(|units| units - 1)
    }

    /// A run of the workflow that ends the case while it holds a unit.
    pub fn never_returned(&self) -> Result<Option<Run>, GaveUp> {
        let workflow = &self.ifnet.workflow;
        let goal = |marked: &dyn Fn(PlaceId) -> Option<Tokens>| {
            let mut arcs = Arcs::moving([self.held], []);
            for place in self.net.places().filter(|&place| place != self.held) {
                arcs.inputs.extend(marked(place).map(|weight| Arc { place, weight }));
                arcs.inhibitors.extend(marked(place).map(|weight| Arc { place, weight: weight + 1 }));
            }
            arcs
        };
        let goals = match &workflow.ending {
            Ending::Never => Vec::new(),
            Ending::Declared(finals) => {
                finals.iter().map(|marking| goal(&|place| Some(marking[place]))).collect()
            }
            Ending::ByRoles => {
                vec![goal(&|place| {
                    matches!(workflow.places[place].role, Role::Control | Role::Counter).then_some(0)
                })]
            }
        };
        goals.into_iter().find_map(|goal| self.run_to(goal).transpose()).transpose()
    }

    /// A run of the workflow whose last step releases the resource without holding it.
    pub fn released_in_vain(&self) -> Result<Option<Run>, GaveUp> {
        Ok(run_through(&self.net, &[&self.vain_releases], self.allowance)?.map(|run| self.lift(&run)))
    }

    fn run_to(&self, goal: Arcs) -> Result<Option<Run>, GaveUp> {
        let mut builder = self.net.to_builder();
        let goal = builder.transition(goal);
        Ok(decide(&builder.build(), goal, self.allowance)?.map(|run| self.lift(&run)))
    }

    fn lift(&self, run: &[TransitionId]) -> Run {
        let run: Run = run.iter().map(|&t| self.originals[t]).collect();
        self.ifnet.steps(&run).map(|(_, t)| t).collect()
    }
}
