//! Flow nodes: their kinds, event definitions, loops and calls.

use flowproof_model::name::collapse;
use flowproof_model::{Diagnostic, ElementKind, Schedule, Timer};
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{Reader, child_text, filled, flag, local, lookup};
use crate::bpmn::graph::{ContainerId, Definition, Kind, MAX_COUNT, Node, NodeId, Repeat, Termination};
use crate::scope::{Fault, FaultKind};
use crate::{ReadError, xml};

/// What `xml` is, if it is a flow node.
pub(super) fn classify(xml: xml::Node<'_>) -> Option<(Kind, ElementKind)> {
    Some(match xml.name() {
        "task" | "userTask" | "serviceTask" | "scriptTask" | "manualTask" | "businessRuleTask"
        | "sendTask" | "choreographyTask" => (Kind::Activity, ElementKind::Task),
        "receiveTask" => (Kind::Receive, ElementKind::Task),
        "subProcess" | "transaction" | "adHocSubProcess" | "subChoreography" | "callActivity"
        | "callChoreography" => (Kind::Activity, ElementKind::Subprocess),
        "startEvent" => (Kind::Start, ElementKind::StartEvent),
        "intermediateCatchEvent" => (Kind::Catch, ElementKind::IntermediateEvent),
        "intermediateThrowEvent" | "implicitThrowEvent" => (Kind::Throw, ElementKind::IntermediateEvent),
        "boundaryEvent" => (Kind::Boundary, ElementKind::BoundaryEvent),
        "endEvent" => (Kind::End, ElementKind::EndEvent),
        "exclusiveGateway" => (Kind::Exclusive, ElementKind::ExclusiveGateway),
        "eventBasedGateway" => (Kind::EventBased, ElementKind::EventGateway),
        "parallelGateway" => (Kind::Parallel, ElementKind::ParallelGateway),
        "inclusiveGateway" => (Kind::Inclusive, ElementKind::InclusiveGateway),
        "complexGateway" => (Kind::Complex, ElementKind::ComplexGateway),
        _ => return None,
    })
}

/// The child `name` among the vendors' extensions of `xml`.
pub(super) fn extension<'d>(xml: xml::Node<'d>, name: &'d str) -> Option<xml::Node<'d>> {
    xml.child("extensionElements")?.child(name)
}

/// The attribute `name` in whatever namespace, unless it is blank. Engines differ only in the namespace.
pub(super) fn vendor_attribute<'d>(xml: xml::Node<'d>, name: &str) -> Option<&'d str> {
    xml.attributes().find(|it| it.name == name && !it.value.trim().is_empty()).map(|it| it.value.trim())
}

/// The number that `expression` is, also in the wrapping of an engine's expression language.
fn literal(expression: &str) -> Option<i64> {
    expression.trim_matches(|c: char| c.is_whitespace() || "$#{}=".contains(c)).parse().ok()
}

impl<'d> Reader<'_, 'd> {
    /// Adds a node with what its own tag says.
    pub(super) fn node(
        &mut self,
        xml: xml::Node<'d>,
        mut kind: Kind,
        element_kind: ElementKind,
        container: ContainerId,
    ) -> Result<NodeId, Diagnostic> {
        if kind.is_activity() && flag(xml, "triggeredByEvent") == Some(true) {
            kind = Kind::EventSubprocess;
        } else if kind.is_activity() && flag(xml, "isForCompensation") == Some(true) {
            kind = Kind::CompensationHandler;
        }
        let element = self.element(xml, element_kind);
        let id = self.graph.nodes.push(Node {
            element,
            container,
            kind,
            incoming: SmallVec::new(),
            outgoing: SmallVec::new(),
            definitions: Vec::new(),
            body: None,
            repeat: None,
            boundaries: Vec::new(),
            compensation: None,
            interrupts: flag(xml, "cancelActivity").or_else(|| flag(xml, "isInterrupting")).unwrap_or(true),
            needs_all: flag(xml, "parallelMultiple") == Some(true)
                || filled(xml, "eventGatewayType") == Some("Parallel"),
            instantiates: flag(xml, "instantiate") == Some(true),
            party: None,
            task: None,
        });
        self.graph.containers[container].nodes.push(id);
        self.sources.push((id, xml));
        match filled(xml, "id").and_then(|name| self.nodes.insert(name, id)) {
            None => Ok(id),
            Some(first) => {
                let first = self.graph.element(first);
                Err(xml.error(format!(
                    "the id \"{}\" is already used on line {}",
                    first.id, first.position.line
                )))
            }
        }
    }

    /// Reads what may refer to other nodes.
    pub(super) fn details(
        &mut self,
        id: NodeId,
        xml: xml::Node<'d>,
        calls: &mut Vec<(NodeId, Option<String>)>,
    ) -> Result<(), ReadError> {
        match self.graph.nodes[id].kind {
            Kind::Start | Kind::Catch | Kind::Throw | Kind::End => self.definitions(id, xml),
            Kind::Boundary => self.definitions(id, xml).and_then(|()| self.attach(id, xml)),
            kind if kind.is_activity() => {
                self.activity(id, xml, calls);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn activity(&mut self, id: NodeId, xml: xml::Node<'d>, calls: &mut Vec<(NodeId, Option<String>)>) {
        self.graph.nodes[id].repeat = self.repeat(id, xml);
        let mut quantities = ["startQuantity", "completionQuantity"].into_iter();
        if quantities.any(|name| filled(xml, name).and_then(literal).is_some_and(|tokens| tokens > 1)) {
            self.assume(id, "takes and gives one token, whatever its start and completion quantities say");
        }
        if vendor_attribute(xml, "skipExpression").is_some() {
            self.assume(id, "is not skipped, although it has a skip expression");
        }
        match xml.name() {
            "sendTask" | "receiveTask" => {
                let message = self.declared(xml, "messageRef", &["name"]);
                self.graph.nodes[id].definitions.push(Definition::Message(message));
            }
            "callActivity" | "callChoreography" => {
                let callee = extension(xml, "calledElement")
                    .and_then(|zeebe| filled(zeebe, "processId"))
                    .or_else(|| filled(xml, "calledElement"))
                    .or_else(|| filled(xml, "calledChoreographyRef"));
                let declared = callee.and_then(|callee| lookup(&self.declarations, callee));
                if !declared.is_some_and(|it| it.name().starts_with("global")) {
                    calls.push((id, callee.map(str::to_owned)));
                }
            }
            _ => {}
        }
    }

    /// How often `id` repeats, unless that is more than the net counts.
    fn counted(&mut self, id: NodeId, count: i64) -> Option<u32> {
        let counted = u32::try_from(count).ok().filter(|&count| count <= MAX_COUNT);
        self.graph.diagram.uncounted.extend(counted.is_none().then_some(self.graph.nodes[id].element));
        counted
    }

    fn repeat(&mut self, id: NodeId, xml: xml::Node<'d>) -> Option<Repeat> {
        let open = Repeat { least: 1, most: None, concurrent: false, ends_early: false };
        if let Some(marker) = xml.child("standardLoopCharacteristics") {
            let least = u32::from(flag(marker, "testBefore") != Some(true));
            // Some modellers write 0 for a maximum that was never set.
            let maximum = filled(marker, "loopMaximum").and_then(literal).filter(|&most| most > 0);
            let most = maximum.and_then(|most| self.counted(id, most));
            if maximum.is_some() && most.is_none() {
                self.assume(id, "may repeat any number of times");
            }
            return Some(Repeat { least, most, ..open });
        }
        let repeat = if let Some(marker) = xml.child("multiInstanceLoopCharacteristics") {
            let cardinality = child_text(marker, "loopCardinality");
            let most = cardinality.as_deref().and_then(literal).filter(|&count| count > 0);
            let most = most.and_then(|most| self.counted(id, most));
            let ends_early = child_text(marker, "completionCondition").is_some();
            let least = most.filter(|_| !ends_early).unwrap_or(1);
            Repeat { least, most, concurrent: flag(marker, "isSequential") != Some(true), ends_early }
        } else {
            match filled(xml, "loopType")? {
                "Standard" => return Some(open),
                "MultiInstanceSequential" => open,
                "MultiInstanceParallel" => Repeat { concurrent: true, ..open },
                _ => return None,
            }
        };
        if repeat.most.is_none() {
            self.assume(id, "has any number of instances, but at least one");
        }
        Some(repeat)
    }

    fn attach(&mut self, id: NodeId, xml: xml::Node<'d>) -> Result<(), ReadError> {
        let host = self.referenced(xml, "attachedToRef")?;
        let kind = self.graph.nodes[host].kind;
        if !kind.is_activity() && kind != Kind::EventSubprocess {
            let (event, host) = (self.graph.describe(id), self.graph.describe(host));
            return Err(xml.error(format!("{event} is attached to {host}, which is no activity")).into());
        }
        // Some modellers write a boundary event inside the subprocess that it is attached to.
        let (written, home) = (self.graph.nodes[id].container, self.graph.nodes[host].container);
        if written != home {
            self.graph.containers[written].nodes.retain(|&node| node != id);
            self.graph.containers[home].nodes.push(id);
            self.graph.nodes[id].container = home;
        }
        let nodes = &mut self.graph.nodes;
        self.graph.diagram.attachments.push((nodes[id].element, nodes[host].element));
        if !nodes[id].has_compensate() {
            nodes[host].boundaries.push(id);
        }
        Ok(())
    }

    fn definitions(&mut self, id: NodeId, xml: xml::Node<'d>) -> Result<(), ReadError> {
        for mut child in xml.children() {
            if child.name() == "eventDefinitionRef" {
                let reference = child.text();
                child = lookup(&self.declarations, &reference).ok_or_else(|| {
                    child.error(format!("no event definition has the id \"{}\"", reference.trim()))
                })?;
            }
            if let Some(kind) = child.name().strip_suffix("EventDefinition") {
                let definition = self.definition(id, kind, child)?;
                let node = &mut self.graph.nodes[id];
                node.interrupts |=
                    matches!(&definition, Definition::Fault(it) if it.kind != FaultKind::Escalation);
                node.definitions.push(definition);
            }
        }
        Ok(())
    }

    fn definition(&mut self, id: NodeId, kind: &str, xml: xml::Node<'d>) -> Result<Definition, ReadError> {
        let fault = |kind, code| Definition::Fault(Fault { kind, code });
        Ok(match kind {
            "message" => Definition::Message(self.declared(xml, "messageRef", &["name"])),
            "signal" => Definition::Signal(self.declared(xml, "signalRef", &["name"])),
            "timer" => Definition::Timer(self.timer(id, xml)),
            "conditional" => Definition::Conditional,
            "link" => Definition::Link(self.link_name(id, xml)),
            "compensate" => Definition::Compensate {
                activity: filled(xml, "activityRef")
                    .map(|_| self.referenced(xml, "activityRef"))
                    .transpose()?,
                waits: flag(xml, "waitForCompletion").unwrap_or(true),
            },
            "error" => fault(FaultKind::Error, self.declared(xml, "errorRef", &["errorCode", "name"])),
            "escalation" => {
                fault(FaultKind::Escalation, self.declared(xml, "escalationRef", &["escalationCode", "name"]))
            }
            "cancel" => fault(FaultKind::Cancel, None),
            "terminate" => Definition::Terminate(if vendor_attribute(xml, "terminateAll") == Some("true") {
                Termination::Process
            } else if vendor_attribute(xml, "terminateMultiInstance") == Some("true") {
                Termination::AllInstances
            } else {
                Termination::Scope
            }),
            _ => {
                let message = format!("<{}> is no event definition of BPMN 2.0", xml.name());
                return Err(ReadError::Unsupported(xml.error(message)));
            }
        })
    }

    /// A handler whose error has no code catches every error. Where the file throws that very error, the
    /// modeller tells errors apart by name instead.
    pub(super) fn widen_codeless_handlers(&mut self) {
        let throwers = self.graph.nodes.iter().filter(|node| !node.kind.catches());
        let thrown: HashSet<_> = throwers
            .flat_map(|node| &node.definitions)
            .filter_map(|it| if let Definition::Fault(fault) = it { fault.code.clone() } else { None })
            .collect();
        let codeless: HashSet<_> = (self.root.children())
            .filter(|it| matches!(it.name(), "error" | "escalation"))
            .filter(|&it| filled(it, "errorCode").or_else(|| filled(it, "escalationCode")).is_none())
            .filter_map(|it| filled(it, "name").or_else(|| filled(it, "id")))
            .filter(|&name| !thrown.contains(name))
            .collect();
        for &(id, _) in self.sources.iter().filter(|_| !codeless.is_empty()) {
            for definition in &mut self.graph.nodes[id].definitions {
                if let Definition::Fault(Fault { code, .. }) = definition {
                    code.take_if(|code| codeless.contains(code.as_str()));
                }
            }
        }
    }

    /// What throwers and catchers are matched by: the first of `keys` that the declaration has, else its id.
    fn declared(&self, xml: xml::Node<'d>, attribute: &str, keys: &[&str]) -> Option<String> {
        let reference = filled(xml, attribute)?;
        let declaration = lookup(&self.declarations, reference);
        let key = declaration.and_then(|declaration| keys.iter().find_map(|key| filled(declaration, key)));
        Some(key.unwrap_or_else(|| local(reference)).to_owned())
    }

    /// The name that a pair of link events shares. A thrower that points to its target takes that one's.
    fn link_name(&self, id: NodeId, xml: xml::Node<'d>) -> String {
        let target = child_text(xml, "target").and_then(|target| {
            let mut definitions = self.sources.iter().filter_map(|(_, it)| it.child("linkEventDefinition"));
            definitions.find(|it| filled(*it, "id") == Some(local(&target)))
        });
        let definition = target.filter(|_| !self.graph.nodes[id].kind.catches()).unwrap_or(xml);
        let name = filled(definition, "name").or_else(|| filled(definition.parent()?, "name"));
        collapse(name.unwrap_or_default())
    }

    /// Records the timer, and says how often it fires once armed, if that is known.
    fn timer(&mut self, id: NodeId, xml: xml::Node<'d>) -> Option<u32> {
        let schedule = (child_text(xml, "timeCycle").map(Schedule::Every))
            .or_else(|| child_text(xml, "timeDuration").map(Schedule::After))
            .or_else(|| child_text(xml, "timeDate").map(Schedule::At));
        let firings = match &schedule {
            Some(Schedule::Every(cycle)) => {
                let repeats = cycle.strip_prefix('R').and_then(|rest| rest.split('/').next());
                let repeats = repeats.and_then(literal).filter(|&count| count > 0);
                if self.graph.nodes[id].interrupts {
                    Some(1)
                } else {
                    repeats.and_then(|count| self.counted(id, count))
                }
            }
            Some(_) => Some(1),
            None => None,
        };
        self.graph.diagram.timers.push(Timer { event: self.graph.nodes[id].element, schedule });
        firings
    }
}
