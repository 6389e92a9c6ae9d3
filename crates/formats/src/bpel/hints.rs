//! Likely causes of flaws. Structured activities cannot go wrong, so there are few: links in a circle, activities
//! behind a `throw` or an `exit`, loops with no rounds, and join conditions that never hold.

use flowproof_index::graph::Components;
use flowproof_index::{Id, IdVec};
use flowproof_model::words::quoted;
use flowproof_model::{ElementId, Hint};

use super::order::{Moment, Order};
use super::tree::{ActivityId, Kind, LoopStyle, Scope, Tree};
use crate::names::list;

pub(super) fn of(tree: &Tree) -> Vec<Hint> {
    let (stoppers, first_tasks) = (stoppers(tree), first_in_source(tree));
    let mut hints = circles(tree, &first_tasks);
    let mut hint = |behind: ActivityId, text: String| {
        hints.extend(first_tasks[behind].map(|task| Hint { explains: vec![task], blocks: false, text }));
    };
    for (id, activity) in tree.activities.entries() {
        match &activity.kind {
            Kind::Sequence(parts) => {
                let mut from_stop = parts.iter().skip_while(|&&part| stoppers[part].is_none());
                let stopper = from_stop.next().and_then(|&part| stoppers[part]);
                if let Some((stopper, &next)) = stopper.zip(from_stop.next()) {
                    hint(
                        next,
                        format!("{} comes first, and control never gets past it", name(tree, stopper)),
                    );
                }
            }
            Kind::Loop(details) if details.count == Some(0) => {
                hint(
                    id,
                    format!("{} has no rounds: its counter starts above its final value", name(tree, id)),
                );
            }
            _ => {}
        }
    }
    for (id, activity) in tree.activities.entries() {
        if let Some(join) = &activity.join {
            let links = list(join.incoming.iter().map(|&link| tree.label(tree.links[link].element)));
            hint(id, format!("the join condition of {} over {links} never holds", name(tree, id)));
        }
    }
    hints
}

/// Whether every case can end. An activity waits only for the activities inside it, for its links and for a rival
/// isolated scope, so that holds unless links form a circle or an isolated scope waits while it keeps others out.
pub(super) fn always_ends(tree: &Tree, hints: &[Hint]) -> bool {
    let is_isolated = |id: ActivityId| tree.activities[id].scope().is_some_and(|scope| scope.is_isolated);
    let may_hold_up = |id: ActivityId| {
        let activity = &tree.activities[id];
        activity.entering.len() + activity.leaving.len() > 0 || tree.upwards(id).skip(1).any(is_isolated)
    };
    !hints.iter().any(|hint| hint.blocks)
        && !tree.activities.ids().any(|id| is_isolated(id) && may_hold_up(id))
}

fn name(tree: &Tree, id: ActivityId) -> String {
    let element = tree.activities[id].element;
    let (noun, line) = (tree.diagram.nouns[element.index()], tree.elements[element].position.line);
    format!("{noun} {} (line {line})", quoted(tree.label(element)))
}

/// For each activity, the first task in it in the order of the source.
fn first_in_source(tree: &Tree) -> IdVec<ActivityId, Option<ElementId>> {
    let mut first = IdVec::filled(tree.activities.len(), None);
    for id in tree.activities.ids().rev() {
        let activity = &tree.activities[id];
        first[id] = match &activity.kind {
            Kind::Pick(branches) => Some(branches[0].0.element),
            _ => {
                activity.task.map(|_| activity.element).or_else(|| tree.children(id).find_map(|it| first[it]))
            }
        };
    }
    first
}

/// For each activity that cannot complete without the help of a handler, a part of it that is to blame.
fn stoppers(tree: &Tree) -> IdVec<ActivityId, Option<ActivityId>> {
    let mut stoppers = IdVec::filled(tree.activities.len(), None);
    for id in tree.activities.ids().rev() {
        let activity = &tree.activities[id];
        let all_stop = || tree.children(id).all(|it| stoppers[it].is_some()).then_some(id);
        stoppers[id] = match &activity.kind {
            _ if activity.join.as_ref().is_some_and(|join| join.suppresses) => None,
            Kind::Throw(_) | Kind::Rethrow | Kind::Exit => Some(id),
            Kind::Sequence(_) | Kind::Flow { .. } => tree.children(id).find_map(|it| stoppers[it]),
            Kind::If(_) | Kind::Pick(_) => all_stop(),
            Kind::Loop(details) if details.style == LoopStyle::TestsLast => stoppers[details.body],
            // A hint is used only if what follows is dead, and then no handler has led on.
            Kind::Scope(scope) => stoppers[scope.body],
            _ => None,
        };
    }
    stoppers
}

/// The links that lie on a circle of control dependencies.
fn circles(tree: &Tree, first_tasks: &IdVec<ActivityId, Option<ElementId>>) -> Vec<Hint> {
    if tree.links.is_empty() {
        return Vec::new();
    }
    let node = |moment: Moment| 2 * moment.activity().index() + usize::from(matches!(moment, Moment::End(_)));
    let (order, mut edges, mut next) = (Order::new(tree), Vec::new(), Vec::new());
    for moment in tree.activities.ids().flat_map(|id| [Moment::Start(id), Moment::End(id)]) {
        order.successors(moment, &mut next);
        // The links out of a handler are determined only once the activity of its scope is over.
        if let Moment::End(id) = moment {
            let scope = tree.activities[id]
                .parent
                .and_then(|it| tree.activities[it].scope())
                .filter(|it| it.body == id);
            next.extend(scope.into_iter().flat_map(Scope::recoveries).map(Moment::Start));
        }
        edges.extend(next.drain(..).map(|to| (node(moment), node(to))));
    }
    let component_of = Components::<usize>::new(2 * tree.activities.len(), edges).of;
    let mut cyclic: Vec<_> = (tree.links.iter())
        .map(|link| (component_of[node(Moment::End(link.source))], link))
        .filter(|&(number, link)| number == component_of[node(Moment::Start(link.target))])
        .collect();
    cyclic.sort_by_key(|&(number, _)| number);
    let circles = cyclic.chunk_by(|a, b| a.0 == b.0).map(|links| {
        let names = list(links.iter().map(|(_, link)| tree.label(link.element)));
        let (noun, verb) = if links.len() == 1 { ("link", "closes") } else { ("links", "close") };
        let waiter = name(tree, links[0].1.target);
        let targets = links.iter().map(|(_, link)| link.target);
        Hint {
            explains: targets
                .flat_map(|id| first_tasks[id].into_iter().chain([tree.activities[id].element]))
                .collect(),
            blocks: true,
            text: format!("the {noun} {names} {verb} a circle, so {waiter} waits for its own end"),
        }
    });
    circles.collect()
}
