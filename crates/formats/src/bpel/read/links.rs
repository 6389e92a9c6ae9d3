//! Flows and their links: both ends of each, and what lies between them.

use flowproof_index::IdVec;
use flowproof_model::words::quoted;
use flowproof_model::{ElementId, ElementKind};
use hashbrown::HashMap;

use super::{Context, Reader, Result, describe, expression, filled, is_named_part};
use crate::bpel::join::Condition;
use crate::bpel::tree::{Activity, ActivityId, ControlLink, Join, Kind, LinkId, Tree};
use crate::names::nearest;
use crate::xml::Node;

#[derive(Default)]
pub(super) struct Ends<'d> {
    links: IdVec<LinkId, Declared<'d>>,
    /// The links of each flow around the point that is being read, innermost last.
    in_force: Vec<HashMap<&'d str, LinkId>>,
}

struct Declared<'d> {
    xml: Node<'d>,
    element: ElementId,
    flow: ActivityId,
    /// Its source and its target.
    ends: [Option<(ActivityId, Node<'d>)>; 2],
    is_conditional: bool,
}

impl<'d> Reader<'d> {
    pub(super) fn flow(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let (flow, element) = self.begin_container(xml, is_named_part(xml));
        let (mut links, mut named) = (Vec::new(), HashMap::new());
        for xml in self.listed(xml, "links", "link") {
            let name = xml.required("name")?.trim();
            let element = self.element(xml, ElementKind::SequenceFlow);
            let link = self.links.links.push(Declared {
                xml,
                element,
                flow,
                ends: [None; 2],
                is_conditional: false,
            });
            if named.insert(name, link).is_some() {
                return Err(xml.error(format!("the flow declares the link {} twice", quoted(name))).into());
            }
            links.push(link);
        }
        self.links.in_force.push(named);
        let mut branches = self.activities(xml, context)?;
        if branches.is_empty() {
            branches.push(self.nothing(element));
        }
        self.links.in_force.pop();
        Ok(self.close(flow, Kind::Flow { branches, links }))
    }

    /// Makes the activity `id` the source and the target of the links that `xml` names.
    pub(super) fn link_ends(&mut self, id: ActivityId, xml: Node<'d>, context: Context) -> Result<()> {
        for source in self.listed(xml, "sources", "source") {
            let link = self.attach(id, source, 0)?;
            self.tree.activities[id].outgoing.push(link);
            if let Some(condition) = expression(source, "transitionCondition") {
                self.links.links[link].is_conditional = !["true()", "true"].contains(&condition.trim());
                self.reads(self.links.links[link].element, &condition, source);
            }
            // In Apache ODE an operator can cancel an activity that keeps failing, which makes its links false.
            self.links.links[link].is_conditional |= xml.child("failureHandling").is_some();
        }
        let targets = self.listed(xml, "targets", "target");
        let incoming = targets.iter().map(|&it| self.attach(id, it, 1)).collect::<Result<Vec<_>>>()?;
        if incoming.is_empty() {
            return Ok(());
        }
        let text = xml.children_named("targets").chain([xml]).find_map(|it| expression(it, "joinCondition"));
        let named: HashMap<_, _> =
            targets.iter().map(|&it| filled(it, "linkName")).zip(incoming.clone()).collect();
        let condition = match text {
            None => Condition::any_of(&incoming),
            Some(text) => {
                Condition::parse(&text, &|name| named.get(&Some(name)).copied()).unwrap_or_else(|| {
                    self.assume(
                        xml,
                        "has a join condition that is more than a formula over its links, and may be either",
                    );
                    Condition::Unknown
                })
            }
        };
        self.tree.activities[id].join = Some(Join { incoming, condition, suppresses: context.suppresses });
        Ok(())
    }

    fn attach(&mut self, id: ActivityId, xml: Node<'d>, end: usize) -> Result<LinkId> {
        let name = xml.required("linkName")?.trim();
        let Some(&link) = self.links.in_force.iter().rev().find_map(|links| links.get(name)) else {
            let mut error = xml.error(format!("no flow around it declares the link {}", quoted(name)));
            let mut names: Vec<_> = self.links.in_force.iter().flat_map(HashMap::keys).copied().collect();
            names.sort_unstable();
            error.help = nearest(name, names);
            return Err(error.into());
        };
        if let Some((_, other)) = self.links.links[link].ends[end].replace((id, xml)) {
            let other = describe(other, "the");
            return Err(xml
                .error(format!("the link {} has a {} already: {other}", quoted(name), xml.name()))
                .into());
        }
        Ok(link)
    }

    pub(super) fn connect_links(&mut self) -> Result<()> {
        for Declared { xml, element, flow, ends, is_conditional } in std::mem::take(&mut self.links.links) {
            let name = quoted(self.tree.label(element));
            let [Some((source, from)), Some((target, to))] = ends else {
                let missing = if ends[0].is_none() { "source" } else { "target" };
                return Err(xml.error(format!("the link {name} has no {missing}")).into());
            };
            let tree = &mut self.tree;
            let link = tree.links.push(ControlLink {
                element,
                source,
                target,
                is_conditional,
                can_be_false: false,
                may_linger: false,
                hidden_by: None,
            });
            for (end, other, xml, leaves) in [(source, target, from, true), (target, source, to, false)] {
                for id in tree.upwards(end).take_while(|&id| id != flow).collect::<Vec<_>>() {
                    if let Some(what) = barrier(tree, id, leaves.then_some(other)) {
                        return Err(xml.error(format!("the link {name} must not {what}")).into());
                    }
                    cross(tree, link, id, leaves);
                }
            }
        }
        mark_false_links(&mut self.tree);
        Ok(())
    }
}

/// Why a link that is declared outside `id` must not have an end inside it. `target` is given for a source.
fn barrier(tree: &Tree, id: ActivityId, target: Option<ActivityId>) -> Option<&'static str> {
    let parent = &tree.activities[tree.activities[id].parent?];
    match &parent.kind {
        Kind::Loop(_) => Some("cross the boundary of a loop"),
        Kind::Scope(scope) if scope.body == id => None,
        Kind::Scope(scope) if scope.recoveries().any(|it| it == id) => match target {
            None => Some("enter a fault or termination handler"),
            Some(target) => parent.contains(target).then_some("lead from a handler back into its scope"),
        },
        Kind::Scope(_) => Some("cross the boundary of an event or compensation handler"),
        _ => None,
    }
}

/// Notes that `id` lies between the flow of `link` and its source, if it `leaves`, or else its target.
fn cross(tree: &mut Tree, link: LinkId, id: ActivityId, leaves: bool) {
    let ControlLink { source, target, .. } = tree.links[link];
    let is_branch = is_branch(tree, &tree.activities[id]);
    let (activity, details) = (&mut tree.activities[id], &mut tree.links[link]);
    let holds = id != if leaves { source } else { target };
    let is_skipped = is_branch || holds && activity.join.as_ref().is_some_and(|join| join.suppresses);
    details.may_linger |= holds && activity.scope().is_some() || !leaves && is_skipped;
    if leaves && !activity.contains(target) {
        activity.leaving.push(link);
        if holds && activity.scope().is_some_and(|scope| scope.is_isolated) {
            details.hidden_by = Some(id);
        }
    } else if !leaves && !activity.contains(source) {
        activity.entering.push(link);
    }
}

fn is_branch(tree: &Tree, activity: &Activity) -> bool {
    activity.parent.is_some_and(|it| matches!(tree.activities[it].kind, Kind::If(_) | Kind::Pick(_)))
}

/// Finds the links that may get the status false. The others need no place for it, and their targets cannot fail.
fn mark_false_links(tree: &mut Tree) {
    let mut pending: Vec<_> = tree.links.ids().filter(|&link| tree.links[link].is_conditional).collect();
    let mut is_skipped = IdVec::filled(tree.activities.len(), false);
    for (id, activity) in tree.activities.entries() {
        let in_scope = activity.parent.is_some_and(|it| tree.activities[it].scope().is_some());
        let is_strict = |join: &Join| join.suppresses && join.condition != Condition::any_of(&join.incoming);
        if in_scope || is_branch(tree, activity) || activity.join.as_ref().is_some_and(is_strict) {
            is_skipped[id] = true;
            pending.extend(&activity.leaving);
        }
    }
    while let Some(link) = pending.pop() {
        tree.links[link].can_be_false = true;
        let target = tree.links[link].target;
        let suppresses = tree.activities[target].join.as_ref().is_some_and(|join| join.suppresses);
        if suppresses && !std::mem::replace(&mut is_skipped[target], true) {
            pending.extend(&tree.activities[target].leaving);
        }
    }
}
