//! Variables and partner links: what a name stands for, and who uses it.

use flowproof_index::IdVec;
use flowproof_model::{Access, AccessMode, DataItem, ElementId, ElementKind, ItemId, Party, PartyId};
use hashbrown::HashMap;

use super::{Reader, filled};
use crate::bpel::fault::Type;
use crate::bpel::tree::{ActivityId, Kind};
use crate::xml::Node;

#[derive(Default)]
pub(super) struct Declarations<'d> {
    /// Each name with what it stands for, innermost last.
    variables: HashMap<&'d str, Vec<ItemId>>,
    /// The names that are in force, in the order of their declaration.
    declared: Vec<(&'d str, ElementId)>,
    /// How many of those belong to the process.
    globals: usize,
    undeclared: HashMap<String, ItemId>,
    types: IdVec<ItemId, Type>,
    /// A partner link is the same party in every scope that declares its name.
    partners: HashMap<&'d str, PartyId>,
    /// Every use of a variable or a partner link so far.
    pub uses: Vec<ElementId>,
}

/// The declarations that were in force at some point.
#[derive(Clone, Copy)]
pub(super) struct Mark(usize);

impl<'d> Declarations<'d> {
    pub fn enter(&self) -> Mark {
        Mark(self.declared.len())
    }

    pub fn leave(&mut self, Mark(length): Mark) {
        for (name, _) in self.declared.drain(length..) {
            self.variables.get_mut(name).and_then(Vec::pop);
        }
    }

    /// Takes all but the variables of the process out of force, until [`Self::restore`].
    pub fn hide_locals(&mut self) -> Vec<(&'d str, ElementId, ItemId)> {
        let locals = self.declared.drain(self.globals..).rev();
        locals
            .filter_map(|(name, element)| Some((name, element, self.variables.get_mut(name)?.pop()?)))
            .collect()
    }

    pub fn restore(&mut self, hidden: Vec<(&'d str, ElementId, ItemId)>) {
        for (name, element, item) in hidden.into_iter().rev() {
            self.variables.entry(name).or_default().push(item);
            self.declared.push((name, element));
        }
    }

    /// Lets the local variable `name` stand for `item`.
    pub fn rebind(&mut self, name: &str, item: ItemId) {
        if self.declared[self.globals..].iter().any(|&(local, _)| local == name) {
            self.variables.get_mut(name).and_then(|all| all.last_mut()).into_iter().for_each(|it| *it = item);
        }
    }

    pub fn variable(&self, name: &str) -> Option<ItemId> {
        self.variables.get(name).and_then(|all| all.last()).or_else(|| self.undeclared.get(name)).copied()
    }

    pub fn type_of(&self, item: ItemId) -> Type {
        self.types[item].clone()
    }

    /// What was used after the first `uses` uses and not declared after `outer`, sorted.
    pub fn shared_since(&self, uses: usize, Mark(outer): Mark) -> Vec<ElementId> {
        let mut shared = self.uses[uses..].to_vec();
        shared.sort_unstable();
        shared.dedup();
        shared.retain(|it| self.declared[outer..].binary_search_by_key(it, |&(_, element)| element).is_err());
        shared
    }
}

impl<'d> Reader<'d> {
    /// Reads the declarations of `scope`, and gives the steps that initialise variables from others.
    pub(super) fn declarations(&mut self, scope: Node<'d>) -> Vec<ActivityId> {
        for xml in
            [self.listed(scope, "partnerLinks", "partnerLink"), self.listed(scope, "partners", "partner")]
                .concat()
        {
            // In version 1.1 a partner only groups partner links.
            if let Some(name) = filled(xml, "name").filter(|_| xml.child("partnerLink").is_none()) {
                self.party(name, xml);
            }
        }
        let mut steps = Vec::new();
        for xml in
            [self.listed(scope, "variables", "variable"), self.listed(scope, "containers", "container")]
                .concat()
        {
            let Some(name) = filled(xml, "name") else { continue };
            let sources = xml.child("from").map(|from| self.sources(from)).unwrap_or_default();
            let item = self.declare_variable(xml, name);
            if !sources.is_empty() {
                let element = self.unnamed_element(xml, "initialise", ElementKind::SilentStep);
                sources.into_iter().for_each(|source| self.read(element, source));
                self.write(element, item);
                steps.push(self.implied(element, Kind::Basic));
            }
        }
        if scope.name() == "process" {
            self.data.globals = self.data.declared.len();
        }
        steps
    }

    pub(super) fn declare_variable(&mut self, xml: Node<'d>, name: &'d str) -> ItemId {
        let named = |keys: [&str; 2]| keys.iter().find_map(|key| self.qualified(xml, key));
        let message = named(["messageType", "faultMessageType"]).map(Type::Message);
        let kind = message.or_else(|| named(["element", "faultElement"]).map(Type::Element));
        // Apache ODE keeps such a variable in a database.
        let persistent =
            xml.attributes().any(|it| it.name == "id" && it.namespace.ends_with("/externalVariables"));
        let noun = if persistent { ElementKind::DataStore } else { ElementKind::DataObject };
        let element = self.named_element(xml, name, noun);
        let item = self.item(DataItem { element, persistent }, kind.unwrap_or(Type::Other));
        self.data.variables.entry(name).or_default().push(item);
        self.data.declared.push((name, element));
        item
    }

    fn item(&mut self, item: DataItem, kind: Type) -> ItemId {
        self.data.types.push(kind);
        self.tree.diagram.items.push(item)
    }

    /// The variable that `name` stands for in `xml`. One that is not declared, as in a fragment, is global.
    pub(super) fn variable(&mut self, name: &str, xml: Node<'d>) -> ItemId {
        self.data.variable(name).unwrap_or_else(|| {
            let element = self.named_element(xml, name, ElementKind::DataObject);
            let item = self.item(DataItem { element, persistent: false }, Type::Other);
            self.data.undeclared.insert(name.to_owned(), item);
            item
        })
    }

    fn party(&mut self, name: &'d str, xml: Node<'d>) -> PartyId {
        self.data.partners.get(name).copied().unwrap_or_else(|| {
            let element = self.named_element(xml, name, ElementKind::Party);
            let party = self.tree.parties.push(Party { element, parent: None });
            self.data.partners.insert(name, party);
            party
        })
    }

    /// Notes a use of the partner link `name`.
    pub(super) fn partner(&mut self, name: &'d str, xml: Node<'d>) -> PartyId {
        let party = self.party(name, xml);
        self.data.uses.push(self.tree.parties[party].element);
        party
    }

    /// The variables in the expression `text`, in order: `$name`, and `'name'` as an argument of a function.
    pub(super) fn mentions(&mut self, text: &str, xml: Node<'d>) -> Vec<ItemId> {
        let mut items = Vec::new();
        let mut at = 0;
        while let Some(found) = text[at..].find(['$', '\'', '"']) {
            let (before, sign) = (text[..at + found].trim_end(), text.as_bytes()[at + found] as char);
            at += found + 1;
            let rest = &text[at..];
            if sign == '$' {
                let name =
                    rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next().unwrap_or("");
                // People write `$a-1` for a subtraction, and XQuery has variables of its own.
                let known = self.data.variable(name).or_else(|| self.data.variable(name.split('-').next()?));
                let is_global = !name.is_empty() && self.data.declared.is_empty();
                items.extend(known.or_else(|| is_global.then(|| self.variable(name, xml))));
            } else if let Some((literal, _)) = rest.split_once(sign) {
                let function = before.strip_suffix('(').map(str::trim_end);
                let getters = ["VariableData", "VariableProperty", "ContainerData", "ContainerProperty"];
                if function.is_some_and(|it| getters.iter().any(|getter| it.ends_with(getter))) {
                    items.push(self.variable(literal, xml));
                } else if function.is_some_and(is_extension_function) {
                    items.extend(self.data.variable(literal));
                }
                // A stray quote in a comment or in Java must not hide what follows, so the text is read on.
                at += if literal.contains(['$', '(']) { 0 } else { literal.len() + 1 };
            }
        }
        items
    }

    /// Notes that `by` reads the variables in the expression `text`.
    pub(super) fn reads(&mut self, by: ElementId, text: &str, xml: Node<'d>) {
        // Java, as IBM's engine allows it in expressions, calls a variable by its bare name.
        if text.contains("return") && text.contains(';') {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            let items: Vec<_> = words.filter_map(|word| self.data.variable(word)).collect();
            items.into_iter().for_each(|item| self.read(by, item));
        }
        self.mentions(text, xml).into_iter().for_each(|item| self.read(by, item));
    }

    pub(super) fn read_variable(&mut self, by: ElementId, name: &str, xml: Node<'d>) -> ItemId {
        let item = self.variable(name, xml);
        self.read(by, item);
        item
    }

    pub(super) fn write_variable(&mut self, by: ElementId, name: &str, xml: Node<'d>) {
        let item = self.variable(name, xml);
        self.write(by, item);
    }

    pub(super) fn read(&mut self, by: ElementId, item: ItemId) {
        self.access(Access { by, item, mode: AccessMode::Read });
    }

    pub(super) fn write(&mut self, by: ElementId, item: ItemId) {
        self.access(Access { by, item, mode: AccessMode::Write });
    }

    fn access(&mut self, access: Access) {
        self.data.uses.push(self.tree.diagram.items[access.item].element);
        self.tree.diagram.accesses.push(access);
    }

    pub(super) fn finish_data(&mut self) {
        self.tree.diagram.accesses.sort_unstable();
        self.tree.diagram.accesses.dedup();
    }
}

/// Whether `text` ends in a name with a prefix. Such functions take variables by their names.
fn is_extension_function(text: &str) -> bool {
    text.trim_end_matches(|c: char| c.is_alphanumeric() || c == '-' || c == '_').ends_with(':')
}
