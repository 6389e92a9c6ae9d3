//! What an `assign` copies from where to where.

use std::collections::{BTreeMap, BTreeSet};

use flowproof_model::{ElementId, ItemId, Transfer};

use super::{Reader, all_text, expression, filled};
use crate::bpel::fault::is_oracle;
use crate::xml::Node;

/// One operation of an `assign`.
struct Operation {
    sources: Vec<ItemId>,
    target: ItemId,
}

impl<'d> Reader<'d> {
    pub(super) fn assign(&mut self, by: ElementId, xml: Node<'d>) {
        let mut operations = Vec::new();
        for child in xml.children() {
            let is_wrapper = child.name() == "extensionAssignOperation";
            for part in child.children().filter(|_| is_wrapper).chain((!is_wrapper).then_some(child)) {
                let is_known = part.name() == "copy" || is_oracle(part.namespace());
                if is_known {
                    operations.extend(self.operation(part));
                } else if is_wrapper && !self.is_own(part) {
                    self.assume(part, "is an extension, and may use each variable that it names");
                    let items =
                        self.opaque_mentions(part).into_iter().map(|(item, ..)| item).collect::<Vec<_>>();
                    operations
                        .extend(items.iter().map(|&target| Operation { sources: items.clone(), target }));
                }
            }
        }
        // The whole is one step, so each target gets its sources in terms of the values before that step.
        let mut values: BTreeMap<ItemId, BTreeSet<ItemId>> = BTreeMap::new();
        for Operation { sources, target } in operations {
            let origins = |item| values.get(&item).cloned().unwrap_or_else(|| [item].into());
            values.insert(target, sources.into_iter().flat_map(origins).collect());
        }
        self.tree.diagram.itemised.push(by);
        for (to, sources) in values {
            self.write(by, to);
            for from in sources {
                self.read(by, from);
                self.tree.diagram.transfers.push(Transfer { by, from, to });
            }
        }
    }

    /// A `copy`, or one of Oracle's operations such as `append`.
    fn operation(&mut self, xml: Node<'d>) -> Option<Operation> {
        let to = xml.child("to").or_else(|| xml.child("target"))?;
        let mut sources = xml.child("from").map(|from| self.sources(from)).unwrap_or_default();
        let selectors = self.sources(to);
        let (&target, selectors) = selectors.split_first()?;
        sources.extend(selectors);
        let text = all_text(to);
        let is_bare = match variable_of(to) {
            Some(_) => text.trim().is_empty(),
            None => {
                text.trim().strip_prefix('$').is_some_and(|name| self.data.variable(name) == Some(target))
            }
        };
        let has_part = ["part", "query", "property", "header"].iter().any(|key| to.attribute(key).is_some());
        // What is written in part, or only if there is data, keeps the rest of its value.
        if !is_bare
            || has_part
            || xml.name() != "copy"
            || xml.attribute("ignoreMissingFromData") == Some("yes")
        {
            sources.push(target);
        }
        Some(Operation { sources, target })
    }

    /// The variables in a `from` or a `to`, the main one first.
    pub(super) fn sources(&mut self, xml: Node<'d>) -> Vec<ItemId> {
        let mut items: Vec<_> = variable_of(xml).map(|name| self.variable(name, xml)).into_iter().collect();
        for key in ["expression", "query"] {
            items.extend(self.mentions(&expression(xml, key).unwrap_or_default(), xml));
        }
        items.extend(self.mentions(&xml.text(), xml));
        items
    }

    pub(super) fn validate(&mut self, by: ElementId, xml: Node<'d>) {
        for name in filled(xml, "variables").unwrap_or_default().split_whitespace() {
            self.read_variable(by, name, xml);
        }
    }
}

fn variable_of<'d>(xml: Node<'d>) -> Option<&'d str> {
    filled(xml, "variable").or_else(|| filled(xml, "container"))
}
