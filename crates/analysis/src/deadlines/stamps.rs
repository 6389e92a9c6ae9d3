//! Local time: when places last changed, so that a step which waits for several starts at the latest of them.
//!
//! Places that the same steps wait for share one stamp. The inputs of a join of any width take one row of a zone.

use flowproof_index::{IdVec, distinct};
use flowproof_net::PlaceId;
use hashbrown::HashMap;

use super::course::Course;
use crate::time::{Class, Owner, StepId, Var};

type GroupId = u32;

enum Group {
    /// When the last of these places got a token.
    Filled(Vec<PlaceId>),
    /// When the last of some places, of which this is one, lost a token.
    Emptied(PlaceId),
    /// When the last path ended, of those that the same steps absorb as this one.
    Ended(StepId),
}

/// What firing a step does to the stamps.
#[derive(Default)]
struct Effect {
    /// Those that may be of steps that it absorbs, and so never took place.
    void: Vec<GroupId>,
    raised: Vec<GroupId>,
    /// The one for the end of the case, if it may be the last step of its path.
    ended: Option<GroupId>,
    /// Places that have to be emptied after it. While one is marked, it does not end the case.
    enclosing: Vec<PlaceId>,
    /// Steps that such a step may have enabled.
    retimed: Vec<StepId>,
    /// The stamps that it waits for itself.
    awaited: Vec<GroupId>,
}

pub(super) struct Stamps<'a> {
    course: &'a Course,
    groups: Vec<Group>,
    effects: IdVec<StepId, Effect>,
}

impl<'a> Stamps<'a> {
    pub fn new(course: &'a Course) -> Self {
        let (net, mut groups, mut known) = (&course.net, Vec::new(), HashMap::new());
        let absorbs_any = &course.absorbs_any;
        let mut group = |kind: u8, testers: &'a [StepId], cancellers: Vec<StepId>, new: Group| {
            let id = *known.entry((kind, testers, cancellers)).or_insert(groups.len());
            match (groups.get_mut(id), new) {
                (Some(Group::Filled(places)), Group::Filled(new)) => places.extend(new),
                (Some(_), _) => {}
                (None, new) => groups.push(new),
            }
            id as GroupId
        };
        let mut of_place = IdVec::<PlaceId, [Option<GroupId>; 2]>::new();
        for place in net.busy.ids() {
            let cancels =
                |it: &StepId| absorbs_any[*it] && net.steps[*it].resets.binary_search(&place).is_ok();
            let mut group = |kind, testers: &'a [StepId], new| {
                let waits_for_more = testers.iter().any(|&step| net.steps[step].terms().nth(1).is_some());
                let cancellers = net.writers[place].iter().copied().filter(cancels);
                waits_for_more.then(|| group(kind, testers, cancellers.collect(), new))
            };
            let emptied = group(0, &net.hindered[place], Group::Emptied(place));
            of_place.push([emptied, group(1, &net.wanting[place], Group::Filled(vec![place]))]);
        }
        let mut effects: IdVec<StepId, Effect> = net.steps.ids().map(|_| Effect::default()).collect();
        for (id, step) in net.steps.entries() {
            let given = || step.gives.iter().map(|arc| arc.place);
            // Whoever waits for a place to be empty is none the better if the token only moves on.
            let moves_on = |from: PlaceId| {
                given().any(|to| net.hindered[from].iter().all(|&it| is_barred(course, it, to)))
            };
            let effect = &mut effects[id];
            effect.raised.extend(step.drained().filter(|&it| !moves_on(it)).filter_map(|it| of_place[it][0]));
            effect.raised.extend(given().filter_map(|place| of_place[place][1]));
            effect
                .awaited
                .extend(step.terms().filter_map(|(it, weight)| of_place[it][usize::from(weight > 0)]));
            if absorbs_any[id] {
                effect.void.extend(step.resets.iter().flat_map(|&place| of_place[place]).flatten());
                let waiting = step.resets.iter().flat_map(|&place| &net.hindered[place]).copied();
                effect.retimed = distinct(waiting.filter(|&it| net.steps[it].is_instant()));
            }
            if course.to_end && !given().any(|place| net.must_empty(place)) {
                let ended = group(2, &[], course.absorbers[id].to_vec(), Group::Ended(id));
                (effect.ended, effect.enclosing) = (Some(ended), enclosing(course, id));
                course.absorbers[id].iter().for_each(|&canceller| effects[canceller].void.push(ended));
            }
        }
        for effect in effects.as_mut_slice() {
            for groups in [&mut effect.void, &mut effect.raised, &mut effect.awaited] {
                groups.sort_unstable();
                groups.dedup();
            }
        }
        Self { course, groups, effects }
    }

    /// Finishes the firing of `step` at `now`. There is a class for each way in which the maxima come out.
    pub fn settle(&self, mut class: Class, step: StepId, now: Var, mut started: Vec<StepId>) -> Vec<Class> {
        let effect = &self.effects[step];
        class.owners.retain(|it| !matches!(it.0, Owner::Stamp(id) if effect.void.binary_search(&id).is_ok()));
        started.extend(effect.retimed.iter().filter(|&&it| class.var(Owner::Due(it)).is_some()));
        let ended = effect.ended.filter(|_| effect.enclosing.iter().all(|&it| class.marking.get(it) == 0));
        let mut classes = vec![class];
        for &id in effect.raised.iter().chain(&ended) {
            classes = raise(classes, Owner::Stamp(id), now, &[id]);
        }
        for step in started {
            let owner = Owner::of(&self.course.net, step);
            classes = raise(classes, owner, now, &self.effects[step].awaited);
        }
        classes
    }

    /// Sets [`Owner::Now`] to the time at which the case ended, given a step that fired at `now`.
    pub fn end(&self, class: Class, now: Var) -> Vec<Class> {
        let ended = class.owners.iter().filter_map(|&(owner, _)| match owner {
            Owner::Stamp(id) if matches!(self.groups[id as usize], Group::Ended(_)) => Some(id),
            _ => None,
        });
        let ended: Vec<_> = ended.collect();
        raise(vec![class], Owner::Now, now, &ended)
    }

    /// Drops the stamps that can no longer be the latest. One of `stubborn` fires, unless it is absorbed.
    pub fn forget(&self, class: &mut Class, stubborn: &[StepId]) {
        let course = self.course;
        let precedes = |stamp, step| class.is_due_after(&course.net, step, stamp);
        let matters_to =
            |stamp, place| class.enabled().any(|step| !precedes(stamp, step) && course.leads_to(step, place));
        let is_needed = |&&(owner, stamp): &&(Owner, Var)| {
            let Owner::Stamp(id) = owner else { return true };
            match &self.groups[id as usize] {
                Group::Filled(places) => {
                    places.iter().any(|&place| class.marking.get(place) > 0) && matters_to(stamp, places[0])
                }
                &Group::Emptied(place) => matters_to(stamp, place),
                &Group::Ended(ender) => {
                    let shares_fate =
                        |step| course.absorbers[step].iter().all(|&it| course.absorbs(it, ender));
                    !stubborn.iter().all(|&step| precedes(stamp, step) && shares_fate(step))
                        && !class.enabled().all(|step| precedes(stamp, step))
                }
            }
        };
        class.owners = class.owners.iter().filter(is_needed).copied().collect();
    }

    /// The ends of paths race with nothing, so the longest time needs only how late they can be, and the shortest
    /// only how early. Without the other side, far more classes include each other.
    pub fn relax(&self, class: &mut Class, longest: bool) {
        for (owner, stamp) in &mut class.owners {
            let is_end =
                matches!(*owner, Owner::Stamp(id) if matches!(self.groups[id as usize], Group::Ended(_)));
            if is_end && !class.zone.is_loose(*stamp, !longest) {
                *stamp = class.zone.beyond(*stamp, !longest);
            }
        }
    }
}

/// The value for [`Effect::enclosing`]: a scope is left either after `step`, or by cancelling it.
fn enclosing(course: &Course, step: StepId) -> Vec<PlaceId> {
    let (net, mut scopes) = (&course.net, Vec::new());
    for inner in net.steps[step].takes.iter().map(|arc| arc.place) {
        let comes_after = |&it: &StepId| {
            it != step && (is_barred(course, it, inner) || net.steps[it].resets.contains(&inner))
        };
        let is_scope = |&scope: &PlaceId| {
            let mut leavers =
                net.writers[scope].iter().filter(|&&it| net.steps[it].drained().any(|it| it == scope));
            net.must_empty(scope) && leavers.all(comes_after)
        };
        let closed = net.hindered[inner].iter().flat_map(|&it| &net.steps[it].takes).map(|arc| arc.place);
        scopes.extend(closed.filter(is_scope));
    }
    scopes
}

/// Whether `step` cannot fire while `place` is marked.
pub(super) fn is_barred(course: &Course, step: StepId, place: PlaceId) -> bool {
    course.net.steps[step].tests.iter().any(|test| test.at_least == 0 && test.terms == [(place, -1)])
}

/// Gives `owner` the latest of `now` and the stamps of `groups`.
fn raise(mut classes: Vec<Class>, owner: Owner, now: Var, groups: &[GroupId]) -> Vec<Class> {
    let mut split = Vec::new();
    classes.retain_mut(|class| {
        let mut candidates = vec![now];
        for stamp in groups.iter().filter_map(|&id| class.var(Owner::Stamp(id))) {
            if !class.zone.is_ordered(stamp, now) && !candidates.contains(&stamp) {
                candidates.push(stamp);
            }
        }
        if candidates.len() == 1 {
            class.set(owner, now);
            return true;
        }
        let is_last = |&it: &Var| candidates.iter().all(|&other| class.zone.is_ordered(other, it));
        let sure = candidates.iter().copied().find(is_last);
        for &latest in candidates.iter().filter(|&&it| sure.is_none_or(|sure| sure == it)) {
            let mut case = class.clone();
            if candidates.iter().all(|&other| other == latest || case.zone.put_first(other, &[latest])) {
                case.set(owner, latest);
                split.push(case);
            }
        }
        false
    });
    classes.append(&mut split);
    classes
}
