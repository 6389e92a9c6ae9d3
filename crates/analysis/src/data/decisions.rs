//! The decisions that depend on data.

use std::collections::BTreeMap;

use flowproof_index::distinct;
use flowproof_model::{AccessMode, ElementId, ElementKind, ItemId, PartyId, Tempo, Workflow};
use flowproof_net::{PlaceId, TransitionId};
use hashbrown::{HashMap, HashSet};

use crate::behaviour::occurrences::Occurrences;

/// A step that chooses among branches by the values of items.
pub(super) struct Decision {
    pub step: ElementId,
    pub items: Vec<ItemId>,
    /// Sets of transitions of which one fires. A step that takes several branches makes several choices.
    pub choices: Vec<Vec<TransitionId>>,
    /// The transitions at which it reads the items.
    pub firings: Vec<TransitionId>,
}

/// The gateways that read an item, and the steps with a condition that names one.
pub(super) fn find(workflow: &Workflow, occurrences: &Occurrences<'_>) -> Vec<Decision> {
    let diagram = &workflow.diagram;
    let mut items = BTreeMap::<ElementId, Vec<ItemId>>::new();
    for access in diagram.accesses.iter().filter(|it| it.mode == AccessMode::Read && routes(workflow, it.by))
    {
        items.entry(access.by).or_default().push(access.item);
    }
    let mut conditions = diagram
        .sequence_flows
        .iter()
        .filter_map(|flow| Some((flow.source, flow.condition.as_deref()?)))
        .peekable();
    if conditions.peek().is_some() && !diagram.items.is_empty() {
        let names = Names::new(workflow);
        for (step, condition) in conditions {
            names
                .mentioned(condition, step)
                .into_iter()
                .for_each(|item| items.entry(step).or_default().push(item));
        }
    }
    if items.is_empty() {
        return Vec::new();
    }
    let mut choices = HashMap::<ElementId, Vec<_>>::new();
    for (step, branches) in workflow.net.places().filter_map(|place| choice_at(workflow, place)) {
        choices.entry(step).or_default().push(branches);
    }
    let decision = |(step, items)| {
        let choices = choices.remove(&step).unwrap_or_default();
        // The conditions after a task see what it has just written.
        let own = occurrences.ends(step);
        let is_own = choices.is_empty() || routes(workflow, step) && !own.is_empty();
        let firings = if is_own { own } else { choices.concat() };
        Decision { step, items: distinct(items), choices, firings }
    };
    items.into_iter().map(decision).collect()
}

/// Whether `step` only directs control, so that all it reads is read to decide.
fn routes(workflow: &Workflow, step: ElementId) -> bool {
    use ElementKind::*;
    !matches!(
        workflow.elements[step].kind,
        Task | Subprocess | StartEvent | IntermediateEvent | BoundaryEvent | EndEvent
    )
}

/// The step that chooses where a token on `place` goes, with its alternatives.
fn choice_at(workflow: &Workflow, place: PlaceId) -> Option<(ElementId, Vec<TransitionId>)> {
    let net = &workflow.net;
    let taking = net.consumers(place).iter().copied().filter(|&t| net.can_decrease(t, place));
    let shown =
        taking.clone().filter_map(|t| workflow.transitions[t].element).find(|&it| routes(workflow, it));
    let step = shown.unwrap_or(workflow.places[place].element);
    let is_branch = |&t: &TransitionId| {
        let transition = &workflow.transitions[t];
        match transition.element {
            Some(element) => Some(element) == shown,
            None => transition.tempo == Tempo::Usual,
        }
    };
    let branches: Vec<_> = taking.filter(is_branch).collect();
    (branches.len() > 1).then_some((step, branches))
}

/// The items by name, however an expression spells it: "Credit score", `creditScore` or `credit_score`.
pub(crate) struct Names<'a> {
    workflow: &'a Workflow,
    items: HashMap<String, Vec<ItemId>>,
    longest: usize,
    pools: HashMap<ElementId, PartyId>,
    used_in: HashSet<(ItemId, PartyId)>,
}

impl<'a> Names<'a> {
    pub fn new(workflow: &'a Workflow) -> Self {
        let mut items = HashMap::<String, Vec<ItemId>>::new();
        for item in workflow.diagram.items.ids() {
            let element = workflow.item_element(item);
            // A data object's label may end in its state, as in "Order [approved]".
            let stateless = element.label().split('[').next().unwrap_or_default();
            for name in [element.label(), stateless, &element.id] {
                items.entry(words(name).concat()).or_default().push(item);
            }
        }
        let pool = |party| workflow.party_and_parents(party).last();
        let pools: HashMap<_, _> = workflow
            .performers()
            .entries()
            .filter_map(|(step, &party)| Some((step, pool(party?)?)))
            .collect();
        let used_in =
            workflow.diagram.accesses.iter().filter_map(|it| Some((it.item, *pools.get(&it.by)?))).collect();
        Self { workflow, longest: items.keys().map(String::len).max().unwrap_or(0), items, pools, used_in }
    }

    /// The items that a condition of `step` names. Of namesakes, those of its own pool hide the others.
    pub fn mentioned(&self, condition: &str, step: ElementId) -> Vec<ItemId> {
        let is_at_hand = |&item: &ItemId| {
            self.workflow.diagram.items[item].persistent
                || self.pools.get(&step).is_some_and(|&pool| self.used_in.contains(&(item, pool)))
        };
        let (words, mut found) = (words(condition), Vec::new());
        for start in 0..words.len() {
            let mut name = String::new();
            for word in &words[start..] {
                name += word;
                if name.len() > self.longest {
                    break;
                }
                let namesakes = self.items.get(&name).map_or(&[][..], Vec::as_slice);
                let any_at_hand = namesakes.iter().any(is_at_hand);
                found.extend(namesakes.iter().filter(|item| !any_at_hand || is_at_hand(item)));
            }
        }
        found
    }
}

/// The identifiers in `text`, in lower case and without underscores.
fn words(text: &str) -> Vec<String> {
    let identifiers = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    identifiers.map(|word| word.replace('_', "").to_lowercase()).filter(|word| !word.is_empty()).collect()
}
