//! XML as a read-only tree that borrows from the text and knows where everything is.
//!
//! It never opens another file. A DOCTYPE is passed over, and only XML's own entities exist.

mod content;
pub(crate) mod faults;
mod parse;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use flowproof_model::{Diagnostic, Position};
use hashbrown::HashMap;

use crate::Locator;

pub(crate) use parse::root_name;

/// How deeply elements may nest. Readers may therefore recurse over the tree.
pub const MAX_DEPTH: usize = 1000;

/// A parsed XML text.
pub struct Document<'a> {
    text: &'a str,
    locator: Locator<'a>,
    /// In document order, so the descendants of an element follow it directly.
    elements: Vec<ElementData<'a>>,
    attributes: Vec<AttributeData<'a>>,
    /// The first is the empty one, for names in no namespace.
    namespaces: Vec<Cow<'a, str>>,
    /// The namespace that an element, by its index, declares for a prefix.
    declarations: HashMap<(u32, &'a str), u32>,
}

struct ElementData<'a> {
    name: &'a str,
    namespace: u32,
    parent: u32,
    /// The index after its last descendant.
    after: u32,
    attributes: Range<u32>,
    /// Its bytes with the tags, and without.
    outer: Range<u32>,
    inner: Range<u32>,
}

struct AttributeData<'a> {
    name: &'a str,
    namespace: u32,
    value: Cow<'a, str>,
}

impl<'a> Document<'a> {
    /// Parses `text`, which must be one well-formed element.
    pub fn parse(text: &'a str) -> Result<Self, Diagnostic> {
        parse::document(text, None)
    }

    /// The same, but the root's children that are called `name` get no children of their own. That saves
    /// time on bulk that no reader looks at, whose tags must only balance.
    pub(crate) fn parse_hollowing(text: &'a str, name: &'a str) -> Result<Self, Diagnostic> {
        parse::document(text, Some(name))
    }

    /// The outermost element.
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }
}

/// An element of a [`Document`].
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document<'d>,
    index: u32,
}

/// An attribute of a [`Node`]. Namespace declarations are not attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute<'d> {
    /// Its name without the prefix.
    pub name: &'d str,
    /// The URI that its prefix stands for. Empty if it has no prefix.
    pub namespace: &'d str,
    /// Its value, with references resolved.
    pub value: &'d str,
}

impl<'d> Node<'d> {
    #[inline]
    fn data(self) -> &'d ElementData<'d> {
        &self.document.elements[self.index as usize]
    }

    #[inline]
    fn attribute_data(self) -> &'d [AttributeData<'d>] {
        &self.document.attributes[widen(&self.data().attributes)]
    }

    /// Its name without the prefix.
    #[inline]
    pub fn name(self) -> &'d str {
        self.data().name
    }

    /// Its namespace URI. Empty if it has none; a prefix that was never declared stands for itself.
    #[inline]
    pub fn namespace(self) -> &'d str {
        &self.document.namespaces[self.data().namespace as usize]
    }

    /// The URI that `prefix` stands for in a qualified name inside it, by the rule of [`Self::namespace`].
    pub(crate) fn namespace_of<'p>(self, prefix: &'p str) -> &'p str
    where
        'd: 'p,
    {
        let mut upwards = std::iter::successors(Some(self), |node| node.parent());
        let declared =
            upwards.find_map(|node| self.document.declarations.get(&(node.index, prefix)).copied());
        declared.map_or(prefix, |namespace| &self.document.namespaces[namespace as usize])
    }

    /// Its number in document order, from zero.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The value of the attribute that is called `name` and has no prefix.
    #[inline]
    pub fn attribute(self, name: &str) -> Option<&'d str> {
        self.attribute_data().iter().find(|it| it.name == name && it.namespace == 0).map(|it| &*it.value)
    }

    /// The value of the attribute `name`, or an error that says it is missing.
    pub fn required(self, name: &str) -> Result<&'d str, Diagnostic> {
        self.attribute(name).ok_or_else(|| self.error(format!("this <{}> has no `{name}`", self.name())))
    }

    /// All its attributes, with and without a prefix.
    pub fn attributes(self) -> impl Iterator<Item = Attribute<'d>> + Clone {
        self.attribute_data().iter().map(move |it| Attribute {
            name: it.name,
            namespace: &self.document.namespaces[it.namespace as usize],
            value: &it.value,
        })
    }

    /// The element around it.
    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| Self { index: self.data().parent, ..self })
    }

    /// The elements directly inside it.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let after = self.data().after;
        let at = move |index| (index < after).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.data().after))
    }

    /// Its children that are called `name`, in any namespace.
    pub fn children_named(self, name: &str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.name() == name)
    }

    /// Its first child that is called `name`, in any namespace.
    pub fn child(self, name: &str) -> Option<Self> {
        self.children_named(name).next()
    }

    /// All elements inside it, at any depth, in document order.
    pub fn descendants(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        (self.index + 1..self.data().after).map(move |index| Self { index, ..self })
    }

    /// Where its start tag begins.
    pub fn position(self) -> Position {
        self.document.locator.position(self.data().outer.start as usize)
    }

    /// A message about this element.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.position(), message)
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.data(), other.data())
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}> on line {}", self.name(), self.position().line)
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// `text` as it must be written between tags or in an attribute's quotes to be read back unchanged.
///
/// Characters that XML cannot hold become U+FFFD.
pub fn escape(text: &str) -> Cow<'_, str> {
    let replacement = |character| match character {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        '"' => Some("&quot;"),
        '\t' => Some("&#9;"),
        '\n' => Some("&#10;"),
        '\r' => Some("&#13;"),
        '\0'..='\x1F' | '\u{FFFE}' | '\u{FFFF}' => Some("\u{FFFD}"),
        _ => None,
    };
    if !text.contains(|character| replacement(character).is_some()) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 16);
    for character in text.chars() {
        match replacement(character) {
            Some(reference) => escaped.push_str(reference),
            None => escaped.push(character),
        }
    }
    escaped.into()
}
