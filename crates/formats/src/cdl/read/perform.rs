//! Choreographies as scopes: performing them, and their exception blocks.

use std::rc::Rc;

use flowproof_index::{Id, id_type};
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, ElementId, ElementKind};
use hashbrown::HashMap;

use super::expression::{Time, mention};
use super::variables::Binding;
use super::xpath;
use super::{Context, Reader, Result, filled, flag, name_of, parts, unsupported};
use crate::cdl::term::Term;
use crate::cdl::tree::{Activity, Scope, Slot, VariableId};
use crate::names::nearest;
use crate::xml::Node;

pub const SUCCEEDED: &str = "completed-successfully";
const FAILED: &str = "completed-unsuccessfully";
pub const CLOSED: &str = "closed";
/// The statuses of a choreography that has completed.
pub const OVER: &str = "completed-successfully completed-unsuccessfully closed";

/// What a choreography holds beside its activity.
const SURROUNDINGS: &[&str] =
    &["relationship", "variableDefinitions", "choreography", "exceptionBlock", "finalizerBlock"];

id_type!(pub FrameId);

/// The names of one performance of a choreography.
pub struct Frame<'d> {
    pub definition: Node<'d>,
    /// The frame of the choreography that it is written in.
    pub enclosing: Option<FrameId>,
    performer: Option<FrameId>,
    pub variables: HashMap<&'d str, Binding<'d>>,
    /// What `getChoreographyStatus` gives.
    pub status: VariableId,
    /// The frames of its performs, by their XML element. A `finalize` may come first in the text.
    performed: HashMap<usize, FrameId>,
    /// Its performs, by the name of their choreography. Listed when first needed.
    pub performs: Option<Rc<HashMap<&'d str, Vec<Node<'d>>>>>,
}

impl<'d> Reader<'d> {
    pub(super) fn root(&mut self, definition: Node<'d>) -> Result<Activity> {
        let context = Context {
            frame: self.frame(definition, None)?,
            depth: 0,
            catcher: None,
            caught: None,
            is_contingency: false,
            is_repeated: false,
            is_concurrent: false,
        };
        self.scope(ElementId::from_index(0), context)
    }

    fn frame(&mut self, definition: Node<'d>, performer: Option<FrameId>) -> Result<FrameId> {
        let mut callers = std::iter::successors(performer, |&frame| self.frames[frame].performer);
        let enclosing = callers.find(|&frame| Some(self.frames[frame].definition) == definition.parent());
        let status = self.hidden(format!("{}.status", name_of(definition)));
        let (variables, performed) = (HashMap::new(), HashMap::new());
        let frame = Frame { definition, enclosing, performer, variables, status, performed, performs: None };
        let frame = self.frames.push(frame);
        self.declare(frame, performer)?;
        Ok(frame)
    }

    /// The frame of the perform `xml` in `performer`.
    pub(super) fn performed(&mut self, xml: Node<'d>, performer: FrameId) -> Result<FrameId> {
        if let Some(&frame) = self.frames[performer].performed.get(&xml.index()) {
            return Ok(frame);
        }
        let children = parts(xml, &[&["bind", "choreography"]])?;
        let definition = match xml.child("choreography") {
            Some(inline) => inline,
            None => self.package.choreography(xml, xml.required("choreographyName")?)?,
        };
        let mut callers = std::iter::successors(Some(performer), |&frame| self.frames[frame].performer);
        if callers.any(|frame| self.frames[frame].definition == definition) {
            let message = format!("the choreography {} performs itself", quoted(&name_of(definition)));
            return Err(unsupported(xml.error(message).with_help("write the loop as a repeated work unit")));
        }
        let frame = self.frame(definition, Some(performer))?;
        if definition.parent() == Some(xml) {
            self.frames[frame].enclosing = Some(performer);
        }
        for bind in children.into_iter().filter(|it| it.name() == "bind") {
            self.bind(bind, performer, frame)?;
        }
        self.frames[performer].performed.insert(xml.index(), frame);
        Ok(frame)
    }

    fn bind(&mut self, xml: Node<'d>, performer: FrameId, frame: FrameId) -> Result<()> {
        self.spend(xml, 1)?;
        let side = |tag| {
            let side = xml.child(tag).ok_or_else(|| xml.error(format!("this <bind> has no <{tag}>")))?;
            match mention(&xpath::parse(side.required("variable")?)) {
                Some(whole) if whole.1.is_whole() => Ok((side, whole)),
                _ => Err(unsupported(side.error("only a whole variable can be bound"))),
            }
        };
        let ((this, outer), (free, (name, _))) = (side("this")?, side("free")?);
        let roles = match self.package.role_of(this)?.or(self.package.role_of(free)?) {
            Some(role) => vec![role],
            None => self.out.roles.ids().collect(),
        };
        let aliases: Vec<_> = roles
            .into_iter()
            .flat_map(|role| self.copies(this, performer, outer.clone(), Some(role)))
            .collect();
        let variables = &mut self.frames[frame].variables;
        let Some(binding) = variables.get_mut(name) else {
            let message = format!("the performed choreography has no variable called {}", quoted(name));
            return Err(
                Diagnostic { help: nearest(name, variables.keys().copied()), ..free.error(message) }.into()
            );
        };
        binding.aliases.extend(aliases);
        Ok(())
    }

    pub(super) fn perform(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let frame = self.performed(xml, context.frame)?;
        let Frame { definition, status, .. } = self.frames[frame];
        let blocks = flag(xml, "block", true)?;
        let is_concurrent = context.is_concurrent || !blocks || self.spawns;
        let element = self.element(xml, name_of(definition), ElementKind::Subprocess);
        let first_write = self.out.writes.len();
        let scope = self.scope(element, Context { frame, is_concurrent, ..context })?;
        let mut writes = self.out.writes.iter().skip(first_write);
        if is_concurrent
            && flag(definition, "isolation", false).unwrap_or(true)
            && writes.any(|write| write.by.is_some() && write.target.variable < status)
        {
            let message =
                "an isolated choreography that changes shared variables beside others is not supported";
            return Err(unsupported(xml.error(message)));
        }
        if context.is_repeated && definition.child("finalizerBlock").is_some() {
            self.assume(xml, "is repeated, and only its latest performance can be finalized");
        }
        if blocks {
            return Ok(scope);
        }
        if context.is_repeated {
            self.assume(
                xml,
                "is repeated without blocking, and starts anew only when its last performance is over",
            );
        }
        self.spawns = true;
        Ok(Activity::Spawn(element, Box::new(scope)))
    }

    fn scope(&mut self, element: ElementId, outer: Context) -> Result<Activity> {
        let Frame { definition, status, .. } = self.frames[outer.frame];
        let mut units = Vec::new();
        for block in definition.children_named("exceptionBlock") {
            units.extend(parts(block, &[&["workunit"]])?);
        }
        let own = (!units.is_empty()).then(|| self.hidden(format!("{}.exception", name_of(definition))));
        let context = Context { catcher: own.or(outer.catcher), ..outer };
        let mut scope = self.enclosure(definition, SURROUNDINGS, element, context)?;

        if let Some(text) = filled(definition, "complete") {
            let name = format!("{}.complete", name_of(definition));
            let event = self.element(definition, name, ElementKind::BoundaryEvent);
            let actor = self.out.first_role(&scope.body);
            scope.complete =
                Some((self.condition((definition, context), text, actor, Time::Awaited(event))?, event));
        }
        let mut handlers = Vec::new();
        for unit in units {
            let context = self.descend(unit, Context { caught: own, is_contingency: true, ..outer })?;
            handlers.push(*self.unit(unit, context, true)?);
        }
        if let Some(block) = definition.child("exceptionBlock").filter(|_| own.is_some()) {
            let name = format!("{}.exception", name_of(definition));
            scope.handlers = Some((self.element(block, name, ElementKind::ExclusiveGateway), handlers));
        }
        if let Some((own, catcher)) = own.zip(outer.catcher) {
            scope.on_escape.push(self.keep(catcher, Term::Variable(vec![Slot::global(own)])));
        }
        let end = if definition.child("finalizerBlock").is_some() { SUCCEEDED } else { CLOSED };
        scope.on_entry = self.resets[&outer.frame].clone();
        scope.on_entry.push(self.keep(status, Term::text("enabled")));
        scope.on_success.push(self.keep(status, Term::text(end)));
        scope.on_failure.push(self.keep(status, Term::text(FAILED)));
        Ok(Activity::Scope(scope))
    }

    /// The activities in `xml`, which end only when the performs that they spawn have ended.
    pub(super) fn enclosed(
        &mut self,
        xml: Node<'d>,
        element: ElementId,
        context: Context,
    ) -> Result<Activity> {
        self.enclosure(xml, &[], element, context).map(Activity::Scope)
    }

    fn enclosure(
        &mut self,
        xml: Node<'d>,
        others: &[&str],
        element: ElementId,
        context: Context,
    ) -> Result<Box<Scope>> {
        let around = std::mem::take(&mut self.spawns);
        let body = self.body(xml, others, context)?;
        Ok(Box::new(Scope {
            element,
            body,
            complete: None,
            handlers: None,
            spawns: std::mem::replace(&mut self.spawns, around),
            on_entry: Vec::new(),
            on_success: Vec::new(),
            on_failure: Vec::new(),
            on_escape: Vec::new(),
        }))
    }
}
