//! The variables, channels and constants of the automata, under names that are each used once.

use std::cell::Cell;

use flowproof_index::IdVec;
use flowproof_model::name::Taken;
use flowproof_model::{Diagnostic, Duration, ElementId, Policy, Role, Workflow};
use flowproof_net::PlaceId;
use flowproof_timed::model::{
    BinaryOp, ChannelKind, Expr, Network, ProcessId, Storage, Type, Variable, VariableId,
};

use crate::time::{Phase, StepId, TimedNet, subject};

const UNITS: [(&str, Duration); 5] = [
    ("MILLISECOND", Duration::from_millis(1)),
    ("SECOND", Duration::SECOND),
    ("MINUTE", Duration::MINUTE),
    ("HOUR", Duration::HOUR),
    ("DAY", Duration::DAY),
];
/// UPPAAL's bounds on clocks stay below 2^30.
const MAX_BOUND: i64 = 1_000_000_000;
/// More tokens on a place than this, and than the model is written with, are an error of the run.
const MAX_TOKENS: u32 = 255;
/// The most places that all guards together may name. Each automaton repeats its tests for every step that it hears.
const MAX_TERMS: usize = 2_000_000;
/// The names of locations and clocks, and of what every translation has.
const RESERVED: &str = "Case Instances time elapsed idle running done ended excluded met missed";

pub(super) struct Vocabulary<'a> {
    pub workflow: &'a Workflow,
    pub net: &'a TimedNet,
    pub network: Network,
    /// `None` for a place that nothing looks at.
    pub places: IdVec<PlaceId, Option<VariableId>>,
    /// The most tokens that each place can hold.
    pub bounds: IdVec<PlaceId, i64>,
    pub channels: IdVec<StepId, VariableId>,
    /// What a clock counts, and the constants that are multiples of that.
    unit: Duration,
    constants: Vec<(Duration, VariableId)>,
    identifier: fn(&str) -> String,
    taken: Taken,
    terms: Cell<usize>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(
        workflow: &'a Workflow,
        net: &'a TimedNet,
        policy: &Policy,
        identifier: fn(&str) -> String,
        is_safe: bool,
    ) -> Self {
        let delays = net.steps.iter().flat_map(|step| [Some(step.delay.least), step.delay.most]).flatten();
        let times: Vec<_> = delays.chain(policy.timing.deadlines.iter().map(|it| it.within)).collect();
        let (common, longest) =
            (Duration::common_unit(times.clone()), times.into_iter().max().unwrap_or_default());
        let mut whole = UNITS[1..].iter().map(|it| it.1).filter(|unit| common.millis() % unit.millis() == 0);
        let fitting = whole.clone().find(|unit| longest.millis() / unit.millis() <= MAX_BOUND);
        let weights = net.steps.iter().flat_map(|step| &step.gives).map(|arc| arc.weight);
        let most = weights.chain(net.initial.entries().iter().map(|it| it.1)).fold(MAX_TOKENS, u32::max);
        let is_single = |place| match net.added_place(place) {
            None => is_safe && matches!(workflow.places[place].role, Role::Control),
            Some(_) => net.initial.get(place) == 0,
        };
        let mut taken = Taken::default();
        RESERVED.split(' ').chain(UNITS.map(|it| it.0)).for_each(|name| _ = taken.reserve(name.to_owned()));
        Self {
            workflow,
            net,
            network: Network::default(),
            places: IdVec::new(),
            bounds: net
                .places()
                .map(|it| if is_single(it) { 1 } else { most.min(i32::MAX as u32).into() })
                .collect(),
            channels: IdVec::new(),
            unit: fitting.or(whole.next_back()).unwrap_or(UNITS[0].1),
            constants: Vec::new(),
            identifier,
            taken,
            terms: Cell::new(0),
        }
    }

    /// Takes note of a guard that is kept, and refuses one too many.
    pub fn spend(&self, guard: &Expr) -> Result<(), Diagnostic> {
        let mut pending = vec![guard];
        while let Some(expr) = pending.pop() {
            match expr {
                Expr::Read(_) => self.terms.set(self.terms.get() + 1),
                Expr::Unary(_, operand) => pending.push(operand),
                Expr::Binary(_, sides) => pending.extend(&**sides),
                Expr::All(parts) | Expr::Any(parts) | Expr::Sum(parts) => pending.extend(parts),
                _ => {}
            }
        }
        if self.terms.get() > MAX_TERMS {
            let message =
                format!("as timed automata, the model needs guards with more than {MAX_TERMS} terms");
            return Err(
                Diagnostic::new(message).with_help("`check` decides deadlines without this translation")
            );
        }
        Ok(())
    }

    /// `wanted` as an identifier, with a number if that is taken.
    pub fn fresh(&mut self, wanted: &str) -> String {
        self.taken.fresh((self.identifier)(wanted), &[])
    }

    /// Its label, or its id where the label is taken or has no letter that a query can spell.
    pub fn name_of(&mut self, element: ElementId) -> String {
        let element = &self.workflow.elements[element];
        let label = (self.identifier)(element.label());
        let is_usable = label.contains(|it: char| it.is_ascii_alphanumeric()) && !self.taken.contains(&label);
        self.fresh(if is_usable { &label } else { &element.id })
    }

    /// Declares all that is global. The automata must have their names already.
    pub fn declare(&mut self) {
        let (workflow, net) = (self.workflow, self.net);
        for (name, length) in UNITS.into_iter().filter(|it| it.1 >= self.unit) {
            let value = (length.millis() / self.unit.millis()) as i32;
            let constant = Variable::new(name, Type::Int(value, value));
            let id = self.network.declare(Variable {
                storage: Storage::Constant,
                initial: vec![value],
                ..constant
            });
            self.constants.push((length, id));
        }
        self.network.declare(Variable::new("time", Type::Clock));
        for place in net.places() {
            let name = match net.added_place(place) {
                Some(meaning) => meaning.to_owned(),
                None if workflow.place_element(place).kind == flowproof_model::ElementKind::Place => {
                    workflow.place_element(place).label().to_owned()
                }
                None if net.decides_ending(place) || net.testers(place).next().is_some() => {
                    format!("at {}", workflow.place_element(place).label())
                }
                None => {
                    self.places.push(None);
                    continue;
                }
            };
            let variable = Variable::new(self.fresh(&name), Type::Int(0, self.bounds[place] as i32));
            let initial = vec![net.initial.get(place).min(i32::MAX as u32) as i32];
            self.places.push(Some(self.network.declare(Variable { initial, ..variable })));
        }
        for step in net.steps.iter() {
            let verb = ["starts", "comes", "ends", "exceeds"][match step.phase {
                Phase::Start => 0,
                Phase::Ring => 1,
                Phase::Fire => 2,
                Phase::Excess => 3,
            }];
            let label = subject(workflow, step.transition).map_or("flow", |it| workflow.elements[it].label());
            let kind = ChannelKind { broadcast: true, urgent: false };
            let channel = Variable::new(self.fresh(&format!("{label} {verb}")), Type::Channel(kind));
            self.channels.push(self.network.declare(channel));
        }
    }

    /// The clock of the automaton with this index.
    pub fn clock(&mut self, process: usize) -> VariableId {
        let clock = Variable::new("elapsed", Type::Clock);
        self.network.declare(Variable { owner: Some(ProcessId::new(process)), ..clock })
    }

    /// Such as `3 * DAY`.
    pub fn time(&self, time: Duration) -> Expr {
        let unit = self.constants.iter().rfind(|(unit, _)| time.millis() % unit.millis() == 0);
        match unit.filter(|_| time > Duration::ZERO) {
            Some(&(unit, id)) => {
                Expr::binary(BinaryOp::Mul, Expr::Const(time.millis() / unit.millis()), Expr::Read(id.into()))
            }
            None => Expr::Const(time.millis() / self.unit.millis()),
        }
    }
}
