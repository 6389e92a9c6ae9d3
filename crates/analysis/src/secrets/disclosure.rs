//! Who can learn what: every party against the optional tasks, decisions and data of the others.

use flowproof_budget::Budget;
use flowproof_index::{IdVec, distinct};
use flowproof_model::{
    Access, AccessMode, Channel, ElementId, ElementKind, ItemId, Observer, Policy, Secret, Workflow,
};

use super::channels::{Channels, ready};
use super::sight::Sight;
use super::table::{Cell, Disclosure, Insight, Row, Topic};
use super::{Obstacle, Question, data, wording};
use crate::data::Source;

/// The state classes that a search for timing leaks gets in its first turn, and how that grows.
const FIRST_EFFORT: usize = 16_384;
const EFFORT_PER_TRANSITION: usize = 64;
const EFFORT_GROWTH: usize = 8;

struct Party {
    observer: Observer,
    performs: IdVec<ElementId, bool>,
    sight: Sight,
}

/// A row in the making.
struct Line {
    topic: Topic,
    element: ElementId,
    secrets: Vec<Vec<ElementId>>,
    cells: Vec<Cell>,
    open: Vec<Obstacle>,
}

struct Table<'a> {
    workflow: &'a Workflow,
    policy: &'a Policy,
    channels: Channels<'a>,
    parties: Vec<Party>,
    /// The observer who sees nothing.
    nobody: Sight,
    open: Vec<Obstacle>,
}

/// What each party of `workflow` can infer or read. Of `policy` the resources and durations count, if it has any.
pub fn disclosure(workflow: &Workflow, policy: &Policy, budget: &Budget) -> Disclosure {
    let mut result = Disclosure { assumptions: workflow.assumptions.clone(), ..Disclosure::default() };
    let mut parties: Vec<Party> = Vec::new();
    let mut outside_in = Vec::from_iter(workflow.parties.ids());
    outside_in.sort_by_cached_key(|&party| {
        Vec::from_iter(workflow.party_and_parents(party)).into_iter().rev().collect::<Vec<_>>()
    });
    for id in outside_in {
        let observer = Observer { parties: vec![id], steps: Vec::new() };
        let (performs, sight) = (observer.performs(workflow), Sight::new(workflow, &observer));
        let is_twin = |other: &Party| workflow.parties[id].parent.is_some() && other.performs == performs;
        if !sight.sightings.is_empty() && !parties.iter().any(is_twin) {
            result.parties.push(id);
            parties.push(Party { observer, performs, sight });
        }
    }
    if parties.is_empty() {
        return result;
    }
    let (channels, nobody) =
        (Channels::new(workflow, policy, budget), Sight::new(workflow, &Observer::default()));
    let mut table = Table { workflow, policy, channels, parties, nobody, open: Vec::new() };
    let performers = workflow.performers();
    for Line { topic, element, cells, open, .. } in table.lines() {
        open.into_iter().for_each(|obstacle| table.note(obstacle));
        result.rows.push(Row { topic, element, owner: performers[element], cells });
    }
    for (id, item) in workflow.diagram.items.entries() {
        result.rows.extend(table.readings(id).map(|cells| Row {
            topic: Topic::Data,
            element: item.element,
            owner: None,
            cells,
        }));
    }
    // A party that owns all of it, or a thing that all parties own, says nothing.
    result.rows.retain(|row| row.cells.iter().any(|cell| *cell != Cell::Own));
    for at in (0..result.parties.len()).rev() {
        if !result.rows.is_empty() && result.rows.iter().all(|row| row.cells[at] == Cell::Own) {
            result.parties.remove(at);
            result.rows.iter_mut().for_each(|row| _ = row.cells.remove(at));
        }
    }
    table.channels.assume(&mut result.assumptions);
    result.undecided =
        table.open.iter().map(|reason| format!("Some of the table is undecided: {reason}.")).collect();
    result
}

/// The tasks and decisions, each with the secrets that it comes down to. Copies of one element count as one.
fn topics(workflow: &Workflow) -> Vec<(Topic, ElementId, Vec<Vec<ElementId>>)> {
    let identity = |element: ElementId| (&workflow.elements[element].id, &workflow.elements[element].file);
    let copies = |all: &[ElementId]| -> Vec<Vec<ElementId>> {
        let same = |first| all.iter().copied().filter(|&it| identity(it) == first).collect();
        distinct(all.iter().map(|&it| identity(it))).into_iter().map(same).collect()
    };
    let is_task = |&element: &ElementId| workflow.elements[element].kind == ElementKind::Task;
    let tasks = Vec::from_iter(workflow.tasks.iter().map(|task| task.element).filter(is_task));
    let mut topics: Vec<_> = copies(&tasks).into_iter().map(|all| (Topic::Task, all[0], vec![all])).collect();
    let decides = |&element: &ElementId| {
        use ElementKind::{ComplexGateway, ExclusiveGateway, InclusiveGateway};
        matches!(workflow.elements[element].kind, ExclusiveGateway | InclusiveGateway | ComplexGateway)
    };
    let flows = &workflow.diagram.sequence_flows;
    for gateways in copies(&distinct(flows.iter().map(|flow| flow.source).filter(decides))) {
        let branches =
            Vec::from_iter(flows.iter().filter(|it| gateways.contains(&it.source)).map(|it| it.element));
        topics.extend(
            Some(copies(&branches))
                .filter(|all| all.len() > 1)
                .map(|all| (Topic::Decision, gateways[0], all)),
        );
    }
    topics
}

impl Table<'_> {
    fn note(&mut self, obstacle: Obstacle) {
        if !self.open.contains(&obstacle) {
            self.open.push(obstacle);
        }
    }

    /// The rows of tasks and decisions. They take turns, so that one long search starves no other.
    fn lines(&self) -> Vec<Line> {
        let mut effort = FIRST_EFFORT + EFFORT_PER_TRANSITION * self.workflow.transitions.len();
        let line = |(topic, element, secrets): (Topic, ElementId, Vec<_>)| {
            let (cells, open) = self.inferences(element, &secrets, effort)?;
            Some(Line { topic, element, secrets, cells, open })
        };
        let mut lines = Vec::from_iter(topics(self.workflow).into_iter().filter_map(line));
        while lines.iter().any(|line| line.open.contains(&Obstacle::PutOff)) {
            effort = effort.saturating_mul(EFFORT_GROWTH);
            for line in lines.iter_mut().filter(|line| line.open.contains(&Obstacle::PutOff)) {
                let (cells, open) = self.inferences(line.element, &line.secrets, effort).unwrap_or_default();
                // The time may have run out before it got as far as the last attempt.
                let better =
                    line.cells.iter_mut().zip(cells).filter(|(old, new)| new.weight() >= old.weight());
                better.for_each(|(old, new)| *old = new);
                line.open = open;
            }
        }
        lines
    }

    /// A row, and why it is incomplete. `None` if each of `secrets` takes place always or never.
    fn inferences(
        &self,
        element: ElementId,
        secrets: &[Vec<ElementId>],
        effort: usize,
    ) -> Option<(Vec<Cell>, Vec<Obstacle>)> {
        let (workflow, policy) = (self.workflow, self.policy);
        let mut cells: Vec<_> = self
            .parties
            .iter()
            .map(|it| if it.performs[element] { Cell::Own } else { Cell::Nothing })
            .collect();
        let (mut varies, mut open) = (false, Vec::new());
        for elements in secrets.iter().filter(|_| self.parties.iter().any(|it| !it.performs[element])) {
            // Each question would take a pass over the net to find that out.
            if let Err(limit) = self.channels.budget.poll(0, 0) {
                cells
                    .iter_mut()
                    .filter(|cell| **cell == Cell::Nothing)
                    .for_each(|cell| *cell = Cell::Unknown);
                open.push(limit.into());
                varies = true;
                break;
            }
            let secret = |observer| Secret {
                elements: elements.clone(),
                observer,
                accepted: Vec::new(),
                position: None,
            };
            let unseen = secret(Observer::default());
            let question = Question::new(workflow, policy, &unseen, &self.nobody);
            if self.channels.is_constant(&question) {
                continue;
            }
            varies = true;
            for (party, cell) in self.parties.iter().zip(&mut cells).filter(|it| *it.1 != Cell::Own) {
                let secret = secret(party.observer.clone());
                let question = Question {
                    witnesses: false,
                    effort,
                    ..Question::new(workflow, policy, &secret, &party.sight)
                };
                let answers = self.channels.ask(&question);
                if !answers.open.is_empty() && *cell == Cell::Nothing {
                    *cell = Cell::Unknown;
                }
                open.extend(answers.open.into_iter().map(|it| it.1));
                for (reading, found) in answers.disclosed {
                    let (fact, reason) = (
                        wording::fact(workflow, elements[0], found.conclusion, reading.started),
                        found.reason,
                    );
                    let (channel, conclusion) = (found.channel, Some(found.conclusion));
                    let step = found.seen.last().and_then(|sighting| sighting.step());
                    cell.add(Insight { about: elements[0], channel, conclusion, step, fact, reason });
                }
            }
        }
        varies.then_some((cells, open))
    }

    /// `None` if no step uses `item`.
    fn readings(&mut self, item: ItemId) -> Option<Vec<Cell>> {
        let workflow = self.workflow;
        let accesses = Vec::from_iter(workflow.diagram.accesses.iter().filter(|access| access.item == item));
        let propagation = self.channels.propagation.as_ref().filter(|_| !accesses.is_empty())?;
        let about = workflow.diagram.items[item].element;
        let writes =
            Vec::from_iter(accesses.iter().copied().filter(|access| access.mode == AccessMode::Write));
        let mut spread = ready(propagation).and_then(|it| Ok(it.spread(Source::Item(item))?));
        let mut cell = |party: &Party| -> Result<Cell, Obstacle> {
            // An item that nobody writes is an input of those who read it.
            let is_own = |access: &&Access| party.performs[access.by];
            let owns =
                if writes.is_empty() { accesses.iter().any(is_own) } else { writes.iter().all(is_own) };
            if owns {
                return Ok(Cell::Own);
            }
            let spread = spread.as_mut().map_err(|obstacle| obstacle.clone())?;
            let trail =
                spread.trail_to_learner(|learner| data::is_observer(workflow, &party.observer, learner))?;
            let Some(&[_, ref between @ .., step]) = trail.as_ref().map(|trail| &trail.path[..]) else {
                return Ok(Cell::Nothing);
            };
            let way = Vec::from_iter(between.iter().map(|&it| workflow.mention(it)));
            let way =
                if way.is_empty() { String::new() } else { format!(", through {}", way.join(", then ")) };
            let fact = match trail.as_ref().and_then(|trail| trail.decision) {
                Some(at) => format!("how {} steers {}", workflow.mention(about), workflow.mention(at)),
                None => format!("what {} holds", workflow.mention(about)),
            };
            let reason = format!("that reaches {}{way}", workflow.mention(step));
            Ok(Cell::Learns(vec![Insight {
                about,
                channel: Channel::Data,
                conclusion: None,
                step: Some(step),
                fact,
                reason,
            }]))
        };
        let cells: Vec<_> = self.parties.iter().map(&mut cell).collect();
        let known = |cell: Result<Cell, Obstacle>| {
            cell.unwrap_or_else(|obstacle| {
                self.note(obstacle);
                Cell::Unknown
            })
        };
        Some(cells.into_iter().map(known).collect())
    }
}
