//! Activities that are not the standard's.

use flowproof_model::{ElementId, ElementKind, ItemId};

use super::{Context, Reader, Result, all_text, calls, expression, unsupported};
use crate::bpel::fault::{Raised, is_oracle};
use crate::bpel::tree::{ActivityId, Kind};
use crate::xml::Node;

impl<'d> Reader<'d> {
    /// What an `extensionActivity` wraps, which has the name and the links. Any other `xml` itself.
    pub(super) fn unwrapped(&self, xml: Node<'d>) -> Node<'d> {
        let is_wrapper = xml.name() == "extensionActivity";
        let is_content = |it: &Node<'_>| !self.is_own(*it) && it.name() != "annotation";
        xml.children().find(is_content).filter(|_| is_wrapper).unwrap_or(xml)
    }

    pub(super) fn extension(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let (name, is_oracle) = (xml.name(), is_oracle(xml.namespace()));
        if let Some(callee) = calls::callee(xml).filter(|_| is_oracle) {
            return self.call(xml, callee, context);
        }
        match name {
            "flowN" if is_oracle => return self.for_each(xml, context),
            "assert" if is_oracle => return self.assertion(xml, context),
            "break" | "continue" | "replay" => {
                return Err(unsupported(xml, &format!("the extension <{name}>, which jumps,")));
            }
            _ => {}
        }
        if xml.descendants().any(|it| !it.namespace().is_empty() && self.is_activity(it)) {
            return Err(unsupported(xml, &format!("the extension <{name}>, which holds activities,")));
        }
        let (id, element) = self.begin_task(xml, ElementKind::Task, context);
        match name {
            "checkpoint" | "dehydrate" if is_oracle => {}
            "validate" if is_oracle => {
                self.validate(element, xml);
                self.may_raise(id, Raised::ByEngine);
            }
            _ => {
                self.foreign_code(element, xml);
                self.may_raise(id, Raised::Any);
            }
        }
        Ok(self.close(id, Kind::Basic))
    }

    /// Lets the task `by` use what the extension `xml` names.
    pub(super) fn foreign_code(&mut self, by: ElementId, xml: Node<'d>) {
        self.assume(xml, "is an extension: a task that may fail, and may use each variable that it names");
        for (item, is_read, is_written) in self.opaque_mentions(xml) {
            if is_read {
                self.read(by, item);
            }
            if is_written {
                self.write(by, item);
            }
        }
    }

    /// Oracle's `assert`, which throws if its expression is false.
    fn assertion(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let condition = expression(xml, "expression").unwrap_or_else(|| all_text(xml));
        self.optional(xml, &condition, |reader| {
            let (id, _) = reader.begin_task(xml, ElementKind::EndEvent, context);
            let kind = reader.throw(id, xml)?;
            Ok(reader.close(id, kind))
        })
    }

    /// The variables that `xml` names, each with whether it may be read and whether it may be written.
    pub(super) fn opaque_mentions(&mut self, xml: Node<'d>) -> Vec<(ItemId, bool, bool)> {
        let mut found = Vec::new();
        let is_content = |it: &Node<'_>| !["source", "target", "documentation"].contains(&it.name());
        for part in std::iter::once(xml).chain(xml.descendants().filter(is_content)) {
            let attributes =
                part.attributes().filter(|it| it.name != "name").map(|it| (it.name, it.value.into()));
            for (key, text) in attributes.chain([(part.name(), part.text())]) {
                let is_one_of = |stems: &[&str]| stems.iter().any(|stem| key.starts_with(stem));
                let is_input = is_one_of(&["input", "request", "from"]);
                let is_output = is_one_of(&["output", "response", "toVariable"]);
                // Scripts call a variable by its bare name.
                let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').chain([text.trim()]);
                let items = self
                    .mentions(&text, part)
                    .into_iter()
                    .chain(words.filter_map(|it| self.data.variable(it)));
                found.extend(items.map(|item| (item, !is_output, !is_input)));
            }
        }
        found
    }
}
