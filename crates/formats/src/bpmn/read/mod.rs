//! From XML to the [`Graph`]: processes and what they hold.

mod data;
mod flow;
mod node;
mod party;

use flowproof_index::Id;
use flowproof_model::name::collapse;
use flowproof_model::{Element, ElementId, ElementKind, ItemId, PartyId};
use hashbrown::HashMap;

use super::graph::{AdHoc, Container, ContainerId, Graph, MAX_NESTING, NodeId};
use crate::{ReadError, xml};

/// The children of a container that say nothing about control flow, or that are read on their own.
const PASSIVE: &[&str] = &[
    "association",
    "auditing",
    "categoryValueRef",
    "completionCondition",
    "correlationKey",
    "correlationSubscription",
    "dataInputAssociation",
    "dataObject",
    "dataObjectReference",
    "dataOutputAssociation",
    "dataStore",
    "dataStoreReference",
    "documentation",
    "extensionElements",
    "group",
    "humanPerformer",
    "incoming",
    "ioBinding",
    "ioSpecification",
    "laneSet",
    "messageFlow",
    "monitoring",
    "multiInstanceLoopCharacteristics",
    "outgoing",
    "participant",
    "participantAssociation",
    "participantRef",
    "performer",
    "potentialOwner",
    "property",
    "resourceRole",
    "standardLoopCharacteristics",
    "supportedInterfaceRef",
    "supports",
    "textAnnotation",
    "messageFlowAssociation",
    "conversation",
    "subConversation",
    "callConversation",
    "conversationLink",
    "conversationAssociation",
    "choreographyRef",
];

/// What reading a file added to the graph.
pub(super) struct Contents {
    /// Its processes and choreographies that have flow nodes.
    pub processes: Vec<ContainerId>,
    /// Its call activities with what they name, but for those that name one of its global tasks.
    pub calls: Vec<(NodeId, Option<String>)>,
}

/// Adds every process of the model's own file to `graph`.
pub(super) fn whole_file(graph: &mut Graph, root: xml::Node<'_>) -> Result<Contents, ReadError> {
    Reader::new(graph, root, None).read(root.children().filter(|&child| is_process(child)))
}

/// Adds one `process` of the other file `name` to `graph`. Its messages come from outside.
pub(super) fn called_process(
    graph: &mut Graph,
    name: &str,
    process: xml::Node<'_>,
    root: xml::Node<'_>,
) -> Result<Contents, ReadError> {
    Reader::new(graph, root, Some(name)).read(std::iter::once(process))
}

pub(super) fn is_process(xml: xml::Node<'_>) -> bool {
    matches!(xml.name(), "process" | "choreography")
}

/// Whether `process` is more than an empty shell.
pub(super) fn has_flow_nodes(process: xml::Node<'_>) -> bool {
    process.children().any(|child| node::classify(child).is_some())
}

/// `reference` without the namespace prefix that it may carry.
pub(super) fn local(reference: &str) -> &str {
    reference.rsplit(':').next().unwrap_or(reference).trim()
}

fn lookup<T: Copy>(by_id: &HashMap<&str, T>, reference: &str) -> Option<T> {
    by_id
        .get(reference)
        .or_else(|| by_id.get(reference.trim()))
        .or_else(|| by_id.get(local(reference)))
        .copied()
}

/// The attribute `name`, unless it is blank.
fn filled<'d>(xml: xml::Node<'d>, name: &str) -> Option<&'d str> {
    xml.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

fn flag(xml: xml::Node<'_>, name: &str) -> Option<bool> {
    filled(xml, name).map(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}

/// The text of the child `name`, unless it is blank.
fn child_text(xml: xml::Node<'_>, name: &str) -> Option<String> {
    Some(xml.child(name)?.text().trim().to_owned()).filter(|text| !text.is_empty())
}

struct Reader<'g, 'd> {
    graph: &'g mut Graph,
    root: xml::Node<'d>,
    /// The file's name, if it is not the model's own.
    file: Option<&'d str>,
    /// The children of the root: messages, signals, errors, resources, global tasks and the like.
    declarations: HashMap<&'d str, xml::Node<'d>>,
    nodes: HashMap<&'d str, NodeId>,
    /// The nodes of this file with their XML, in the order of their ids.
    sources: Vec<(NodeId, xml::Node<'d>)>,
    containers: Vec<(ContainerId, xml::Node<'d>)>,
    flows: Vec<xml::Node<'d>>,
    /// Pools and lanes.
    parties: HashMap<&'d str, PartyId>,
    items: HashMap<&'d str, ItemId>,
}

impl<'g, 'd> Reader<'g, 'd> {
    fn new(graph: &'g mut Graph, root: xml::Node<'d>, file: Option<&'d str>) -> Self {
        Self {
            graph,
            root,
            file,
            declarations: root.children().filter_map(|child| Some((filled(child, "id")?, child))).collect(),
            nodes: HashMap::new(),
            sources: Vec::new(),
            containers: Vec::new(),
            flows: Vec::new(),
            parties: HashMap::new(),
            items: HashMap::new(),
        }
    }

    fn read(mut self, processes: impl Iterator<Item = xml::Node<'d>>) -> Result<Contents, ReadError> {
        let mut contents = Contents { processes: Vec::new(), calls: Vec::new() };
        for xml in processes {
            let element = self.element(xml, ElementKind::Process);
            contents.processes.extend(self.container(xml, element, None, 0)?);
        }
        for (node, xml) in self.sources.clone() {
            self.details(node, xml, &mut contents.calls)?;
        }
        for xml in std::mem::take(&mut self.flows) {
            self.sequence_flow(xml)?;
        }
        self.widen_codeless_handlers();
        self.links()?;
        self.compensation_handlers()?;
        self.event_subprocesses()?;
        self.parties();
        self.data();
        if self.file.is_none() {
            self.collaborations("messageFlow").try_for_each(|xml| self.message_flow(xml))?;
        }
        Ok(contents)
    }

    fn element(&mut self, xml: xml::Node<'d>, kind: ElementKind) -> ElementId {
        let position = xml.position();
        self.graph.elements.push(Element {
            id: filled(xml, "id").map_or_else(
                || format!("{}@{}:{}", xml.name(), position.line, position.column),
                str::to_owned,
            ),
            name: filled(xml, "name").map(collapse),
            kind,
            position,
            file: self.file.map(str::to_owned),
        })
    }

    fn assume(&mut self, node: NodeId, what: &str) {
        self.graph.assumptions.push(format!("The {} {what}.", self.graph.describe(node)));
    }

    /// The children called `name` of all collaborations and choreographies.
    fn collaborations(&self, name: &'d str) -> impl Iterator<Item = xml::Node<'d>> + use<'d> {
        let holders = self.root.children().filter(|it| matches!(it.name(), "collaboration" | "choreography"));
        holders.flat_map(move |holder| holder.children_named(name))
    }

    /// The children called `name` of all containers and collaborations.
    fn artifacts(&self, name: &'d str) -> Vec<xml::Node<'d>> {
        let inside = self.containers.iter().flat_map(|&(_, xml)| xml.children_named(name));
        inside.chain(self.collaborations(name)).collect()
    }

    fn xml_of(&self, node: NodeId) -> xml::Node<'d> {
        self.sources[node.index() - self.sources[0].0.index()].1
    }

    /// Reads what is inside `xml`. Gives `None` if that is no flow node.
    fn container(
        &mut self,
        xml: xml::Node<'d>,
        element: ElementId,
        process: Option<ContainerId>,
        depth: usize,
    ) -> Result<Option<ContainerId>, ReadError> {
        if depth > MAX_NESTING {
            let message = format!("subprocesses are nested more than {MAX_NESTING} deep");
            return Err(ReadError::Unsupported(xml.error(message)));
        }
        let id = ContainerId::from_index(self.graph.containers.len());
        let process = process.unwrap_or(id);
        let ad_hoc = (xml.name() == "adHocSubProcess").then(|| AdHoc {
            sequential: filled(xml, "ordering") == Some("Sequential"),
            cancels_remaining: flag(xml, "cancelRemainingInstances").unwrap_or(true),
        });
        self.graph.containers.push(Container { element, process, nodes: Vec::new(), ad_hoc });
        self.containers.push((id, xml));
        for child in xml.children().filter(|child| child.namespace() == xml.namespace()) {
            if child.name() == "sequenceFlow" {
                self.flows.push(child);
            } else if let Some((kind, element_kind)) = node::classify(child) {
                let node = self.node(child, kind, element_kind, id)?;
                if element_kind == ElementKind::Subprocess {
                    let element = self.graph.nodes[node].element;
                    self.graph.nodes[node].body = self.container(child, element, Some(process), depth + 1)?;
                }
            } else if !PASSIVE.contains(&child.name()) {
                let message = format!("<{}> is no element of a BPMN 2.0 process", child.name());
                return Err(ReadError::Unsupported(child.error(message)));
            }
        }
        Ok((!self.graph.containers[id].nodes.is_empty()).then_some(id))
    }
}
