//! Data objects and stores, and who reads and writes them.

use flowproof_model::name::collapse;
use flowproof_model::{Access, AccessMode, DataItem, ElementKind, ItemId};
use hashbrown::HashMap;

use super::{Reader, filled, lookup};
use crate::bpmn::graph::{ContainerId, NodeId};
use crate::xml;

/// The items by what makes two shapes the same one: the name, within a process or, for a store, anywhere.
type Named = HashMap<(Option<ContainerId>, String), ItemId>;

impl<'d> Reader<'_, 'd> {
    pub(super) fn data(&mut self) {
        self.items();
        if self.items.is_empty() {
            return;
        }
        for (node, xml) in self.sources.clone() {
            for (association, end, mode) in [
                ("dataInputAssociation", "sourceRef", AccessMode::Read),
                ("dataOutputAssociation", "targetRef", AccessMode::Write),
            ] {
                for reference in xml.children_named(association).flat_map(|it| it.children_named(end)) {
                    self.access(Some(node), &reference.text(), mode);
                }
            }
        }
        for xml in self.artifacts("association") {
            let Some((source, target)) = filled(xml, "sourceRef").zip(filled(xml, "targetRef")) else {
                continue;
            };
            let mut arrows = vec![(source, target)];
            if filled(xml, "associationDirection") == Some("Both") {
                arrows.push((target, source));
            }
            for (source, target) in arrows {
                self.access(lookup(&self.nodes, target), source, AccessMode::Read);
                self.access(lookup(&self.nodes, source), target, AccessMode::Write);
            }
        }
        self.graph.diagram.accesses.sort_unstable();
        self.graph.diagram.accesses.dedup();
    }

    fn access(&mut self, node: Option<NodeId>, reference: &str, mode: AccessMode) {
        if let Some((node, item)) = node.zip(lookup(&self.items, reference)) {
            self.graph.diagram.accesses.push(Access { by: self.graph.nodes[node].element, item, mode });
        }
    }

    fn items(&mut self) {
        let mut shapes = Vec::new();
        for &(container, xml) in &self.containers {
            let process = self.graph.containers[container].process;
            let interface = xml.child("ioSpecification").filter(|_| process == container);
            for child in xml.children().chain(interface.into_iter().flat_map(xml::Node::children)) {
                match child.name() {
                    "dataObject" | "dataObjectReference" | "dataInput" | "dataOutput" => {
                        shapes.push((child, Some(process)));
                    }
                    "dataStore" | "dataStoreReference" => shapes.push((child, None)),
                    _ => {}
                }
            }
        }
        let mut declared = self.declarations.clone();
        declared.extend(shapes.iter().filter_map(|&(xml, _)| Some((filled(xml, "id")?, xml))));
        // References first: they carry the label that the user sees.
        shapes.sort_by_key(|(xml, _)| !xml.name().ends_with("Reference"));
        let mut named = Named::new();
        for (xml, process) in shapes {
            let reference = filled(xml, "dataObjectRef").or_else(|| filled(xml, "dataStoreRef"));
            let object = reference.and_then(|it| lookup(&declared, it)).unwrap_or(xml);
            let known = filled(object, "id").and_then(|id| self.items.get(id).copied());
            let item = known.unwrap_or_else(|| self.item(xml, object, process, &mut named));
            self.items.extend([xml, object].into_iter().filter_map(|it| Some((filled(it, "id")?, item))));
        }
    }

    fn item(
        &mut self,
        shape: xml::Node<'d>,
        object: xml::Node<'d>,
        process: Option<ContainerId>,
        named: &mut Named,
    ) -> ItemId {
        let name = filled(shape, "name").or_else(|| filled(object, "name")).map(collapse);
        let key = name.as_ref().map(|name| (process, name.to_lowercase()));
        if let Some(&item) = key.as_ref().and_then(|key| named.get(key)) {
            return item;
        }
        let persistent = process.is_none();
        let element =
            self.element(shape, if persistent { ElementKind::DataStore } else { ElementKind::DataObject });
        self.graph.elements[element].name = name;
        let item = self.graph.diagram.items.push(DataItem { element, persistent });
        named.extend(key.map(|key| (key, item)));
        item
    }
}
