//! Stubborn sets: enabled steps that nothing else can interfere with before one of them has fired.
//!
//! Only they race, and only they are fired. All other steps keep their own times, earlier or later.

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{Id, IdVec};
use flowproof_net::PlaceId;

use super::course::Course;
use crate::time::{Bag, StepId};

pub(super) struct Stubborn<'a> {
    course: &'a Course,
    /// Tells the marks below from those of earlier rounds.
    round: u32,
    /// The steps that may fire while the set does not, each with an enabled step that leads to it.
    free: IdVec<StepId, (u32, StepId)>,
    /// Whether each place may lose tokens meanwhile, and whether it may gain some.
    changes: IdVec<PlaceId, [u32; 2]>,
}

impl<'a> Stubborn<'a> {
    pub fn new(course: &'a Course) -> Self {
        let free = IdVec::filled(course.net.steps.len(), (0, StepId::from_index(0)));
        Self { course, round: 0, free, changes: IdVec::filled(course.net.busy.len(), [0; 2]) }
    }

    /// A stubborn subset of `enabled`, which are sorted. Its first step is the earliest in the course's order that
    /// needs no help from another branch.
    pub fn set(
        &mut self,
        marking: &Bag,
        enabled: &[StepId],
        budget: &Budget,
    ) -> Result<Vec<StepId>, Exhausted> {
        let mut seeds = enabled.to_vec();
        seeds.sort_unstable_by_key(|&step| self.course.rank[step]);
        let mut smallest: Option<(Vec<StepId>, StepId)> = None;
        while let Some(&seed) = seeds.first() {
            let mut set = vec![seed];
            self.close(&mut set, enabled, budget)?;
            let Some(threat) = self.threat(marking, &set, enabled) else { return Ok(set) };
            seeds.retain(|&other| {
                other != seed && (!set.contains(&other) || self.course.absorbs(seed, other))
            });
            smallest = smallest.filter(|(known, _)| known.len() <= set.len()).or(Some((set, threat)));
        }
        let Some((mut set, mut threat)) = smallest else { return Ok(Vec::new()) };
        loop {
            set.push(threat);
            self.close(&mut set, enabled, budget)?;
            match self.threat(marking, &set, enabled) {
                Some(next) => threat = next,
                None => return Ok(set),
            }
        }
    }

    /// The steps whose order with `id` can matter.
    fn dependents(&self, id: StepId) -> impl Iterator<Item = StepId> + use<'a> {
        let course = self.course;
        let step = &course.net.steps[id];
        let touched = step.written().chain(step.terms().map(|(place, _)| place));
        let writers = touched.flat_map(|place| course.net.writers[place].iter().copied());
        let testers = step.written().flat_map(|place| course.net.testers(place));
        let visible = course.visible.iter().copied().filter(move |_| course.is_visible(id));
        writers.chain(testers).chain(visible).filter(move |&other| !course.absorbs(id, other))
    }

    fn close(&self, set: &mut Vec<StepId>, enabled: &[StepId], budget: &Budget) -> Result<(), Exhausted> {
        let mut size = 0;
        while size < set.len() && set.len() < enabled.len() {
            size = set.len();
            for at in 0..size {
                budget.poll(0, 0)?;
                for other in self.dependents(set[at]) {
                    if enabled.binary_search(&other).is_ok() && is_outside(self.course, set, other) {
                        set.push(other);
                    }
                }
            }
        }
        Ok(())
    }

    /// An enabled step outside `set` that can lead to one that interferes with it.
    fn threat(&mut self, marking: &Bag, set: &[StepId], enabled: &[StepId]) -> Option<StepId> {
        let course = self.course;
        self.spread(marking, enabled, |step| is_outside(course, set, step));
        let mut dependents = set.iter().flat_map(|&member| self.dependents(member));
        dependents.find(|&other| self.may_fire(other)).map(|other| self.free[other].1)
    }

    /// Whether the last [`Self::spread`] has reached `step`. If not, it cannot fire.
    pub fn may_fire(&self, step: StepId) -> bool {
        self.free[step].0 == self.round
    }

    /// Whether it has reached a step that takes tokens from `place`.
    pub fn may_drain(&self, place: PlaceId) -> bool {
        self.changes[place][0] == self.round
    }

    /// Finds the steps that may fire from `marking` on, if only those that are allowed do.
    pub fn spread(&mut self, marking: &Bag, enabled: &[StepId], is_allowed: impl Fn(StepId) -> bool) {
        let net = &self.course.net;
        let mut pending: Vec<_> = enabled.iter().copied().filter(|&step| is_allowed(step)).collect();
        self.round += 1;
        let round = self.round;
        pending.iter().for_each(|&step| self.free[step] = (round, step));
        while let Some(id) = pending.pop() {
            let (step, root) = (&net.steps[id], self.free[id].1);
            let gained = step.gives.iter().map(|arc| (arc.place, true));
            for (place, gains) in gained.chain(step.drained().map(|place| (place, false))) {
                if std::mem::replace(&mut self.changes[place][usize::from(gains)], round) == round {
                    continue;
                }
                for &other in if gains { &net.wanting[place] } else { &net.hindered[place] } {
                    let may_change = |&(place, weight): &(PlaceId, i64)| {
                        self.changes[place][usize::from(weight > 0)] == round
                    };
                    let mut tests = net.steps[other].tests.iter();
                    if self.free[other].0 != round
                        && tests.all(|test| test.terms.iter().any(may_change) || test.passes(marking))
                        && is_allowed(other)
                    {
                        self.free[other] = (round, root);
                        pending.push(other);
                    }
                }
            }
        }
    }
}

/// A step that wipes out the whole set need not be waited for: it may as well come afterwards.
fn is_outside(course: &Course, set: &[StepId], step: StepId) -> bool {
    let wipes_out = course.absorbs_any[step] && set.iter().all(|&it| course.absorbs(step, it));
    !wipes_out && !set.contains(&step)
}
