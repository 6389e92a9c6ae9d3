//! From the tree to the net.
//!
//! Each activity is built between the place on which a token waits for it and the part of a step that leads on.
//! A process without concurrency becomes a plain net. Reset and inhibitor arcs appear only where a fault has
//! other branches to stop, or where something must be known not to have happened.

mod activity;
mod compensation;
mod events;
mod faults;
mod isolation;
mod links;
mod loops;
mod scope;

use flowproof_index::{Id, IdVec};
use flowproof_model::{Crowd, Diagnostic, ElementId, Role, Tempo};
use flowproof_net::{PlaceId, TransitionId};

use super::fault::Catch;
use super::order::Order;
use super::tree::{ActivityId, LinkId, Tree, Trigger};
use crate::ReadError;
use crate::scope::{Builder, Built, Link, RegionId, Step};

/// The most activities that the searches through the tree may visit, all together.
const MAX_VISITS: usize = 50_000_000;

type Result<T> = std::result::Result<T, ReadError>;

pub(super) struct Translation {
    pub built: Built,
    /// For [`flowproof_model::Diagram::branches`].
    pub branches: Vec<(TransitionId, ElementId)>,
    pub assumptions: Vec<String>,
}

pub(super) fn net(tree: &Tree, room: &[Crowd]) -> Result<Translation> {
    let process = ActivityId::from_index(0);
    let element = tree.activities[process].element;
    let mut net = Builder::with_room(room);
    let case = net.region(net.world());
    let start = net.place(case, element, Role::Control);
    let end = net.place(net.world(), element, Role::End);
    net.mark(start);
    let mut translator = Translator {
        tree,
        order: Order::new(tree),
        net,
        case,
        end,
        created: None,
        frames: vec![faults::Frame::new(element)],
        guards: Vec::new(),
        links: tree.links.iter().map(|_| None).collect(),
        ledgers: IdVec::new(),
        caught: IdVec::new(),
        isolated: Vec::new(),
        assumptions: Vec::new(),
    };
    translator.prepare_creation();
    let context = Context {
        region: case,
        sweep: None,
        is_parallel: false,
        copies: 1,
        may_rerun: false,
        memory: compensation::Memory::default(),
        caught: None,
    };
    translator.activity(process, start, &Step::giving(end), context)?;
    // A fault that nothing catches ends the case.
    for (_, stopped) in translator.leave_frame().stops() {
        translator.net.add(stopped.give(end).instant());
    }
    translator.keep_isolated_scopes_apart()?;
    Ok(Translation {
        branches: translator.net.branches(),
        built: translator.net.finish()?,
        assumptions: translator.assumptions,
    })
}

struct Translator<'t> {
    tree: &'t Tree,
    order: Order<'t>,
    net: Builder,
    /// All that `exit` stops. What lies directly in it is safe from faults.
    case: RegionId,
    end: PlaceId,
    /// Marked once the first message has created the case, if an event handler has to know that.
    created: Option<PlaceId>,
    /// What a fault stops at the point that is being translated, and around it.
    frames: Vec<faults::Frame>,
    /// The fault handlers that guard that point. For a compensation handler they are those around its caller.
    guards: Vec<&'t [Catch]>,
    /// The places of the links whose flows are being translated.
    links: IdVec<LinkId, Option<links::Wire>>,
    ledgers: IdVec<compensation::LedgerId, Vec<compensation::Completed>>,
    caught: IdVec<faults::CaughtId, Vec<faults::Caught>>,
    isolated: Vec<isolation::Isolated<'t>>,
    assumptions: Vec<String>,
}

/// What a part of the net inherits from those around it.
#[derive(Clone, Copy)]
struct Context {
    region: RegionId,
    /// What a fault has to empty, if its thrower is not alone in its frame.
    sweep: Option<RegionId>,
    /// Whether anything at all can run beside it.
    is_parallel: bool,
    /// How many copies of it the instances around it make.
    copies: usize,
    /// Whether it can run more than once in a case.
    may_rerun: bool,
    memory: compensation::Memory,
    /// The faults of the handler that it is in.
    caught: Option<faults::CaughtId>,
}

impl Context {
    /// The context of one of several things that run side by side in `region`.
    fn beside_others(self, region: RegionId) -> Self {
        Self { region, sweep: self.sweep.or(Some(region)), is_parallel: true, ..self }
    }

    /// The context of `body`, which runs again and again.
    fn repeating(self, body: ActivityId) -> Self {
        let memory = compensation::Memory { repeated: self.memory.repeated.or(Some(body)), ..self.memory };
        Self { may_rerun: true, memory, ..self }
    }
}

impl Translator<'_> {
    fn element(&self, id: ActivityId) -> ElementId {
        self.tree.activities[id].element
    }

    /// A place in `region` on which a token waits at `id`.
    fn place(&mut self, region: RegionId, id: ActivityId) -> PlaceId {
        self.net.place(region, self.element(id), Role::Control)
    }

    /// Builds `id` after a place of its own, which it gives.
    fn branch(&mut self, id: ActivityId, exit: &Step, context: Context) -> Result<PlaceId> {
        let input = self.place(context.region, id);
        self.activity(id, input, exit, context)?;
        Ok(input)
    }

    /// The part of a step that ends the case at once.
    fn halt(&self, context: Context) -> Step {
        let step = Step::giving(self.end);
        if context.is_parallel { step.with(Link::Cancel(self.case)) } else { step }
    }

    fn check_limits(&self) -> Result<()> {
        if self.order.visits.get() > MAX_VISITS {
            let message = format!("the process is too entangled: over {MAX_VISITS} steps to trace its order");
            return Err(ReadError::Unsupported(Diagnostic::new(message)));
        }
        self.net.check_size()
    }
}

/// The part of a step that makes it an occurrence of `trigger`.
fn occurrence(trigger: Trigger) -> Step {
    let tempo = if trigger.is_alarm { Tempo::Usual } else { Tempo::Awaited };
    Step { task: Some(trigger.task), tempo, ..Step::default() }.showing(trigger.element)
}
