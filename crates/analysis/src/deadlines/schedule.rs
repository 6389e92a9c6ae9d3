//! From a path of the search to steps with concrete times.

use flowproof_model::{Duration, Interval};
use hashbrown::{HashMap, HashSet};

use super::course::Course;
use super::difference_constraints::{Bounds, Times};
use super::tree::{Leap, Loop, Node, NodeId, Tree};
use crate::time::{Instant, Owner, StepId};

/// The further rounds of a loop are written out up to this many steps.
const MAX_UNROLLED: u64 = 5000;

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub step: StepId,
    pub began: Duration,
    pub at: Duration,
    pub is_critical: bool,
    pub rounds_left_out: u64,
}

/// The way to one node.
pub(super) struct Path<'a> {
    course: &'a Course,
    /// By depth.
    nodes: Vec<&'a Node>,
    tree: &'a Tree,
    /// The instant from which each other is counted.
    bases: HashMap<Instant, Instant>,
    pub watch: Instant,
    pub end: Instant,
}

impl<'a> Path<'a> {
    pub fn new(course: &'a Course, tree: &'a Tree, id: NodeId) -> Self {
        let last = &tree.nodes[id];
        let mut nodes: Vec<_> =
            [id].into_iter().chain(tree.ancestors(last)).map(|id| &tree.nodes[id]).collect();
        nodes.reverse();
        let mut bases = HashMap::new();
        for bound in nodes.iter().flat_map(|node| &node.class.zone.log) {
            bases.entry(bound.later.max(bound.earlier)).or_insert(bound.later.min(bound.earlier));
        }
        let watch = last.class.var(Owner::Watch).map_or(0, |watch| last.class.zone.instants[watch]);
        Self { course, nodes, tree, bases, watch, end: last.end.unwrap_or(last.time) }
    }

    /// The constraints of `nodes`. With `is_tight`, no loop among them takes a further round.
    fn bounds(nodes: &[&Node], is_tight: bool) -> Bounds {
        let mut bounds = Bounds(nodes.iter().flat_map(|node| &node.class.zone.log).copied().collect());
        for node in nodes.iter().filter(|_| is_tight) {
            if let Some(Loop { leap: Some(leap), .. }) = node.repeats {
                bounds.require(node.time, leap.landing, Interval::INSTANT);
            }
        }
        bounds
    }

    /// Each node that closes a loop, with the nodes of one round.
    fn loops(&self) -> impl DoubleEndedIterator<Item = (&'a Node, &[&'a Node], Option<Leap>)> {
        self.nodes.iter().filter_map(|&node| {
            let Loop { start, leap } = node.repeats?;
            Some((node, &self.nodes[self.tree.nodes[start].depth + 1..=node.depth], leap))
        })
    }

    /// The instants that the end waits for, back to the start of the watch.
    fn critical(&self) -> HashSet<Instant> {
        let zero = self.bases.get(&self.watch).copied();
        let chain = std::iter::successors(Some(self.end), |instant| self.bases.get(instant).copied());
        chain.take_while(|&instant| Some(instant) != zero).collect()
    }

    /// The steps that the end waits for and that nothing cuts short.
    pub fn endless_steps(&self) -> Vec<StepId> {
        let (bounds, critical) = (Self::bounds(&self.nodes, false), self.critical());
        let is_open = |node: &Node, step: StepId| {
            self.course.net.steps[step].delay.most.is_none()
                && critical.contains(&node.time)
                && self.bases.get(&node.time).is_some_and(|&base| bounds.most(base, node.time).is_none())
                && bounds.most(self.watch, node.time).is_none()
        };
        self.nodes
            .iter()
            .filter_map(|node| Some(node.origin?.1).filter(|&step| is_open(node, step)))
            .collect()
    }

    /// The steps of a loop that can put off the end for ever.
    pub fn endless_loop(&self) -> Vec<StepId> {
        let (bounds, critical) = (Self::bounds(&self.nodes, false), self.critical());
        let found = self.loops().rfind(|(node, _, leap)| {
            leap.is_none_or(|it| {
                critical.contains(&it.landing) && bounds.most(node.time, it.landing).is_none()
            })
        });
        found.into_iter().flat_map(|(_, round, _)| round).filter_map(|node| Some(node.origin?.1)).collect()
    }

    /// The steps in the order of their times, such that the watch shows a time in `goal` at the end, and the
    /// time at which it starts. `None` if the loops on the path cannot take the time that they would have to.
    pub fn events(&self, goal: Interval) -> Option<(Vec<Event>, Duration)> {
        let mut bounds = Self::bounds(&self.nodes, false).with(self.watch, self.end, goal);
        let mut times = bounds.earliest(0)?;
        let mut rounds = HashMap::new();
        for (node, round, leap) in self.loops() {
            let Some(Leap { anchor, landing }) = leap else { continue };
            let one = Self::bounds(round, true);
            let (least, most) = (one.earliest(anchor)?.at(node.time), one.most(anchor, node.time));
            let needed = (times.at(landing) - times.at(node.time)).millis().unsigned_abs();
            let guess = most.map_or(1, |most| needed.div_ceil(most.millis().max(1).unsigned_abs()));
            let count;
            (count, times, bounds) =
                [0, guess, guess + 1, guess.saturating_sub(1)].into_iter().find_map(|count| {
                    let [least, most] = [Some(least), most].map(|it| it.map(|it| it.times(count as i64)));
                    let gap = if count == 0 { Interval::INSTANT } else { Interval { least: least?, most } };
                    let fixed = bounds.with(node.time, landing, gap);
                    Some((count, fixed.earliest(0)?, fixed))
                })?;
            rounds.insert(node.depth, (count, round, one, anchor, landing));
        }
        let (mut events, critical) = (Vec::new(), self.critical());
        for node in &self.nodes {
            events.extend(self.event(node, &times, Duration::ZERO, &critical));
            let Some(&(count, round, ref one, anchor, landing)) = rounds.get(&node.depth) else { continue };
            if count.saturating_mul(round.len() as u64) > MAX_UNROLLED {
                events.last_mut()?.rounds_left_out = count;
                continue;
            }
            let mut start = times.at(node.time);
            for left in (1..=count as i64).rev() {
                let length = Duration::from_millis((times.at(landing) - start).millis() / left);
                let own = one.with(anchor, node.time, Interval::exactly(length)).earliest(anchor)?;
                events.extend(round.iter().filter_map(|node| self.event(node, &own, start, &critical)));
                start = start + length;
            }
        }
        Some((self.in_order(events), times.at(self.watch)))
    }

    fn event(
        &self,
        node: &Node,
        times: &Times,
        offset: Duration,
        critical: &HashSet<Instant>,
    ) -> Option<Event> {
        let (step, at) = (node.origin?.1, offset + times.at(node.time));
        let base = self.bases.get(&node.time).filter(|_| !self.course.net.steps[step].is_instant());
        let began = base.map_or(at, |&base| offset + times.at(base));
        let is_critical = base.is_some() && critical.contains(&node.time);
        Some(Event { step, began, at, is_critical, rounds_left_out: 0 })
    }

    /// Leaves out the steps that were cancelled before their time, and those after the end.
    fn in_order(&self, events: Vec<Event>) -> Vec<Event> {
        let last = events.last().filter(|_| self.nodes.last().is_some_and(|it| it.end.is_some()));
        let end = last.map(|last| last.at).filter(|_| !self.course.to_end);
        let (mut kept, mut soonest) = (Vec::new(), HashMap::new());
        for event in events.into_iter().rev() {
            let mut cancellers = self.course.absorbers[event.step].iter();
            let is_void = cancellers.any(|canceller| soonest.get(canceller).is_some_and(|&at| at < event.at));
            soonest.entry(event.step).and_modify(|at| *at = event.at.min(*at)).or_insert(event.at);
            if !is_void && end.is_none_or(|end| event.at <= end) {
                kept.push(event);
            }
        }
        kept.reverse();
        kept.sort_by_key(|event| event.at);
        kept
    }
}
