//! What connects nodes: sequence flows, links, associations to compensation handlers, and message flows.

use flowproof_model::{Diagnostic, ElementKind};
use hashbrown::HashMap;

use super::{Reader, child_text, filled, local, lookup};
use crate::bpmn::graph::{Definition, Flow, Graph, Guard, Kind, MessageFlow, NodeId};
use crate::{ReadError, xml};

impl<'d> Reader<'_, 'd> {
    /// The flow node that the attribute `name` of `xml` refers to.
    pub(super) fn referenced(&self, xml: xml::Node<'d>, name: &str) -> Result<NodeId, ReadError> {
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

    pub(super) fn sequence_flow(&mut self, xml: xml::Node<'d>) -> Result<(), ReadError> {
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
    pub(super) fn links(&mut self) -> Result<(), ReadError> {
        let mut catches = HashMap::new();
        let mut throws = Vec::new();
        for &(id, xml) in &self.sources {
            let node = &self.graph.nodes[id];
            let [Definition::Link(name)] = &node.definitions[..] else { continue };
            let key = (node.container, name.to_lowercase().replace(' ', ""));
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
    pub(super) fn compensation_handlers(&mut self) -> Result<(), ReadError> {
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

    pub(super) fn event_subprocesses(&mut self) -> Result<(), Diagnostic> {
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

    pub(super) fn message_flow(&mut self, xml: xml::Node<'d>) -> Result<(), ReadError> {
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
