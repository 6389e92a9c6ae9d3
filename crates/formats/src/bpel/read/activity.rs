//! The basic and the structured activities.

use flowproof_model::{ElementId, ElementKind, Flow};

use super::{Context, Reader, Result, expression, filled, is_named_part, is_set, unsupported};
use crate::bpel::fault::{Data, Fault, Raised, is_oracle};
use crate::bpel::tree::{ActivityId, Kind, Loop, LoopStyle};
use crate::xml::Node;

/// Rounds of a `forEach` are counted up to this many. More are any number.
const MAX_COUNT: u32 = 100;

impl<'d> Reader<'d> {
    pub(super) fn activity(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let xml = self.unwrapped(xml);
        let context = context.within(xml)?;
        let id = match expression(xml, "skipCondition") {
            Some(condition) => self.optional(xml, &condition, |reader| reader.bare(xml, context))?,
            None => self.bare(xml, context)?,
        };
        self.link_ends(id, xml, context)?;
        Ok(id)
    }

    /// A decision between doing nothing and the activity that `inner` reads.
    pub(super) fn optional(
        &mut self,
        xml: Node<'d>,
        condition: &str,
        inner: impl FnOnce(&mut Self) -> Result<ActivityId>,
    ) -> Result<ActivityId> {
        let (id, element) = self.begin_decision(xml);
        self.reads(element, condition, xml);
        let branches = vec![inner(self)?, self.nothing(element)];
        Ok(self.close(id, Kind::If(branches)))
    }

    /// The activity `xml` without its links.
    fn bare(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        if !self.is_activity(xml) {
            return self.extension(xml, context);
        }
        match xml.name() {
            "sequence" => self.sequence(xml, is_named_part(xml), context),
            "flow" => self.flow(xml, context),
            "if" | "switch" => self.choice(xml, context),
            "while" => self.conditional_loop(xml, LoopStyle::TestsFirst, context),
            "repeatUntil" => self.conditional_loop(xml, LoopStyle::TestsLast, context),
            "forEach" => self.for_each(xml, context),
            "pick" => self.pick(xml, context),
            "scope" => self.scope(xml, context),
            "extensionActivity" => self.extension(xml, context),
            _ => self.basic(xml, context),
        }
    }

    fn basic(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        self.expect_no_activity(xml)?;
        let kind = match xml.name() {
            "invoke" => return self.invoke(xml, context),
            "receive" if self.has_timeout(xml) => return self.timed_receive(xml, context),
            "receive" if is_set(xml, "createInstance") => ElementKind::StartEvent,
            "throw" | "rethrow" | "exit" | "terminate" => ElementKind::EndEvent,
            "wait" | "compensate" | "compensateScope" => ElementKind::IntermediateEvent,
            _ => ElementKind::Task,
        };
        let (id, element) = self.begin_task(xml, kind, context);
        let kind = match xml.name() {
            "throw" => self.throw(id, xml)?,
            "rethrow" => self.rethrow(xml)?,
            "compensate" | "compensateScope" => self.compensate(xml)?,
            "exit" | "terminate" => Kind::Exit,
            "empty" => Kind::Basic,
            name => {
                match name {
                    "assign" => self.assign(element, xml),
                    "receive" | "reply" => self.exchange(id, xml),
                    "wait" => self.timer(element, xml, &["for", "until"]),
                    "validate" => self.validate(element, xml),
                    _ => {}
                }
                let asserts = xml.children().any(|child| child.name().ends_with("Assert"));
                let is_open = asserts || name == "opaqueActivity";
                self.may_raise(id, if is_open { Raised::Any } else { Raised::ByEngine });
                Kind::Basic
            }
        };
        Ok(self.close(id, kind))
    }

    pub(super) fn throw(&mut self, id: ActivityId, xml: Node<'d>) -> Result<Kind> {
        let name = self.qualified(xml, "faultName");
        if name
            .as_ref()
            .is_some_and(|it| it.local == "replay" && it.namespace.as_deref().is_some_and(is_oracle))
        {
            return Err(unsupported(xml, "replaying a scope with the fault bpelx:replay"));
        }
        let variable = filled(xml, "faultVariable").or_else(|| filled(xml, "faultContainer"));
        let data = variable.map_or(Data::None, |variable| {
            let item = self.read_variable(self.tree.activities[id].element, variable, xml);
            Data::Of(self.data.type_of(item))
        });
        let fault = Fault { name, data };
        self.may_raise(id, Raised::Known(fault.clone()));
        Ok(Kind::Throw(fault))
    }

    fn begin_decision(&mut self, xml: Node<'d>) -> (ActivityId, ElementId) {
        let element = self.element(xml, ElementKind::ExclusiveGateway);
        let id = self.begin(element);
        self.may_raise(id, Raised::ByEngine);
        (id, element)
    }

    fn choice(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let (id, element) = self.begin_decision(xml);
        let is_branch = |it: &Node<'_>| ["then", "case", "elseif", "else", "otherwise"].contains(&it.name());
        let mut holders: Vec<_> = xml.children().filter(|it| is_branch(it) && self.is_own(*it)).collect();
        let has_own = xml.name() == "if" && xml.child("then").is_none();
        if has_own || !self.activity_nodes(xml)?.is_empty() {
            holders.insert(0, xml);
        }
        let mut branches = Vec::new();
        for &holder in &holders {
            let asker = if holder.name() == "then" { xml } else { holder };
            let condition = expression(asker, "condition");
            self.reads(element, condition.as_deref().unwrap_or_default(), asker);
            let branch = match holder == xml {
                true => self.unnamed_element(xml, "then", ElementKind::SequenceFlow),
                false => self.element(holder, ElementKind::SequenceFlow),
            };
            if condition.is_some() {
                let flow = Flow {
                    element: branch,
                    source: element,
                    target: branch,
                    condition: condition.map(Into::into),
                };
                self.tree.diagram.guarded_branches.push(flow);
            }
            let body = self.body(holder, element, context)?;
            self.tree.activities[body].branch = Some(branch);
            branches.push(body);
        }
        if !holders.iter().any(|it| matches!(it.name(), "else" | "otherwise")) {
            branches.push(self.nothing(element));
        }
        Ok(self.close(id, Kind::If(branches)))
    }

    fn conditional_loop(&mut self, xml: Node<'d>, style: LoopStyle, context: Context) -> Result<ActivityId> {
        let (id, element) = self.begin_decision(xml);
        self.reads(element, &expression(xml, "condition").unwrap_or_default(), xml);
        let body = self.body(xml, element, context)?;
        Ok(self.close(id, Kind::Loop(Loop { body, style, count: None, ends_early: false })))
    }

    /// A `forEach`, or Oracle's `flowN`.
    pub(super) fn for_each(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let (id, element) = self.begin_decision(xml);
        let holder = xml.child("iterator").unwrap_or(xml);
        let is_flow = xml.name() == "flowN";
        let bounds = match is_flow {
            true => [Some("1".into()), expression(xml, "N")],
            false => ["startCounterValue", "finalCounterValue"].map(|name| expression(holder, name)),
        };
        let early = expression(xml, "completionCondition");
        for text in bounds.iter().chain([&early]).flatten() {
            self.reads(element, text, xml);
        }
        let [first, last] = bounds.map(|text| text?.trim().trim_matches(['\'', '"']).parse::<u32>().ok());
        let count = first.zip(last).map(|(first, last)| last.saturating_add(1).saturating_sub(first));
        let outer = self.data.enter();
        if let Some(counter) = filled(xml, "counterName").or_else(|| filled(xml, "indexVariable")) {
            if !is_flow {
                self.declare_variable(xml, counter);
            }
            self.write_variable(element, counter, xml);
        }
        let body = self.body(xml, element, context)?;
        self.data.leave(outer);
        let style =
            if is_flow || is_set(xml, "parallel") { LoopStyle::Parallel } else { LoopStyle::TestsFirst };
        let ends_early = xml.child("completionCondition").is_some_and(|it| it.child("branches").is_some())
            || early.is_some_and(|text| !text.trim().is_empty());
        self.tree.diagram.uncounted.extend(count.filter(|&count| count > MAX_COUNT).map(|_| element));
        let count = count.filter(|&count| count <= MAX_COUNT);
        Ok(self.close(id, Kind::Loop(Loop { body, style, count, ends_early })))
    }
}
