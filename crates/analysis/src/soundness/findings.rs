//! From the engine's evidence to findings. Nothing is reported that does not replay on the workflow's own net.

use flowproof_index::{IdVec, distinct};
use flowproof_model::words::list;
use flowproof_model::{
    Details, ElementId, ElementKind, Ending, Finding, Role, Rule, TaskId, Witness, Workflow,
};
use flowproof_net::termination::{Evidence, Limit, Requirements, Symptom};
use flowproof_net::{Marking, Net, PlaceId, Run, TransitionId, slice};

use super::cause::{self, Flaw, likely_cause};
use super::waits::{is_drawn, may_be_due_to_bound, waits};
use crate::behaviour::buffers::pumped_places;

/// How many places to try when tracing a second token back to where it first arises.
const MAX_ORIGINS: usize = 64;

/// Removes the evidence of cases that may be stuck only for want of more instances. Says if there was any.
pub(super) fn drop_doubtful(
    workflow: &Workflow,
    requirements: &Requirements,
    evidence: &mut Vec<Evidence>,
) -> bool {
    let is_doubtful = |found: &mut Evidence| {
        matches!(found.symptom, Symptom::Deadlock | Symptom::Livelock)
            && !workflow.diagram.pacing.is_empty()
            && (workflow.net.replay(&found.run)).is_ok_and(|mut marking| {
                let is_held = |marking: &Marking| {
                    may_be_due_to_bound(workflow, marking, &requirements.departures(marking))
                };
                // In a cycle in which instances come and go, none is kept waiting by the bound.
                is_held(&marking)
                    && found.cycle.iter().all(|&t| {
                        workflow.net.is_enabled(&marking, t) && {
                            workflow.net.fire(&mut marking, t);
                            is_held(&marking)
                        }
                    })
            })
    };
    evidence.extract_if(.., is_doubtful).count() > 0
}

/// A finding for each cause among `evidence`.
pub(super) fn from_evidence(
    workflow: &Workflow,
    requirements: &Requirements,
    evidence: &[Evidence],
) -> Vec<Finding> {
    let teller = Teller { workflow, net: &workflow.net, requirements };
    let mut findings: Vec<Finding> = Vec::new();
    for finding in evidence.iter().filter_map(|found| teller.tell(found)).flatten() {
        let same_cause = |known: &Finding| {
            known.rule == finding.rule && known.elements.first() == finding.elements.first()
        };
        if !findings.iter().any(same_cause) {
            findings.push(finding);
        }
    }
    findings.sort_by_key(|finding| finding.rule);
    findings
}

/// One finding for all `dead` tasks, since one that is dead takes its successors with it.
pub(super) fn dead_tasks(workflow: &Workflow, dead: &[TaskId]) -> Option<Finding> {
    let elements = distinct(dead.iter().map(|&task| workflow.tasks[task].element));
    elements.first()?;
    let cause = cause::of_dead_tasks(workflow, elements.get(..MAX_ORIGINS).unwrap_or(&elements));
    Some(Finding {
        rule: Rule::DeadTask,
        message: format!("No case can ever carry out {}.", workflow.mention_all(&elements)),
        cause: cause.map(|cause| cause.text),
        elements,
        witness: Witness::default(),
        details: Details::None,
    })
}

struct Teller<'a> {
    workflow: &'a Workflow,
    net: &'a Net,
    requirements: &'a Requirements,
}

/// A finding before its cause is known.
struct Draft {
    rule: Rule,
    message: String,
    places: Vec<PlaceId>,
    elements: Vec<ElementId>,
}

impl Teller<'_> {
    fn tell(&self, found: &Evidence) -> Option<Vec<Finding>> {
        let mut run = found.run.clone();
        let marking = self.net.replay(&[&run[..], &found.cycle].concat()).ok()?;
        let is_dead = || self.net.enabled(&marking).next().is_none();
        let draft = match found.symptom {
            Symptom::Deadlock => {
                (is_dead() && !self.requirements.is_final(&marking)).then(|| self.deadlock(&marking))?
            }
            Symptom::Livelock => self.livelock(&marking, &found.cycle),
            Symptom::Pump => self.unbounded(found)?,
            Symptom::Leftover(place) => (marking[place] > 0).then(|| self.undelivered(place))?,
            Symptom::Overflow(place) => {
                let origin;
                (origin, run) = (marking[place] > 1).then(|| self.first_overflow(place, &run))?;
                self.overflow(origin, &run)
            }
        };
        let twice =
            (draft.rule == Rule::LackOfSynchronisation).then(|| self.ends_twice(draft.places[0], &run));
        let drafts = [(draft, run)].into_iter().chain(twice.flatten());
        drafts.map(|(draft, run)| self.finish(draft, run, &found.cycle)).collect()
    }

    /// Where only gateways lie between two tokens on `place` and an end event, that end is improper too.
    fn ends_twice(&self, mut place: PlaceId, run: &[TransitionId]) -> Option<(Draft, Run)> {
        let mut run = run.to_vec();
        for _ in 0..MAX_ORIGINS {
            let &[t] = self.net.consumers(place) else { break };
            let ([_], [next], None) =
                (self.net.inputs(t), self.net.outputs(t), self.workflow.transitions[t].task)
            else {
                break;
            };
            run.extend([t, t]);
            place = next.place;
        }
        let is_end = self.workflow.place_element(place).kind == ElementKind::EndEvent
            && self.workflow.places[place].role == Role::End;
        (is_end && self.net.replay(&run).ok()?[place] > 1).then(|| (self.overflow(place, &run), run))
    }

    fn finish(&self, draft: Draft, run: Run, cycle: &[TransitionId]) -> Option<Finding> {
        let whole = [&run[..], cycle].concat();
        let flaw = Flaw {
            rule: draft.rule,
            run: &whole,
            cycle,
            marking: &self.net.replay(&whole).ok()?,
            places: &draft.places,
        };
        let (cause, named) =
            likely_cause(self.workflow, &flaw).map(|cause| (cause.text, cause.elements)).unzip();
        Some(Finding {
            rule: draft.rule,
            message: draft.message,
            cause,
            elements: distinct(named.into_iter().flatten().chain(draft.elements)),
            witness: Witness { run, cycle: cycle.to_vec(), forgone: None },
            details: Details::None,
        })
    }

    fn of_places(&self, places: impl IntoIterator<Item = PlaceId>) -> Vec<ElementId> {
        distinct(places.into_iter().map(|place| self.workflow.places[place].element))
    }

    fn of_steps<'t>(&self, steps: impl IntoIterator<Item = &'t TransitionId>) -> Vec<ElementId> {
        distinct(steps.into_iter().filter_map(|&t| self.workflow.transitions[t].element))
    }

    fn all(&self, elements: &[ElementId]) -> String {
        self.workflow.mention_all(elements)
    }

    fn deadlock(&self, marking: &Marking) -> Draft {
        let places = self.requirements.departures(marking);
        if places.first().is_some_and(|&place| is_drawn(self.workflow, self.workflow.places[place].element)) {
            return self.stuck_in_diagram(marking, places);
        }
        let declared = matches!(self.workflow.ending, Ending::Declared(_));
        let is_held = |&place: &PlaceId| self.workflow.places[place].role == Role::Resource && !declared;
        let (missing, left): (Vec<PlaceId>, Vec<PlaceId>) =
            places.iter().partition(|place| marking[**place] == 0 || is_held(place));
        let waiting = left.iter().flat_map(|&place| self.net.consumers(place));
        let needs =
            waiting.clone().flat_map(|&t| self.net.inputs(t)).filter(|arc| marking[arc.place] < arc.weight);
        let (waiting, needs) = (self.of_steps(waiting), self.of_places(needs.map(|arc| arc.place)));
        let (left, missing) = (self.of_places(left), self.of_places(missing));

        let cannot = if self.workflow.ending == Ending::Never {
            "The system can come to a halt"
        } else {
            "A case can get stuck"
        };
        let message = match (&left[..], &waiting[..], &needs[..]) {
            ([], ..) if missing.is_empty() => format!("{cannot}: nothing is left to work on."),
            ([], ..) => format!("A case can stop without the proper end state in {}.", self.all(&missing)),
            (_, [], _) | (_, _, []) => {
                format!("{cannot} with work left in {}, and nothing can take it further.", self.all(&left))
            }
            _ => format!(
                "{cannot} with work left in {}: {} {} for ever for {}.",
                self.all(&left),
                self.all(&waiting),
                if waiting.len() == 1 { "waits" } else { "wait" },
                self.all(&needs)
            ),
        };
        Draft { rule: Rule::Deadlock, message, places, elements: [waiting, left, missing].concat() }
    }

    /// The places of a translated model mean nothing to its author, so this speaks of what each node waits for.
    fn stuck_in_diagram(&self, marking: &Marking, places: Vec<PlaceId>) -> Draft {
        let workflow = self.workflow;
        let waits = waits(workflow, marking, &places);
        let mut elements = distinct(waits.iter().map(|wait| wait.at));
        let clause = |&node: &ElementId| {
            let messages = waits.iter().filter(|wait| wait.at == node && wait.is_for_message(workflow));
            let senders = distinct(messages.map(|wait| cause::sender(workflow, wait.lacks)));
            let awaited = match workflow.elements[node].kind {
                _ if !senders.is_empty() => format!(" for a message from {}", self.all(&senders)),
                ElementKind::ParallelGateway => " for one of its branches".to_owned(),
                _ => String::new(),
            };
            format!("{} waits for ever{awaited}", workflow.mention(node))
        };
        let mut message = format!("A case can get stuck: {}.", list(elements.iter().map(clause)));
        if elements.is_empty() {
            elements = self.of_places(places.iter().copied());
            message = format!("A case can get stuck in {}.", self.all(&elements));
        }
        Draft { rule: Rule::Deadlock, message, places, elements }
    }

    fn livelock(&self, marking: &Marking, cycle: &[TransitionId]) -> Draft {
        let places = self.requirements.departures(marking);
        let steps = self.of_steps(cycle);
        let elements = if steps.is_empty() { self.of_places(places.iter().copied()) } else { steps };
        let message = format!(
            "A case can reach a point where it can never end, and only goes round through {}.",
            self.all(&elements)
        );
        Draft { rule: Rule::Livelock, message, places, elements }
    }

    fn unbounded(&self, pump: &Evidence) -> Option<Draft> {
        let mut places = pumped_places(self.net, pump)?;
        places.retain(|&place| self.requirements.limits[place] != Limit::Buffer);
        let (piles, steps) = (self.of_places(places.iter().copied()), self.of_steps(&pump.cycle));
        let round = if steps.is_empty() { "a loop".to_owned() } else { self.all(&steps) };
        let message = format!(
            "Work can pile up without limit in {}: each round through {round} adds more.",
            self.all(&piles)
        );
        (!places.is_empty()).then(|| Draft {
            rule: Rule::Unbounded,
            message,
            places,
            elements: [piles, steps].concat(),
        })
    }

    fn undelivered(&self, place: PlaceId) -> Draft {
        let elements = self.of_places([place]);
        let message = format!("A case can end while a message still waits in {}.", self.all(&elements));
        Draft { rule: Rule::UndeliveredMessage, message, places: vec![place], elements }
    }

    /// Two tokens travel on together, so the search may meet them far from where they first could meet.
    fn first_overflow(&self, seen_at: PlaceId, run: &[TransitionId]) -> (PlaceId, Run) {
        let mut arrived: IdVec<PlaceId, u32> = self.net.initial().clone();
        let mut twice = Vec::new();
        for (at, &t) in run.iter().enumerate() {
            for arc in self.net.outputs(t).iter().filter(|arc| self.net.can_increase(t, arc.place)) {
                arrived[arc.place] = arrived[arc.place].saturating_add(arc.weight);
                if arrived[arc.place] > 1 && self.requirements.limits[arc.place] == Limit::One {
                    twice.push((arc.place, &run[..=at]));
                }
            }
        }
        let mut candidates = twice.into_iter().take(MAX_ORIGINS).chain([(seen_at, run)]);
        let first = candidates.find_map(|(place, prefix)| Some((place, slice(self.net, prefix, place, 2)?)));
        first.unwrap_or_else(|| (seen_at, run.to_vec()))
    }

    fn overflow(&self, place: PlaceId, run: &[TransitionId]) -> Draft {
        let spot = self.workflow.places[place].element;
        let name = self.workflow.mention(spot);
        let mut sources = self.of_steps(run.iter().filter(|&&t| self.net.can_increase(t, place)));
        sources.retain(|&source| source != spot);
        let from = if sources.is_empty() { String::new() } else { format!(", from {}", self.all(&sources)) };
        let (rule, message) = match self.workflow.places[place].role {
            Role::End => {
                (Rule::ImproperEnd, format!("A case can end twice: {name} is reached two times{from}."))
            }
            _ => (
                Rule::LackOfSynchronisation,
                format!(
                    "Work can arrive twice at {name} without being joined{from}, so what follows can run twice."
                ),
            ),
        };
        Draft { rule, message, places: vec![place], elements: [vec![spot], sources].concat() }
    }
}
