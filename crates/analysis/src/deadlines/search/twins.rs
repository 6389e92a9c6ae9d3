//! Cancellers that differ only in the token that sets them off, as the terminate events of one scope do.
//!
//! With a time for each branch, several can be enabled at once. Only the earliest matters, and nothing that waits in
//! vain until it fires. Forgetting the rest keeps n such events from making 2^n markings.

use flowproof_index::IdVec;
use flowproof_net::PlaceId;
use hashbrown::HashMap;

use super::Search;
use crate::deadlines::course::Course;
use crate::deadlines::stamps::is_barred;
use crate::time::{Class, Owner, Phase, StepId};

/// For each step that has twins: the first of them, and the place that sets it off.
pub(super) type Twins = IdVec<StepId, Option<(StepId, PlaceId)>>;

pub(super) fn twins(course: &Course) -> Twins {
    let (net, mut families) = (&course.net, HashMap::<_, Vec<_>>::new());
    for (id, step) in net.steps.entries().filter(|&(id, _)| course.absorbs_any[id] && !course.is_visible(id))
    {
        let [input] = step.takes[..] else { continue };
        let place = input.place;
        if step.is_instant()
            && step.phase == Phase::Fire
            && step.terms().eq([(place, 1)])
            && input.weight == 1
            && net.wanting[place] == [id]
            && step.resets.binary_search(&place).is_ok()
        {
            let mut drainers = net.writers[place].to_vec();
            drainers.retain(|&it| net.steps[it].resets.binary_search(&place).is_ok());
            drainers.dedup();
            let gives = Vec::from_iter(step.gives.iter().map(|arc| (arc.place, arc.weight)));
            families
                .entry((&step.resets, gives, &net.hindered[place], drainers))
                .or_default()
                .push((id, place));
        }
    }
    let mut twins = IdVec::filled(net.steps.len(), None);
    for family in families.values().filter(|family| family.len() > 1) {
        family.iter().for_each(|&(id, place)| twins[id] = Some((family[0].0, place)));
    }
    twins
}

impl Search<'_> {
    /// `class` with one enabled step of each family of twins: a class for each that can be the earliest.
    pub(super) fn thin(&mut self, mut class: Class) -> Vec<Class> {
        let enabled = Vec::from_iter(class.enabled().filter_map(|step| Some((step, self.twins[step]?))));
        let pair = enabled
            .iter()
            .enumerate()
            .find_map(|(at, &first)| Some((first, *enabled[..at].iter().find(|it| it.1.0 == first.1.0)?)));
        let Some((a, b)) = pair else {
            enabled.iter().for_each(|&(_, (_, place))| self.drop_idle(&mut class, place));
            return vec![class];
        };
        let due = |step| class.var(Owner::Due(step)).expect("an enabled step without a delay is due");
        let is_first = |x: StepId, y: StepId| class.zone.is_ordered(due(x), due(y));
        let mut classes = Vec::new();
        for ((kept, _), (dropped, (_, place))) in [(b, a), (a, b)] {
            let mut case = class.clone();
            if case.zone.put_first(due(kept), &[due(dropped)]) {
                case.marking.set(place, 0);
                case.owners.retain(|it| it.0 != Owner::Due(dropped));
                classes.extend(self.thin(case));
            }
            if is_first(kept, dropped) {
                break;
            }
        }
        classes
    }

    /// Drops the tokens that go with the one on `trigger`, and that no step can use or miss until then.
    fn drop_idle(&mut self, class: &mut Class, trigger: PlaceId) {
        let (course, net) = (self.course, &self.course.net);
        let empties = |step: StepId, place| net.steps[step].resets.binary_search(&place).is_ok();
        let enabled = Vec::from_iter(class.enabled());
        self.stubborn.spread(&class.marking, &enabled, |step| !empties(step, trigger));
        let is_idle = |place: PlaceId| {
            net.wanting[place].iter().all(|&it| !self.stubborn.may_fire(it) && !empties(it, trigger))
                && net.hindered[place].iter().all(|&it| is_barred(course, it, trigger))
                && net.writers[trigger].iter().all(|&it| !empties(it, trigger) || empties(it, place))
        };
        class.marking.retain(|place| !is_idle(place));
    }
}
