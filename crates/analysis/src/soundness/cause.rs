//! The likely cause of a flaw, in terms of the diagram.

use flowproof_index::graph::reached;
use flowproof_index::{IdVec, distinct};
use flowproof_model::words::list;
use flowproof_model::{ElementId, ElementKind, Hint, Role, Rule, Workflow};
use flowproof_net::{Marking, PlaceId, TransitionId};

use super::waits::{Loss, Wait, is_drawn, waits};

/// How many waits are traced back in the search for one that does not just follow from another.
const MAX_WAITS: usize = 32;
const MISSED_SIGNAL: &str = "it can be thrown before anything waits for it";

/// A flaw whose run has been replayed.
pub(super) struct Flaw<'a> {
    pub rule: Rule,
    /// The run, with one round of its cycle if it has one.
    pub run: &'a [TransitionId],
    /// That round.
    pub cycle: &'a [TransitionId],
    /// The marking after it.
    pub marking: &'a Marking,
    /// The places that are stuck, overfull or growing.
    pub places: &'a [PlaceId],
}

/// What to look at first.
pub(super) struct Cause {
    /// One sentence.
    pub text: String,
    /// What it names. These come first among the finding's elements.
    pub elements: Vec<ElementId>,
}

/// `None` for a plain net, which has no gateways to blame.
pub(super) fn likely_cause(workflow: &Workflow, flaw: &Flaw<'_>) -> Option<Cause> {
    let &place = flaw.places.first().filter(|&&it| is_drawn(workflow, workflow.places[it].element))?;
    if !workflow.diagram.nouns.is_empty() {
        let stuck: Vec<_> = flaw.places.iter().map(|&place| workflow.places[place].element).collect();
        return hinted(workflow.diagram.hints.iter().filter(|hint| hint.blocks), &stuck);
    }
    let mut writer = Writer { workflow, named: Vec::new() };
    let text = match flaw.rule {
        Rule::Deadlock => writer.stuck(flaw),
        Rule::Livelock => writer.endless_loop(flaw).or_else(|| writer.stuck(flaw)),
        Rule::LackOfSynchronisation | Rule::ImproperEnd => writer.doubled(flaw, place),
        Rule::Unbounded => writer.forks_in_loop(flaw.cycle.iter().copied().find(|&t| writer.forks(t))?),
        _ => None,
    }?;
    Some(writer.finish(&text))
}

/// The first of `hints` that explains one of `elements`. A format with words of its own has no gateways to blame.
fn hinted<'h>(mut hints: impl Iterator<Item = &'h Hint>, elements: &[ElementId]) -> Option<Cause> {
    hints.find_map(|hint| {
        let &element = hint.explains.iter().find(|it| elements.contains(it))?;
        Some(Cause { text: format!("{}.", hint.text), elements: vec![element] })
    })
}

/// Why the `dead` tasks are dead: the reader knows, or one lies behind a node that no flow enters or that no case
/// gets past.
pub(super) fn of_dead_tasks(workflow: &Workflow, dead: &[ElementId]) -> Option<Cause> {
    if let Some(cause) = hinted(workflow.diagram.hints.iter(), dead) {
        return Some(cause);
    }
    let flows = &workflow.diagram.sequence_flows;
    let mut is_entered = IdVec::filled(workflow.elements.len(), flows.is_empty());
    flows.iter().for_each(|flow| is_entered[flow.target] = true);
    // What the translation gave a step is entered in some other way.
    workflow.transitions.iter().filter_map(|it| it.element).for_each(|element| is_entered[element] = true);
    let sources = flows.iter().filter(|flow| dead.contains(&flow.target)).map(|flow| flow.source);
    let is_event = |it: &ElementId| {
        matches!(workflow.elements[*it].kind, ElementKind::StartEvent | ElementKind::BoundaryEvent)
    };
    let loose = dead.iter().copied().chain(sources).find(|it| !is_entered[*it] && !is_event(it));
    let mut writer = Writer { workflow, named: Vec::new() };
    let text = match loose {
        Some(loose) => format!("no sequence flow leads to {}", writer.name(loose)),
        None if !workflow.diagram.nouns.is_empty() => return None,
        None => {
            // A task that waits for a message may be reached and still be dead.
            let receives = |task| workflow.diagram.message_flows.iter().any(|flow| flow.target == task);
            let mut entries =
                flows.iter().filter(|flow| dead.contains(&flow.target) && !receives(flow.target));
            let last = entries.find(|flow| !dead.contains(&flow.source))?.source;
            let events = workflow.diagram.attachments.iter().filter(|&&(_, host)| host == last);
            let past = format!("no case gets past {}", writer.name(last));
            match events.map(|&(event, _)| event).collect::<Vec<_>>()[..] {
                [event] => format!("{past}; see whether {} always interrupts it", writer.name(event)),
                _ => past,
            }
        }
    };
    Some(writer.finish(&text))
}

/// The node that sends the message that `buffer` holds.
pub(super) fn sender(workflow: &Workflow, buffer: PlaceId) -> ElementId {
    let element = workflow.places[buffer].element;
    workflow.diagram.message_flows.iter().find(|flow| flow.element == element).map_or(element, |it| it.source)
}

/// Words a cause, and collects what it names.
struct Writer<'a> {
    workflow: &'a Workflow,
    named: Vec<ElementId>,
}

impl Writer<'_> {
    fn finish(self, text: &str) -> Cause {
        Cause { text: format!("{text}."), elements: self.named }
    }

    /// `element` with its lane and line.
    fn name(&mut self, element: ElementId) -> String {
        let workflow = self.workflow;
        self.named.push(element);
        let party = workflow.diagram.members.iter().find(|(member, _)| *member == element);
        let party = party.map(|&(_, party)| workflow.elements[workflow.parties[party].element].label());
        let party = party.map(|party| format!("in \"{party}\", ")).unwrap_or_default();
        let source = &workflow.elements[element];
        let file = source.file.as_ref().map_or_else(|| "line ".to_owned(), |file| format!("{file}:"));
        format!("{} ({party}{file}{})", workflow.mention(element), source.position.line)
    }

    fn kind(&self, element: ElementId) -> ElementKind {
        self.workflow.elements[element].kind
    }

    /// The node at which `t` happens. Glue happens where it takes its token.
    fn node_of(&self, t: TransitionId) -> Option<ElementId> {
        let Workflow { net, places, transitions, .. } = self.workflow;
        transitions[t].element.or_else(|| Some(places[net.inputs(t).first()?.place].element))
    }

    /// The boundary event that occurs in `t`, or that `t` throws to.
    fn boundary_of(&self, t: TransitionId) -> Option<ElementId> {
        let Workflow { net, places, transitions, .. } = self.workflow;
        let given = net.outputs(t).iter().filter(|arc| places[arc.place].role == Role::Control);
        let mut nodes = transitions[t].element.into_iter().chain(given.map(|arc| places[arc.place].element));
        nodes.find(|&node| self.kind(node) == ElementKind::BoundaryEvent)
    }

    fn stuck(&mut self, flaw: &Flaw<'_>) -> Option<String> {
        let workflow = self.workflow;
        let mut circle = Vec::new();
        for wait in waits(workflow, flaw.marking, flaw.places).into_iter().take(MAX_WAITS) {
            match wait.loss(workflow, flaw.run, flaw.marking) {
                Loss::HeldUp(place) => circle.push(workflow.places[place].element),
                loss => return self.in_vain(&wait, &loss),
            }
        }
        if circle.is_empty() {
            let nodes = flaw.places.iter().map(|&place| workflow.places[place].element);
            circle.extend(nodes.filter(|&node| self.kind(node) == ElementKind::InclusiveGateway));
        }
        let circle = distinct(circle);
        (circle.len() > 1)
            .then(|| format!("{} wait for each other", list(circle.iter().map(|&it| self.name(it)))))
    }

    fn in_vain(&mut self, wait: &Wait, loss: &Loss) -> Option<String> {
        let (workflow, waiter) = (self.workflow, self.name(wait.at));
        let is_join = self.kind(wait.at) == ElementKind::ParallelGateway;
        let awaited = match wait.is_for_message(workflow) {
            true => format!("a message from {}", workflow.mention(sender(workflow, wait.lacks))),
            false if is_join => "every incoming flow".to_owned(),
            false => "a signal".to_owned(),
        };
        let but = match *loss {
            Loss::Diverted { taken, from, rival } => {
                let from = workflow.places[from].element;
                let is_choice =
                    matches!(self.kind(from), ElementKind::ExclusiveGateway | ElementKind::EventGateway);
                if is_choice && is_join && self.both_lead_to(from, wait.at) {
                    let split = self.name(from);
                    return Some(format!(
                        "{waiter} waits for several branches of {split}, which takes only one"
                    ));
                }
                self.diversion(taken, from, rival, is_join || wait.is_for_message(workflow))?
            }
            Loss::UsedUp if is_join => "one of them is taken more often than another".to_owned(),
            Loss::UsedUp => "that is not sent as often as it is awaited".to_owned(),
            Loss::Missed => MISSED_SIGNAL.to_owned(),
            Loss::Behind if is_join => {
                "one of them loops back from behind it; merge it with an exclusive gateway".to_owned()
            }
            Loss::Behind => "that is only sent afterwards".to_owned(),
            Loss::Never | Loss::HeldUp(_) => "nothing in this case leads there".to_owned(),
        };
        Some(format!("{waiter} waits for {awaited}, but {but}"))
    }

    /// Whether two of the flows that leave `split` lead to `join`.
    fn both_lead_to(&self, split: ElementId, join: ElementId) -> bool {
        let flows = &self.workflow.diagram.sequence_flows;
        let before = flowproof_index::Rows::grouped(
            self.workflow.elements.len(),
            flows.iter().map(|it| (it.target, it.source)),
        );
        let leads_there = reached(
            self.workflow.elements.len(),
            [join].into_iter().filter(|&it| it != split),
            |node, found| {
                found.extend(before[node].iter().filter(|&&it| it != split));
            },
        );
        flows.iter().filter(|flow| flow.source == split && leads_there[flow.target]).count() > 1
    }

    /// How `taken` keeps the token at the node `from` from going the way of `rival`. What is awaited `stays` if
    /// it can wait for its taker, which a signal cannot.
    fn diversion(
        &mut self,
        taken: TransitionId,
        from: ElementId,
        rival: Option<TransitionId>,
        stays: bool,
    ) -> Option<String> {
        let host = self.workflow.mention(from);
        if let Some(event) = self.boundary_of(taken) {
            return Some(format!("{} can interrupt {host} and lead elsewhere", self.name(event)));
        }
        if let Some(event) = rival.and_then(|rival| self.boundary_of(rival)) {
            return Some(format!("{host} can finish without {} occurring", self.name(event)));
        }
        let node = self.node_of(taken)?;
        Some(match self.kind(from) {
            ElementKind::ExclusiveGateway | ElementKind::EventGateway => {
                format!("{} can take a branch that does not lead there", self.name(from))
            }
            _ if node != from && self.kind(node) == ElementKind::StartEvent => {
                format!("start events are alternatives, and {} can be the one that occurs", self.name(node))
            }
            _ if node != from && !self.workflow.net.resets(taken).is_empty() => {
                format!("{} can cancel the work before that", self.name(node))
            }
            _ if stays => format!("{} need not take the branch that leads there", self.name(from)),
            _ => MISSED_SIGNAL.to_owned(),
        })
    }

    /// A cycle from which no step leads away.
    fn endless_loop(&mut self, flaw: &Flaw<'_>) -> Option<String> {
        let net = &self.workflow.net;
        let mut in_cycle = IdVec::filled(net.transitions().len(), false);
        flaw.cycle.iter().for_each(|&t| in_cycle[t] = true);
        let mut rivals =
            flaw.cycle.iter().flat_map(|&t| net.inputs(t)).flat_map(|arc| net.consumers(arc.place));
        let node = flaw.cycle.iter().find_map(|&t| self.workflow.transitions[t].element)?;
        rivals.all(|&t| in_cycle[t]).then(|| format!("the loop through {} has no exit", self.name(node)))
    }

    fn is_control(&self, place: PlaceId) -> bool {
        matches!(self.workflow.places[place].role, Role::Control | Role::Counter | Role::End)
    }

    /// Whether `t` is a split that sends tokens to several nodes.
    fn forks(&self, t: TransitionId) -> bool {
        let given = self.workflow.net.outputs(t).iter().filter(|arc| self.is_control(arc.place));
        given.count() > 1
            && self.node_of(t).is_some_and(|node| {
                self.workflow.diagram.sequence_flows.iter().filter(|flow| flow.source == node).count() > 1
            })
    }

    fn forks_in_loop(&mut self, fork: TransitionId) -> Option<String> {
        let fork = self.name(self.node_of(fork)?);
        Some(format!("{fork} starts a branch in every round of a loop, and nothing waits for that branch"))
    }

    fn doubled(&mut self, flaw: &Flaw<'_>, place: PlaceId) -> Option<String> {
        let at = self.last_common_step(flaw.run, place)?;
        let meeting = self.name(self.workflow.places[place].element);
        if flaw.run[at + 1..].contains(&flaw.run[at]) {
            return self.forks_in_loop(flaw.run[at]);
        }
        let split = self.node_of(flaw.run[at])?;
        let join =
            if self.kind(split) == ElementKind::InclusiveGateway { "an inclusive" } else { "a parallel" };
        let split = self.name(split);
        Some(format!(
            "{split} starts several branches at once, and they meet at {meeting} without {join} gateway to join them"
        ))
    }

    /// The index of the last step of `run` from which two of the tokens on `place` both descend.
    fn last_common_step(&self, run: &[TransitionId], place: PlaceId) -> Option<usize> {
        let net = &self.workflow.net;
        // For each place the steps that gave its tokens, and for each step those whose tokens it took.
        let mut givers: IdVec<PlaceId, Vec<usize>> = IdVec::filled(net.places().len(), Vec::new());
        let mut parents = Vec::new();
        for (at, &t) in run.iter().enumerate() {
            let taken = net.inputs(t).iter().filter(|arc| net.can_decrease(t, arc.place));
            parents.push(taken.filter_map(|arc| givers[arc.place].pop()).collect::<Vec<_>>());
            net.resets(t).iter().for_each(|&it| givers[it].clear());
            for arc in net
                .outputs(t)
                .iter()
                .filter(|arc| self.is_control(arc.place) && net.can_increase(t, arc.place))
            {
                givers[arc.place].extend(std::iter::repeat_n(at, arc.weight.min(2) as usize));
            }
        }
        let &[.., one, other] = &givers[place][..] else { return None };
        // A bit for each of the two tokens that descends from the step.
        let mut heirs = vec![0; run.len()];
        heirs[one] |= 1;
        heirs[other] |= 2;
        (0..run.len()).rev().find(|&at| {
            parents[at].iter().for_each(|&parent| heirs[parent] |= heirs[at]);
            heirs[at] == 3
        })
    }
}
