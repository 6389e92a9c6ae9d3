//! Who performs what: pools, lanes, and the performers that engines assign.

use flowproof_model::name::collapse;
use flowproof_model::{ElementKind, Party, PartyId};
use hashbrown::HashMap;

use super::node::{extension, vendor_attribute};
use super::{Reader, child_text, filled, local, lookup};
use crate::bpmn::graph::NodeId;
use crate::xml;

impl<'d> Reader<'_, 'd> {
    /// Gives each node its lane, else the lane of the subprocess around it, else its performer, else its pool.
    pub(super) fn parties(&mut self) {
        let mut pools = HashMap::new();
        for xml in self.collaborations("participant") {
            let process = filled(xml, "processRef").map(local);
            let own =
                self.containers.iter().find(|(_, it)| process.is_some() && filled(*it, "id") == process);
            let own = own.map(|&(container, _)| container);
            if own.is_none() && self.file.is_some() {
                continue;
            }
            let pool = self.party(xml, None);
            let Some(process) = own else { continue };
            pools.entry(process).or_insert(pool);
            let (pool, container) = (self.graph.parties[pool].element, &self.graph.containers[process]);
            let elements = &mut self.graph.elements;
            if elements[pool].name.is_none() {
                elements[pool].name = elements[container.element].name.clone();
            }
            let several = xml.child("participantMultiplicity").is_some_and(|it| {
                filled(it, "maximum").is_none_or(|most| most.parse().is_ok_and(|most: i64| most > 1))
            });
            if several && !container.nodes.is_empty() {
                self.graph.assumptions.push(format!(
                    "The multi-instance pool \"{}\" has one instance, or one for each message that starts it.",
                    elements[pool].label()
                ));
            }
        }
        let mut lanes = HashMap::new();
        for (container, xml) in self.containers.clone() {
            let pool = pools.get(&self.graph.containers[container].process).copied();
            xml.children_named("laneSet").for_each(|set| self.lanes(set, pool, &mut lanes));
        }
        let mut inherited = HashMap::new();
        let mut performers = HashMap::new();
        for (id, xml) in self.sources.clone() {
            let node = &self.graph.nodes[id];
            let pool = pools.get(&self.graph.containers[node.container].process).copied();
            let lane = lanes.get(&id).or_else(|| inherited.get(&node.container)).copied();
            inherited.extend(node.body.zip(lane));
            let initiator = filled(xml, "initiatingParticipantRef").and_then(|it| lookup(&self.parties, it));
            self.graph.nodes[id].party = lane.or(initiator).or_else(|| {
                let Some((name, source)) = self.performer(xml) else { return pool };
                Some(*performers.entry((name, pool)).or_insert_with_key(|(name, _)| {
                    let element = self.element(source, ElementKind::Party);
                    self.graph.elements[element].id.clone_from(name);
                    self.graph.elements[element].name = None;
                    self.graph.parties.push(Party { element, parent: pool })
                }))
            });
        }
    }

    fn party(&mut self, xml: xml::Node<'d>, parent: Option<PartyId>) -> PartyId {
        let element = self.element(xml, ElementKind::Party);
        let party = self.graph.parties.push(Party { element, parent });
        self.parties.extend(filled(xml, "id").map(|id| (id, party)));
        party
    }

    fn lanes(&mut self, set: xml::Node<'d>, parent: Option<PartyId>, members: &mut HashMap<NodeId, PartyId>) {
        for xml in set.children_named("lane") {
            // Many modellers put one nameless lane into every pool. That is no party of its own.
            let is_filler = filled(xml, "name").is_none() && set.children_named("lane").nth(1).is_none();
            let lane = if is_filler { parent } else { Some(self.party(xml, parent)) };
            if let Some(lane) = lane.filter(|_| !is_filler) {
                let nodes =
                    xml.children_named("flowNodeRef").filter_map(|it| lookup(&self.nodes, &it.text()));
                members.extend(nodes.map(|node| (node, lane)));
            }
            xml.children_named("childLaneSet").for_each(|inner| self.lanes(inner, lane, members));
        }
    }

    /// The name of whoever `task` is assigned to, and where that is said.
    fn performer(&self, task: xml::Node<'d>) -> Option<(String, xml::Node<'d>)> {
        if !matches!(task.name(), "userTask" | "manualTask" | "task" | "serviceTask" | "sendTask") {
            return None;
        }
        let holder = extension(task, "assignmentDefinition").unwrap_or(task);
        let mut attributes = ["assignee", "candidateGroups", "candidateUsers"].into_iter();
        if let Some(name) = attributes.find_map(|name| vendor_attribute(holder, name)) {
            return Some((collapse(name), holder));
        }
        let mut roles = task
            .children()
            .filter(|it| matches!(it.name(), "potentialOwner" | "humanPerformer" | "performer"));
        roles.find_map(|role| {
            let resource = child_text(role, "resourceRef").and_then(|it| lookup(&self.declarations, &it));
            let expression = || Some(role.child("resourceAssignmentExpression")?.children().last()?.text());
            let named = resource.and_then(|it| filled(it, "name")).map(collapse);
            let name = named.or_else(|| Some(collapse(&expression()?))).filter(|name| !name.is_empty())?;
            Some((name, role))
        })
    }
}
