//! From XML to the [`Graph`]: containers, flows and references.

mod data;
mod node;
mod party;

use flowproof_model::{Diagnostic, Element, ElementId, ElementKind, ItemId, PartyId};
use flowproof_net::Id;
use hashbrown::HashMap;

use super::graph::{
    AdHoc, Container, ContainerId, Definition, Flow, Graph, Guard, Kind, MAX_NESTING, MessageFlow, NodeId,
};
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

/// A label on one line: modellers break them to fit the shape.
fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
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
            name: filled(xml, "name").map(one_line),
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

    /// The flow node that the attribute `name` of `xml` refers to.
    fn referenced(&self, xml: xml::Node<'d>, name: &str) -> Result<NodeId, ReadError> {
        let reference = xml.required(name)?;
        lookup(&self.nodes, reference).ok_or_else(|| {
            let found = self.root.descendants().find(|it| filled(*it, "id") == Some(local(reference)));
            let problem = format!("the `{name}` of this <{}> is \"{reference}\"", xml.name());
            match found {
                None => xml.error(format!("{problem}, but nothing has that id")).into(),
                Some(other) => {
                    let what = format!("{problem}, the <{}> on line {}", other.name(), other.position().line);
                    if other.namespace() == self.root.namespace() {
                        xml.error(format!("{what}, which is no activity, event or gateway")).into()
                    } else {
                        ReadError::Unsupported(xml.error(format!("{what}, which is a vendor's own element")))
                    }
                }
            }
        })
    }

    fn sequence_flow(&mut self, xml: xml::Node<'d>) -> Result<(), ReadError> {
        let (source, target) = (self.referenced(xml, "sourceRef")?, self.referenced(xml, "targetRef")?);
        let (from, to) = (&self.graph.nodes[source], &self.graph.nodes[target]);
        let problem = match (from.kind, to.kind) {
            _ if from.container != to.container => Some("crosses the border of a process or subprocess"),
            (Kind::End, _) => Some("leaves an end event"),
            (_, Kind::Start) => Some("enters a start event"),
            (_, Kind::Boundary) => Some("enters a boundary event"),
            _ => None,
        };
        if let Some(problem) = problem {
            let (from, to) = (self.graph.describe(source), self.graph.describe(target));
            return Err(xml.error(format!("the sequence flow from {from} to {to} {problem}")).into());
        }
        let default = filled(self.xml_of(source), "default").map(local);
        let guard = match xml.child("conditionExpression") {
            _ if default.is_some() && default == filled(xml, "id").map(local) => Guard::Default,
            Some(_) => Guard::Condition,
            None => Guard::Always,
        };
        let element = self.element(xml, ElementKind::SequenceFlow);
        self.connect(Flow { element, source, target, guard }, child_text(xml, "conditionExpression"));
        Ok(())
    }

    fn connect(&mut self, flow: Flow, condition: Option<String>) {
        let Graph { nodes, flows, diagram, .. } = &mut *self.graph;
        let Flow { element, source, target, .. } = flow;
        let id = flows.push(flow);
        nodes[source].outgoing.push(id);
        nodes[target].incoming.push(id);
        let (source, target) = (nodes[source].element, nodes[target].element);
        diagram.sequence_flows.push(flowproof_model::Flow { element, source, target, condition });
    }

    /// Joins each link event that throws to the one that catches, as if by a sequence flow.
    fn links(&mut self) -> Result<(), ReadError> {
        let mut catches = HashMap::new();
        let mut throws = Vec::new();
        for &(id, xml) in &self.sources {
            let node = &self.graph.nodes[id];
            let [Definition::Link(name)] = &node.definitions[..] else { continue };
            let key = (node.container, name.to_lowercase());
            if node.kind.catches() {
                catches.entry(key).or_insert_with(Vec::new).push(id);
            } else if node.outgoing.is_empty() {
                throws.push((id, xml, key));
            }
        }
        for (source, xml, key) in throws {
            let found = catches.get(&key).map_or(&[][..], Vec::as_slice);
            let &[target] = found else {
                let count = if found.is_empty() { "no link event" } else { "more than one link event" };
                let event = self.graph.describe(source);
                return Err(xml
                    .error(format!("{count} in its process or subprocess catches {event}"))
                    .into());
            };
            let element = self.graph.nodes[source].element;
            self.connect(Flow { element, source, target, guard: Guard::Always }, None);
        }
        Ok(())
    }

    /// Follows the associations from compensation boundary events to their handlers.
    fn compensation_handlers(&mut self) -> Result<(), ReadError> {
        let mut pairs = Vec::new();
        for xml in self.artifacts("association") {
            let end = |name| lookup(&self.nodes, xml.attribute(name)?);
            if let (Some(one), Some(other)) = (end("sourceRef"), end("targetRef")) {
                pairs.extend([(one, other), (other, one)]);
            }
        }
        // People also draw a sequence flow where the standard wants an association.
        let graph = &*self.graph;
        let boundaries = self.sources.iter().filter(|&&(id, _)| graph.nodes[id].kind == Kind::Boundary);
        pairs.extend(boundaries.flat_map(|&(id, _)| graph.targets(id).map(move |target| (id, target))));
        for (event, handler) in pairs {
            let nodes = &self.graph.nodes;
            if nodes[event].kind == Kind::Boundary
                && nodes[event].has_compensate()
                && nodes[handler].kind.is_activity()
            {
                let host = self.referenced(self.xml_of(event), "attachedToRef")?;
                self.graph.nodes[host].compensation = Some(handler);
                self.graph.nodes[handler].kind = Kind::CompensationHandler;
            }
        }
        for &(id, xml) in &self.sources {
            let Graph { nodes, flows, .. } = &mut *self.graph;
            if nodes[id].kind != Kind::CompensationHandler {
                continue;
            }
            let mut sources = nodes[id].incoming.iter().map(|&flow| &nodes[flows[flow].source]);
            if sources.any(|source| source.kind != Kind::Boundary || !source.has_compensate()) {
                // It is marked for compensation, but is a step of the normal flow.
                nodes[id].kind = Kind::Activity;
            } else if !nodes[id].boundaries.is_empty() || !nodes[id].outgoing.is_empty() {
                let handler = self.graph.describe(id);
                return Err(ReadError::Unsupported(xml.error(format!(
                    "{handler} is a compensation handler with boundary events or outgoing sequence flows"
                ))));
            }
        }
        Ok(())
    }

    fn event_subprocesses(&mut self) -> Result<(), Diagnostic> {
        for (id, xml) in self.sources.clone() {
            let node = &self.graph.nodes[id];
            if node.kind != Kind::EventSubprocess {
                continue;
            }
            if !node.incoming.is_empty() {
                self.assume(
                    id,
                    "is marked as an event subprocess but has an incoming flow, so it is a plain one",
                );
                self.graph.nodes[id].kind = Kind::Activity;
            } else if node.body.is_none() {
                self.assume(id, "is an event subprocess whose content is not in the file; it is left out");
            } else if node.body.is_some_and(|body| self.graph.starts(body).next().is_none()) {
                let subprocess = self.graph.describe(id);
                return Err(xml.error(format!("{subprocess} is an event subprocess without a start event")));
            }
        }
        Ok(())
    }

    fn message_flow(&mut self, xml: xml::Node<'d>) -> Result<(), ReadError> {
        let end = |name| -> Result<_, ReadError> {
            Ok(match lookup(&self.parties, xml.required(name)?) {
                Some(party) => (None, self.graph.parties[party].element),
                None => {
                    let node = self.referenced(xml, name)?;
                    if self.graph.nodes[node].kind.is_gateway() {
                        let gateway = self.graph.describe(node);
                        return Err(xml.error(format!("{gateway} cannot send or receive a message")).into());
                    }
                    (Some(node), self.graph.nodes[node].element)
                }
            })
        };
        let ((source, from), (target, to)) = (end("sourceRef")?, end("targetRef")?);
        let element = self.element(xml, ElementKind::MessageFlow);
        self.graph.messages.push(MessageFlow { element, source, target });
        let flow = flowproof_model::Flow { element, source: from, target: to, condition: None };
        self.graph.diagram.message_flows.push(flow);
        Ok(())
    }
}
