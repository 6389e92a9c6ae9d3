//! Activities and events that exchange messages or wait for a time.

use flowproof_model::{ElementId, ElementKind, Flow, Schedule, TaskId, Timer};

use super::{Context, Reader, Result, expression, filled, is_set};
use crate::bpel::fault::{Data, Fault, Name, Raised};
use crate::bpel::tree::{ActivityId, EventHandler, Kind, Trigger};
use crate::xml::Node;

impl<'d> Reader<'d> {
    /// An `invoke`, in a scope if it has handlers of its own.
    pub(super) fn invoke(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let call = |reader: &mut Self, context| -> Result<ActivityId> {
            let (id, _) = reader.begin_task(xml, ElementKind::Task, context);
            reader.exchange(id, xml);
            reader.may_raise(id, Raised::Any);
            Ok(reader.close(id, Kind::Basic))
        };
        let handlers = ["catch", "catchAll", "compensationHandler", "faultHandlers"];
        if xml.children().any(|child| handlers.contains(&child.name())) {
            let (id, _) = self.begin_container(xml, false);
            return self.scope_around(xml, id, context, call);
        }
        let id = call(self, context)?;
        self.scopes.note(xml, id);
        Ok(id)
    }

    /// Adds the partner and the data of the task `id`.
    pub(super) fn exchange(&mut self, id: ActivityId, xml: Node<'d>) {
        let activity = &mut self.tree.activities[id];
        activity.starts = xml.name() == "receive" && is_set(xml, "createInstance");
        if let Some(task) = activity.task {
            self.message(task, xml);
        }
    }

    fn message(&mut self, task: TaskId, xml: Node<'d>) {
        let element = self.tree.tasks[task].element;
        let sends = matches!(xml.name(), "invoke" | "reply");
        let (mut sent, mut received) = (Vec::new(), Vec::new());
        for attribute in xml.attributes() {
            let list = match attribute.name {
                "inputVariable" | "inputContainer" | "inputHeaderVariable" => &mut sent,
                "outputVariable" | "outputContainer" | "outputHeaderVariable" => &mut received,
                "variable" | "container" | "headerVariable" if sends => &mut sent,
                "variable" | "container" | "headerVariable" => &mut received,
                _ => continue,
            };
            list.extend(attribute.value.split_whitespace().filter(|name| *name != "##opaque"));
        }
        let parts =
            |list, name, key| self.listed(xml, list, name).into_iter().filter_map(move |it| filled(it, key));
        sent.extend(parts("toParts", "toPart", "fromVariable"));
        received.extend(parts("fromParts", "fromPart", "toVariable"));
        // Oracle's message properties.
        let inner = |name| xml.children_named(name).flat_map(Node::children);
        for property in xml.children_named("inputProperty").chain(inner("toProperties")) {
            sent.extend(filled(property, "variable"));
            self.reads(
                element,
                &expression(property, "expression").unwrap_or_else(|| property.text()),
                property,
            );
        }
        received.extend(inner("fromProperties").filter_map(|it| filled(it, "variable")));

        // IBM's parameters.
        sent.extend(inner("input").filter_map(|it| filled(it, "variable")));
        received.extend(inner("output").filter_map(|it| filled(it, "variable")));
        if let Some(script) = xml.child("script") {
            self.foreign_code(element, script);
        }

        sent.iter().for_each(|name| _ = self.read_variable(element, name, xml));
        received.iter().for_each(|name| self.write_variable(element, name, xml));
        let Some(name) = filled(xml, "partnerLink").or_else(|| filled(xml, "partner")) else { return };
        let party = self.partner(name, xml);
        self.tree.tasks[task].party = Some(party);
        self.tree.diagram.members.push((element, party));
        let partner = self.tree.parties[party].element;
        let directions = [(sends, element, partner), (!sends || !received.is_empty(), partner, element)];
        for (_, source, target) in directions.into_iter().filter(|&(is_used, ..)| is_used) {
            let element = self.message_element(xml);
            self.tree.diagram.message_flows.push(Flow { element, source, target, condition: None });
        }
    }

    /// Makes `event` a timer with the first of the expressions `keys` that `xml` has.
    pub(super) fn timer(&mut self, event: ElementId, xml: Node<'d>, keys: &[&str]) {
        let found = keys.iter().find_map(|&key| Some((key, expression(xml, key)?)));
        let schedule = found.filter(|(_, text)| !text.trim().is_empty()).map(|(key, text)| {
            self.reads(event, &text, xml);
            let text = text.trim();
            let unquoted =
                |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
            let text = unquoted('\'').or_else(|| unquoted('"')).unwrap_or(text).trim().to_owned();
            match key {
                "for" => Schedule::After(text),
                "until" => Schedule::At(text),
                _ => Schedule::Every(format!("R/{text}")),
            }
        });
        self.tree.diagram.timers.push(Timer { event, schedule });
    }

    fn trigger(&mut self, xml: Node<'d>, kind: ElementKind, context: Context) -> Trigger {
        let (task, element) = self.task(xml, kind, context);
        let is_alarm = xml.name() == "onAlarm";
        if !is_alarm {
            self.message(task, xml);
        }
        Trigger { element, task, is_alarm }
    }

    /// The messages and alarms in a `pick` or in `eventHandlers`.
    fn event_nodes(&self, xml: Node<'d>) -> Result<Vec<Node<'d>>> {
        self.expect_no_activity(xml)?;
        Ok(xml.children().filter(|it| it.name().starts_with("on") && self.is_own(*it)).collect())
    }

    pub(super) fn pick(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let element = self.element(xml, ElementKind::EventGateway);
        let id = self.begin(element);
        let starts = is_set(xml, "createInstance");
        self.tree.activities[id].starts = starts;
        if !starts {
            self.may_raise(id, Raised::ByEngine);
        }
        let kind = if starts { ElementKind::StartEvent } else { ElementKind::IntermediateEvent };
        let mut branches = Vec::new();
        for event in self.event_nodes(xml)? {
            let trigger = self.trigger(event, kind, context);
            if event.name() == "onAlarm" {
                self.timer(trigger.element, event, &["for", "until"]);
            }
            branches.push((trigger, self.body(event, trigger.element, context)?));
        }
        if branches.is_empty() {
            return Err(xml
                .error("this <pick> waits for nothing: it has no <onMessage> or <onAlarm>")
                .into());
        }
        Ok(self.close(id, Kind::Pick(branches)))
    }

    pub(super) fn has_timeout(&self, xml: Node<'d>) -> bool {
        ["for", "until"].iter().any(|key| expression(xml, key).is_some())
    }

    /// Oracle's `receive` with a timeout: a race with an alarm that throws `bpelx:timeout`.
    pub(super) fn timed_receive(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let element = self.element(xml, ElementKind::EventGateway);
        let id = self.begin(element);
        let message = self.trigger(xml, ElementKind::IntermediateEvent, context);
        let limit = xml.child("for").or_else(|| xml.child("until")).unwrap_or(xml);
        let alarm = self.timeout_trigger(limit, context);
        self.timer(alarm.element, xml, &["for", "until"]);
        let namespace = Some(xml.namespace_of("bpelx").to_owned());
        let fault = Fault { name: Some(Name { namespace, local: "timeout".into() }), data: Data::Unknown };
        let branches =
            vec![(message, self.nothing(element)), (alarm, self.implied(alarm.element, Kind::Throw(fault)))];
        Ok(self.close(id, Kind::Pick(branches)))
    }

    fn timeout_trigger(&mut self, xml: Node<'d>, context: Context) -> Trigger {
        let element = self.unnamed_element(xml, "timeout", ElementKind::IntermediateEvent);
        Trigger { element, task: self.task_for(element, context), is_alarm: true }
    }

    pub(super) fn event_handlers(&mut self, scope: Node<'d>, context: Context) -> Result<Vec<EventHandler>> {
        let mut handlers = Vec::new();
        for list in scope.children_named("eventHandlers") {
            for xml in self.event_nodes(list)? {
                let outer = self.data.enter();
                // In version 2.0 the handler declares its variables.
                if xml.name() == "onEvent" {
                    let parts = self.listed(xml, "fromParts", "fromPart");
                    let names = parts.iter().filter_map(|&it| filled(it, "toVariable"));
                    names
                        .chain(filled(xml, "variable"))
                        .for_each(|name| _ = self.declare_variable(xml, name));
                }
                let trigger = self.trigger(xml, ElementKind::BoundaryEvent, context);
                let (first, again) = match xml.name() {
                    "onAlarm" => self.alarm(trigger, xml),
                    _ => (None, Some(trigger)),
                };
                handlers.push(EventHandler { first, again, body: self.body(xml, trigger.element, context)? });
                self.data.leave(outer);
            }
        }
        Ok(handlers)
    }

    /// The first and the later occurrences of an alarm.
    fn alarm(&mut self, trigger: Trigger, xml: Node<'d>) -> (Option<Trigger>, Option<Trigger>) {
        let repeats = expression(xml, "repeatEvery").is_some();
        let first = (self.has_timeout(xml) || !repeats).then_some(trigger);
        let again = repeats.then(|| match first {
            Some(_) => Trigger { element: self.alias(trigger.element, "again"), ..trigger },
            None => trigger,
        });
        for (trigger, keys) in [(first, &["for", "until"][..]), (again, &["repeatEvery"])] {
            if let Some(trigger) = trigger {
                self.timer(trigger.element, xml, keys);
            }
        }
        (first, again)
    }
}
