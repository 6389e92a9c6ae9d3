//! The longest or the shortest time of a deadline, over state classes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use flowproof_budget::{Budget, Exhausted};
use flowproof_model::{Duration, Interval};
use flowproof_net::PlaceId;
use hashbrown::HashMap;

mod traps;
mod twins;

use super::course::Course;
use super::stamps::Stamps;
use super::stubborn::Stubborn;
use super::tree::{Loop, Node, NodeId, Tree};
use crate::time::{Bag, Class, Owner, Phase, StepId, Var};

/// How often a path may come back to one marking while branches keep their own times. They can drift apart for ever.
const MAX_RETURNS: usize = 400;
/// With so few steps enabled one time for all costs little, and a path may come back only so often.
const NARROW: usize = 8;
/// More loops without a way out are not examined one by one.
const MAX_TRAPS: usize = 1000;

/// Why a search has no answer.
pub(super) enum Halt {
    Limit(Exhausted),
    /// Tokens pile up here.
    Overflow(PlaceId),
    /// Only a search in which all branches share one time can tell.
    NeedsGlobalTime,
}

/// What a search has found.
#[derive(Default)]
pub(super) struct Outcome {
    pub tree: Tree,
    /// The run with the extreme time, and that time unless it has no bound.
    pub extreme: Option<(NodeId, Option<Duration>)>,
    /// A state after `from` in which the case is stuck.
    pub stuck: Option<NodeId>,
    /// One from which it goes round for ever, and reaches neither `to` nor its end.
    pub trapped: Option<NodeId>,
    /// Whether `from` takes place at all.
    pub begins: bool,
}

/// What follows from a marking alone.
#[derive(Clone)]
struct Outlook {
    /// The steps that race.
    stubborn: Vec<StepId>,
    /// Whether the deadline can no longer be completed.
    is_hopeless: bool,
    /// Whether the case can no longer end properly.
    is_doomed: bool,
}

/// The classes with one marking and one layout of their zones.
struct Shelf {
    outlook: Outlook,
    first: NodeId,
    /// Those that no other includes.
    maximal: Vec<NodeId>,
}

/// A step, or else the way from a node to one that includes it.
struct Edge {
    source: NodeId,
    step: Option<StepId>,
    target: NodeId,
}

struct Search<'a> {
    course: &'a Course,
    longest: bool,
    /// `None` in global time, where every enabled step races with every other.
    local: Option<Stamps<'a>>,
    stubborn: Stubborn<'a>,
    twins: twins::Twins,
    budget: &'a Budget,
    outlooks: HashMap<Bag, Outlook>,
    index: HashMap<(Bag, Vec<(Owner, Var)>), usize>,
    shelves: Vec<Shelf>,
    waiting: BinaryHeap<Reverse<(i64, NodeId)>>,
    edges: Vec<Edge>,
    /// The nodes with a step after which the deadline is settled or void.
    exits: Vec<NodeId>,
    bytes: usize,
    outcome: Outcome,
}

pub(super) fn search(course: &Course, longest: bool, local: bool, budget: &Budget) -> Result<Outcome, Halt> {
    let mut search = Search {
        course,
        longest,
        local: local.then(|| Stamps::new(course)),
        stubborn: Stubborn::new(course),
        twins: twins::twins(course),
        budget,
        outlooks: HashMap::new(),
        index: HashMap::new(),
        shelves: Vec::new(),
        waiting: BinaryHeap::new(),
        edges: Vec::new(),
        exits: Vec::new(),
        bytes: 0,
        outcome: Outcome::default(),
    };
    let mut class = Class::initial(&course.net);
    class.owners.retain(|&(owner, _)| owner != Owner::Now);
    if course.from_start {
        class.start_watch_at(0);
    }
    search.arrive(None, class, 0)?;
    while let Some(Reverse((_, id))) = search.waiting.pop() {
        if !search.outcome.tree.nodes[id].is_covered {
            budget.poll(1, search.bytes).map_err(Halt::Limit)?;
            search.expand(id)?;
        }
        let Outcome { stuck, extreme, .. } = &search.outcome;
        if longest && (stuck.is_some() || matches!(extreme, Some((_, None)))) {
            return Ok(search.outcome);
        }
    }
    let traps = search.traps();
    if local && (traps.len() > MAX_TRAPS || traps.iter().any(|&trap| search.may_be_rescued(trap))) {
        return Err(Halt::NeedsGlobalTime);
    }
    let nodes = &search.outcome.tree.nodes;
    search.outcome.trapped = traps.into_iter().find(|&trap| nodes[trap].class.var(Owner::Watch).is_some());
    Ok(search.outcome)
}

impl Search<'_> {
    fn expand(&mut self, id: NodeId) -> Result<(), Halt> {
        let (course, net) = (self.course, &self.course.net);
        let node = &self.outcome.tree.nodes[id];
        let stubborn = self.shelves[node.shelf].outlook.stubborn.clone();
        let ready = node.class.with_dues(net, &stubborn);
        for &step in &stubborn {
            self.budget.poll(0, self.bytes).map_err(Halt::Limit)?;
            let Some((mut class, now, started)) = ready.fire(net, step, &stubborn) else { continue };
            let is_running = class.var(Owner::Watch).is_some();
            if net.steps[step].phase == Phase::Excess {
                self.exits.push(id);
                continue;
            } else if is_running && course.is_to[step] {
                self.exits.push(id);
                self.reach(Some((id, step)), class, now, now);
                continue;
            } else if !is_running && course.is_from[step] {
                class.start_watch_at(now);
            }
            let classes = match &self.local {
                Some(stamps) => {
                    let settled = stamps.settle(class, step, now, started);
                    settled.into_iter().flat_map(|class| self.thin(class)).collect()
                }
                None => {
                    started.into_iter().for_each(|step| class.enable(net, step, now));
                    vec![class]
                }
            };
            classes.into_iter().try_for_each(|class| self.arrive(Some((id, step)), class, now))?;
        }
        Ok(())
    }

    /// Notes a run that completes the deadline at `end`, and whose last step fired at `now`.
    fn reach(&mut self, origin: Option<(NodeId, StepId)>, class: Class, now: Var, end: Var) {
        let Some(watch) = class.var(Owner::Watch) else { return };
        let Interval { least, most } = class.reading(watch, end);
        let value = if self.longest { most } else { Some(least) };
        let is_better = self.outcome.extreme.is_none_or(|(_, known)| match (value, known) {
            (_, None) => false,
            (None, _) => true,
            (Some(value), Some(known)) => value != known && (value > known) == self.longest,
        });
        if is_better {
            let node =
                Node { end: Some(class.zone.instants[end]), ..self.outcome.tree.node(origin, class, now) };
            self.outcome.extreme = Some((self.outcome.tree.nodes.push(node), value));
        }
    }

    fn stop(&mut self, origin: Option<(NodeId, StepId)>, class: Class, now: Var) {
        self.exits.extend(origin.map(|(parent, _)| parent));
        if !self.course.net.is_final(&class.marking) {
            if class.var(Owner::Watch).is_some() && self.outcome.stuck.is_none() {
                let node = self.outcome.tree.node(origin, class, now);
                self.outcome.stuck = Some(self.outcome.tree.nodes.push(node));
            }
        } else if self.course.to_end {
            let ends = match &self.local {
                Some(stamps) => stamps.end(class, now),
                None => vec![class],
            };
            for class in ends {
                let end = class.var(Owner::Now).unwrap_or(now);
                self.reach(origin, class, now, end);
            }
        }
    }

    fn arrive(&mut self, origin: Option<(NodeId, StepId)>, mut class: Class, now: Var) -> Result<(), Halt> {
        let course = self.course;
        self.outcome.begins |= class.var(Owner::Watch).is_some();
        let enabled: Vec<_> = class.enabled().collect();
        if enabled.is_empty() {
            self.stop(origin, class, now);
            return Ok(());
        }
        // What no step can look at any more, such as the count of a loop that is over, would tell equals apart.
        class.marking.retain(|place| {
            course.net.decides_ending(place) || enabled.iter().any(|&step| course.leads_to(step, place))
        });
        if let Some(&(place, _)) = class.marking.entries().iter().find(|it| it.1 > course.max_tokens) {
            return Err(Halt::Overflow(place));
        }
        let outlook = self.outlook(&class.marking, enabled).map_err(Halt::Limit)?;
        let so_far = class.var(Owner::Watch).map(|watch| class.reading(watch, now).least);
        let best = self.outcome.extreme.and_then(|(_, best)| best);
        let is_beaten = self.local.is_none() && best.is_some_and(|best| so_far >= Some(best));
        if (outlook.is_hopeless || is_beaten) && !self.longest {
            self.exits.extend(origin.map(|(parent, _)| parent));
            return Ok(());
        }
        if let Some(stamps) = &self.local {
            stamps.forget(&mut class, &outlook.stubborn);
            stamps.relax(&mut class, self.longest);
        }
        class.relax_watch(!self.longest);
        let mut node = self.outcome.tree.node(origin, class, now);
        node.class.compact();

        let id = self.outcome.tree.next_id();
        let key = (node.class.marking.clone(), node.class.owners.clone());
        node.shelf = *self.index.entry(key).or_insert(self.shelves.len());
        if node.shelf == self.shelves.len() {
            self.shelves.push(Shelf { outlook, first: id, maximal: Vec::new() });
        }
        let (shelf, tree) = (&mut self.shelves[node.shelf], &mut self.outcome.tree);
        let cover = shelf.maximal.iter().find(|&&it| tree.nodes[it].class.zone.includes(&node.class.zone));
        self.edges.extend(origin.map(|(source, step)| Edge {
            source,
            step: Some(step),
            target: cover.map_or(id, |it| *it),
        }));
        self.bytes += size_of::<Edge>();
        if cover.is_some() {
            return Ok(());
        }
        node.earlier = tree.last_visit(&node, shelf.first);
        node.repeats = tree.accelerate(&mut node, self.longest);
        let is_drifting = self.local.is_some() && !matches!(node.repeats, Some(Loop { leap: Some(_), .. }));
        let returns = if node.class.enabled().count() <= NARROW { NARROW } else { MAX_RETURNS };
        if is_drifting && tree.visits(&node).nth(returns).is_some() {
            return Err(Halt::NeedsGlobalTime);
        }
        shelf.maximal.retain(|&old| {
            let is_covered = node.class.zone.includes(&tree.nodes[old].class.zone);
            tree.nodes[old].is_covered = is_covered;
            self.edges.extend(is_covered.then_some(Edge { source: old, step: None, target: id }));
            !is_covered
        });
        shelf.maximal.push(id);
        let turn = match self.local {
            // One case that is stuck settles the worst case, so this one is followed to its end at once.
            _ if shelf.outlook.is_hopeless && shelf.outlook.is_doomed => -(node.depth as i64),
            Some(_) => course.rank[shelf.outlook.stubborn[0]] as i64,
            None if self.longest => node.depth as i64,
            None => so_far.map_or(0, Duration::millis),
        };
        self.waiting.push(Reverse((turn, id)));
        self.bytes += size_of::<Node>() + 2 * node.class.bytes();
        tree.nodes.push(node);
        Ok(())
    }

    fn outlook(&mut self, marking: &Bag, mut enabled: Vec<StepId>) -> Result<Outlook, Exhausted> {
        // With one step there is nothing to save, and in a long sequence looking ahead would cost the most.
        if enabled.len() == 1 {
            return Ok(Outlook { stubborn: enabled, is_hopeless: false, is_doomed: false });
        } else if let Some(known) = self.outlooks.get(marking) {
            return Ok(known.clone());
        }
        let (course, stubborn) = (self.course, &mut self.stubborn);
        enabled.sort_unstable();
        stubborn.spread(marking, &enabled, |_| true);
        let stays = |&(place, _): &(PlaceId, _)| course.net.must_empty(place) && !stubborn.may_drain(place);
        let is_doomed = marking.entries().iter().any(stays);
        let may_come = course.visible.iter().any(|&step| course.is_to[step] && stubborn.may_fire(step));
        let is_hopeless = if course.to_end { is_doomed } else { !may_come };
        let stubborn =
            if self.local.is_some() { stubborn.set(marking, &enabled, self.budget)? } else { enabled };
        let outlook = Outlook { stubborn, is_hopeless, is_doomed };
        self.outlooks.insert(marking.clone(), outlook.clone());
        Ok(outlook)
    }
}
