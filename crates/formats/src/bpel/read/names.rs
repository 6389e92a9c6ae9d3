//! Ids and labels. WS-BPEL has no ids, and its names are optional and need not differ.

use flowproof_index::Id;
use flowproof_model::{Element, ElementId, ElementKind};
use hashbrown::{HashMap, HashSet};

use super::dialect::ACTIVITIES;
use super::{Reader, filled};
use crate::xml::Node;

pub(super) enum Naming<'d> {
    /// It has a name in the file.
    Given,
    /// The tag of an element without a name.
    Tag(&'d str),
    /// An earlier element, read again for another call.
    Copy(ElementId),
    /// Another face of an earlier element, and the word that tells them apart.
    Like(ElementId, &'static str),
}

/// Where names clash, the one with the lowest rank keeps its name as its id.
fn rank(kind: ElementKind) -> usize {
    match kind {
        ElementKind::Party => 0,
        ElementKind::Task
        | ElementKind::IntermediateEvent
        | ElementKind::BoundaryEvent
        | ElementKind::EndEvent => 1,
        _ => 2,
    }
}

/// What findings call an element with this tag.
fn noun(tag: &str, kind: ElementKind) -> &'static str {
    match (kind, tag) {
        (ElementKind::Party, _) => "partner link",
        (ElementKind::DataObject | ElementKind::DataStore, _) => "variable",
        (ElementKind::MessageFlow, _) => "message",
        (ElementKind::SequenceFlow, "link") => "link",
        (ElementKind::SequenceFlow, _) => "branch",
        (_, "catch" | "catchAll") => "fault handler",
        (_, "compensationHandler") => "compensation handler",
        (_, "terminationHandler") => "termination handler",
        (_, "onMessage" | "onEvent") => "message event",
        (_, "onAlarm") => "alarm",
        (ElementKind::ExclusiveGateway, "while" | "repeatUntil" | "forEach" | "flowN") => "loop",
        (ElementKind::ExclusiveGateway, _) => "decision",
        _ => ACTIVITIES.into_iter().find(|it| *it == tag).unwrap_or(kind.noun()),
    }
}

impl<'d> Reader<'d> {
    pub(super) fn element(&mut self, xml: Node<'d>, kind: ElementKind) -> ElementId {
        if let Some(name) = filled(xml, "name") {
            return self.named_element(xml, name, kind);
        }
        let subject = ["operation", "faultName", "target"].into_iter().find_map(|it| filled(xml, it));
        let name = subject.map(|subject| format!("{} {subject}", xml.name()));
        self.push_element(xml, kind, name, Naming::Tag(xml.name()))
    }

    pub(super) fn named_element(&mut self, xml: Node<'d>, name: &str, kind: ElementKind) -> ElementId {
        self.push_element(xml, kind, Some(name.to_owned()), Naming::Given)
    }

    pub(super) fn unnamed_element(&mut self, xml: Node<'d>, tag: &'d str, kind: ElementKind) -> ElementId {
        self.push_element(xml, kind, None, Naming::Tag(tag))
    }

    /// The message that `xml` sends or receives.
    pub(super) fn message_element(&mut self, xml: Node<'d>) -> ElementId {
        let name = filled(xml, "operation").map(str::to_owned);
        self.push_element(xml, ElementKind::MessageFlow, name, Naming::Tag("message"))
    }

    /// An element that the user knows as `original`, for a step that uses other data than that does.
    pub(super) fn alias(&mut self, original: ElementId, remark: &'static str) -> ElementId {
        self.names.push(Naming::Like(original, remark));
        self.tree.diagram.nouns.push(self.tree.diagram.nouns[original.index()]);
        self.tree.elements.push(self.tree.elements[original].clone())
    }

    fn push_element(
        &mut self,
        xml: Node<'d>,
        kind: ElementKind,
        name: Option<String>,
        naming: Naming<'d>,
    ) -> ElementId {
        let next = ElementId::from_index(self.names.len());
        let first = if self.calling.is_empty() {
            next
        } else {
            *self.inlined.entry((xml.index(), kind as u8, name.clone())).or_insert(next)
        };
        self.names.push(if first == next { naming } else { Naming::Copy(first) });
        self.tree.diagram.nouns.push(noun(xml.name(), kind));
        self.tree.elements.push(Element {
            id: String::new(),
            name,
            kind,
            position: xml.position(),
            file: None,
        })
    }

    /// The id is the name if that tells the element from all others. If not it is `name@line` or `tag@line`.
    pub(super) fn assign_ids(&mut self) {
        let elements = &self.tree.elements;
        // Variables have names of their own.
        fn key(element: &Element) -> (bool, &str) {
            (matches!(element.kind, ElementKind::DataObject | ElementKind::DataStore), element.label())
        }
        let mut claims: HashMap<_, [u32; 3]> = HashMap::new();
        for (_, element) in
            self.names.iter().zip(elements.iter()).filter(|(it, _)| matches!(it, Naming::Given))
        {
            claims.entry(key(element)).or_default()[rank(element.kind)] += 1;
        }
        let mut taken: HashSet<String> = claims.keys().map(|(_, name)| name.to_string()).collect();
        let mut ids: Vec<String> = Vec::new();
        for (naming, element) in self.names.iter().zip(elements.iter()) {
            let is_alone = || claims[&key(element)][..=rank(element.kind)].iter().sum::<u32>() == 1;
            let mut numbered = |stem: &str| {
                let short = format!("{stem}@{}", element.position.line);
                if taken.insert(short.clone()) {
                    short
                } else {
                    format!("{short}:{}", element.position.column)
                }
            };
            ids.push(match *naming {
                Naming::Like(original, _) | Naming::Copy(original) => ids[original.index()].clone(),
                Naming::Given if is_alone() => element.label().to_owned(),
                Naming::Given => numbered(element.label()),
                Naming::Tag(tag) => numbered(tag),
            });
        }
        drop(claims);
        for ((element, id), naming) in self.tree.elements.as_mut_slice().iter_mut().zip(ids).zip(&self.names)
        {
            element.name.take_if(|name| *name == id);
            element.id = id;
            if let Naming::Like(_, remark) = naming {
                element.name = Some(format!("{} ({remark})", element.label()));
            }
        }
    }
}
