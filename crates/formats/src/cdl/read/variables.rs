//! Declaring variables, and finding what a name means in a frame.

use flowproof_model::words::quoted;
use flowproof_model::{ElementId, ElementKind};
use hashbrown::HashMap;

use super::perform::FrameId;
use super::{Reader, Result, filled, flag, local, parts, reference};
use crate::cdl::term::{Term, Value};
use crate::cdl::tree::{Part, Reference, RoleId, Slot, Variable, VariableId, Write, WriteId};
use crate::xml::Node;

/// What a variable's name stands for.
#[derive(Clone)]
pub struct Binding<'d> {
    pub definition: Option<Node<'d>>,
    /// The variable at every role that has no alias.
    pub variable: VariableId,
    /// The copies that `bind` makes stand for the performer's.
    pub aliases: Vec<Slot>,
    /// The roles that have it. Empty for all.
    pub roles: Vec<RoleId>,
}

impl<'d> Reader<'d> {
    /// Declares the variables of `frame`. A free one is the performer's of the same name until it is bound.
    pub(super) fn declare(&mut self, frame: FrameId, performer: Option<FrameId>) -> Result<()> {
        let mut resets = Vec::new();
        for definitions in self.frames[frame].definition.children_named("variableDefinitions") {
            for xml in parts(definitions, &[&["variable"]])? {
                let name = local(xml.required("name")?);
                let listed = filled(xml, "roleTypes").or_else(|| filled(xml, "roleType")).unwrap_or_default();
                let listed = listed.split([' ', ',', '\t', '\n']).filter(|role| !role.is_empty());
                let roles = listed.map(|role| self.package.role(xml, role)).collect::<Result<_>>()?;
                self.spend(xml, 1)?;
                let is_free = flag(xml, "free", false)?;
                let shared =
                    performer.filter(|_| is_free).and_then(|outer| self.visible(outer, name)).cloned();
                let (variable, aliases) = match shared {
                    Some(outer) => (outer.variable, outer.aliases),
                    None => {
                        let variable = self.variable(xml, name)?;
                        if performer.is_some() {
                            resets.push(self.keep(variable, Term::Value(Value::Unset)));
                        }
                        (variable, Vec::new())
                    }
                };
                // One name may be declared once for each role.
                let binding = Binding { definition: Some(xml), variable, aliases, roles: Vec::new() };
                self.frames[frame].variables.entry(name).or_insert(binding).roles.extend::<Vec<_>>(roles);
            }
        }
        self.resets.insert(frame, resets);
        Ok(())
    }

    fn variable(&mut self, xml: Node<'d>, name: &str) -> Result<VariableId> {
        let variable = Variable {
            name: name.to_owned(),
            element: Some(self.element(xml, name.to_owned(), ElementKind::DataObject)),
            is_boolean: reference(xml, &["informationType"]).is_some_and(|it| self.package.is_boolean(it)),
            is_silent: flag(xml, "silent", false)? || flag(xml, "silent-action", false)?,
            is_channel: filled(xml, "channelType").is_some(),
        };
        Ok(self.out.variables.push(variable))
    }

    /// A variable for the translation's own bookkeeping.
    pub(super) fn hidden(&mut self, name: String) -> VariableId {
        self.out.variables.push(Variable { name, ..Variable::default() })
    }

    /// A write for bookkeeping.
    pub(super) fn keep(&mut self, variable: VariableId, source: Term<Reference>) -> WriteId {
        self.out.writes.push(Write { target: Slot::global(variable), source, by: None })
    }

    pub(super) fn write(
        &mut self,
        by: (ElementId, ElementId),
        target: Slot,
        source: Term<Reference>,
    ) -> WriteId {
        self.out.writes.push(Write { target, source, by: Some(by) })
    }

    /// What a participant sends and nothing writes is its own input: each sending makes it anew.
    pub(super) fn add_inputs(&mut self) {
        let out = &mut self.out;
        let mut written: HashMap<VariableId, Vec<Slot>> = HashMap::new();
        for write in out.writes.iter().filter(|write| write.by.is_some()) {
            written.entry(write.target.variable).or_default().push(write.target.clone());
        }
        for task in out.tasks.as_mut_slice() {
            let sent = task.effect.writes.iter().find_map(|&write| match &out.writes[write] {
                Write { by: Some((from, to)), source: Term::Variable(slots), .. } if from != to => {
                    slots.first()
                }
                _ => None,
            });
            let is_input = |slot: &&Slot| {
                !written.get(&slot.variable).is_some_and(|all| all.iter().any(|it| it.changes(slot)))
            };
            if let Some(target) = sent.filter(is_input).cloned() {
                task.effect
                    .writes
                    .insert(0, out.writes.push(Write { target, source: Term::UNKNOWN, by: None }));
            }
        }
    }

    /// What `name` is declared as in `frame` or in a choreography that is written around it.
    pub(super) fn visible(&self, frame: FrameId, name: &str) -> Option<&Binding<'d>> {
        let mut frames = std::iter::successors(Some(frame), |&frame| self.frames[frame].enclosing);
        frames.find_map(|frame| self.frames[frame].variables.get(name))
    }

    /// The copies that `xml` may mean by `name`: the one at `role`, if that is given.
    pub(super) fn copies(
        &mut self,
        xml: Node<'_>,
        frame: FrameId,
        (name, part): (&str, Part),
        role: Option<RoleId>,
    ) -> Reference {
        let binding = self.visible(frame, name).cloned().unwrap_or_else(|| Binding {
            definition: None,
            variable: self.undeclared(xml, name),
            aliases: Vec::new(),
            roles: Vec::new(),
        });
        let roles = match role {
            Some(role) => vec![role],
            None if binding.roles.is_empty() => self.out.roles.ids().collect(),
            None => binding.roles,
        };
        self.size += roles.len() - 1;
        let copy = |role| {
            let at = Some(self.out.participant_of(role));
            let alias = binding.aliases.iter().rfind(|alias| alias.at == at);
            Slot { variable: alias.map_or(binding.variable, |alias| alias.variable), at, part: part.clone() }
        };
        roles.into_iter().map(copy).collect()
    }

    fn undeclared(&mut self, xml: Node<'_>, name: &str) -> VariableId {
        if let Some(&variable) = self.implicit.get(name) {
            return variable;
        }
        let line = xml.position().line;
        self.out.assumptions.push(format!(
            "The variable {} on line {line} is not declared, and is taken to be one of the root choreography.",
            quoted(name)
        ));
        let element = Some(self.element(xml, name.to_owned(), ElementKind::DataObject));
        let variable =
            self.out.variables.push(Variable { name: name.to_owned(), element, ..Variable::default() });
        self.implicit.insert(name.to_owned(), variable);
        variable
    }
}
