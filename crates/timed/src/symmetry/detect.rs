//! Finds families of interchangeable instances.
//!
//! Colour refinement says which points look alike. To give like processes a colour each, once in their order and
//! once in another, and to refine again, pairs up everything that goes with them. That is only a guess, by hashes.
//! A family counts once a swap and a rotation of it have been shown to leave the whole term as it is.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sorts::{SortId, Sorts};
use super::terms::{Head, Interner, Point, PointId, Terms};
use super::translate::Translation;

/// The fewest instances that are worth sorting in every state.
pub(super) const LEAST: usize = 3;
/// Refinement tells a chain apart only one link in a round. The proof catches what it has not got to.
const MOST_ROUNDS: usize = 8;
const MOST_FAILURES: usize = 4;

pub(super) struct Family {
    pub size: usize,
    /// Points that go with the instances, each list with one for each instance.
    pub twins: Vec<Vec<PointId>>,
}

/// Also returns an interner that has seen the whole term.
pub(super) fn families(translation: &mut Translation) -> (Vec<Family>, Interner) {
    let identities = keep_only_identities(&mut translation.terms);
    let terms = &translation.terms;
    // A variable can only become one that holds the same identities in the same places.
    let mut signatures = Vec::new();
    for shape in &mut translation.shapes {
        let mut sorts = Vec::new();
        shape.for_each_sort(&mut |sort| {
            sorts.push(if identities.contains(sort) { *sort } else { Sorts::RIGID })
        });
        signatures.push(sorts);
    }
    let kind = |id: PointId| match terms.point(id) {
        Point::Variable(variable) => (0, &signatures[variable][..]),
        Point::Process(_) => (1, &[][..]),
        Point::Function(_) => (2, &[][..]),
        Point::Event(_) => (3, &[][..]),
        Point::Identity(sort, _) => (4 + sort, &[][..]),
    };
    let colours = refine(terms, terms.point_ids().map(|id| FxBuildHasher.hash_one(kind(id))).collect());

    let mut classes = BTreeMap::<_, Vec<_>>::new();
    let processes = terms.point_ids().filter(|&id| matches!(terms.point(id), Point::Process(_)));
    processes.for_each(|id| classes.entry(colours[id.index()]).or_default().push(id));
    let mut classes: Vec<_> = classes.into_values().filter(|class| class.len() >= LEAST).collect();
    classes.sort_by_key(|class| (std::cmp::Reverse(class.len()), class[0]));

    let (mut interner, mut found, mut failures) = (Interner::default(), Vec::new(), 0);
    let whole = interner.intern(terms, terms.root(), &terms.point_ids().collect::<Vec<_>>());
    let mut taken = vec![false; colours.len()];
    for class in classes {
        if taken[class[0].index()] || failures == MOST_FAILURES {
            continue;
        }
        let proven = guess(terms, &colours, &class).filter(|family| {
            let apart = family
                .twins
                .iter()
                .all(|twins| twins.iter().all(|&id| !taken[id.index()] && kind(id) == kind(twins[0])));
            apart
                && [2, family.size].into_iter().all(|length| {
                    let mut image: Vec<_> = terms.point_ids().collect();
                    for twins in &family.twins {
                        (0..length).for_each(|at| image[twins[at].index()] = twins[(at + 1) % length]);
                    }
                    interner.find(terms, terms.root(), &image) == Some(whole)
                })
        });
        failures += usize::from(proven.is_none());
        proven.iter().flat_map(|family| family.twins.concat()).for_each(|id| taken[id.index()] = true);
        found.extend(proven);
    }
    (found, interner)
}

/// Makes numbers again of the constants of each sort in which too few look alike. Returns the other sorts.
fn keep_only_identities(terms: &mut Terms) -> FxHashSet<SortId> {
    let kind = |id| FxBuildHasher.hash_one(std::mem::discriminant(&terms.point(id)));
    let colours = refine(terms, terms.point_ids().map(kind).collect());
    let mut alike = FxHashMap::<_, usize>::default();
    for id in terms.point_ids() {
        if let Point::Identity(sort, _) = terms.point(id) {
            *alike.entry((sort, colours[id.index()])).or_default() += 1;
        }
    }
    let sorts: FxHashSet<_> =
        alike.into_iter().filter(|&(_, count)| count >= LEAST).map(|((sort, _), _)| sort).collect();
    for term in 0..terms.heads.len() {
        if let Head::Point(id) = terms.heads[term]
            && let Point::Identity(sort, value) = terms.point(id)
            && !sorts.contains(&sort)
        {
            terms.heads[term] = Head::List(("number", value));
        }
    }
    sorts
}

/// What goes with each process of `class`, if swapping two of them and rotating them all seems to say so.
fn guess(terms: &Terms, colours: &[u64], class: &[PointId]) -> Option<Family> {
    let size = class.len();
    // The points in the order of their colours, after the first so many processes have passed theirs on.
    let [plain, swapped, rotated] = [1, 2, size].map(|length| {
        let mut colours = colours.to_vec();
        for at in 0..size {
            let id = class[if at < length { (at + 1) % length } else { at }];
            colours[id.index()] = mix(colours[id.index()], at as u64);
        }
        let colours = refine(terms, colours);
        let mut ids: Vec<_> = terms.point_ids().collect();
        ids.sort_by_key(|id| colours[id.index()]);
        ids
    });
    let [swap, rotation] = [swapped, rotated].map(|ids| {
        let mut image = ids.clone();
        plain.iter().zip(ids).for_each(|(id, becomes)| image[id.index()] = becomes);
        image
    });
    let firsts =
        terms.point_ids().filter(|&id| swap[id.index()] != id && swap[id.index()] == rotation[id.index()]);
    let twins = |first| {
        std::iter::successors(Some(first), |id: &PointId| Some(rotation[id.index()])).take(size).collect()
    };
    let twins: Vec<Vec<_>> = firsts.map(twins).collect();
    let distinct: FxHashSet<_> = twins.iter().flatten().map(|id| id.index()).collect();
    (!twins.is_empty() && distinct.len() == twins.len() * size).then_some(Family { size, twins })
}

fn mix(a: u64, b: u64) -> u64 {
    let hash = (a.rotate_left(23) ^ b).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash ^ hash >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32)
}

/// Mixes into each point's colour all that surrounds each of its uses, until that tells no more of them apart.
fn refine(terms: &Terms, mut colours: Vec<u64>) -> Vec<u64> {
    let count = |colours: &[u64]| colours.iter().collect::<FxHashSet<_>>().len();
    let (mut hashes, mut contexts) = (vec![0; terms.heads.len()], vec![0; terms.heads.len()]);
    let mut classes = count(&colours);
    for _ in 0..MOST_ROUNDS {
        for (term, head) in terms.heads.iter().enumerate() {
            let parts = terms.parts(term).map(|part| hashes[part]);
            hashes[term] = match head {
                Head::Point(id) => colours[id.index()],
                Head::List(label) => parts.fold(FxBuildHasher.hash_one(label), mix),
                Head::Set(label) => mix(
                    parts.fold(0, |sum, part| mix(part, 0).wrapping_add(sum)),
                    FxBuildHasher.hash_one(label),
                ),
            };
        }
        let mut uses = vec![0_u64; colours.len()];
        for (term, head) in terms.heads.iter().enumerate().rev() {
            let around = mix(contexts[term], hashes[term]);
            match head {
                Head::Point(id) => uses[id.index()] = uses[id.index()].wrapping_add(around),
                Head::List(_) => {
                    terms.parts(term).zip(0..).for_each(|(part, at)| contexts[part] = mix(around, at))
                }
                Head::Set(_) => terms.parts(term).for_each(|part| contexts[part] = around),
            }
        }
        colours.iter_mut().zip(uses).for_each(|(colour, uses)| *colour = mix(*colour, uses));
        let before = std::mem::replace(&mut classes, count(&colours));
        if classes == before {
            break;
        }
    }
    colours
}
