//! Scopes and their handlers.

use flowproof_model::words::quoted;
use flowproof_model::{ElementId, ItemId};
use hashbrown::HashMap;

use super::{Context, Reader, Result, filled, flag, is_set};
use crate::bpel::fault::Catch;
use crate::bpel::tree::{ActivityId, Kind, Scope};
use crate::names::nearest;
use crate::xml::Node;

/// What the reader has to remember of the scopes around it and inside them.
#[derive(Default)]
pub(super) struct Scopes<'d> {
    /// Those that the innermost scope directly encloses, so far.
    enclosed: Enclosed<'d>,
    /// The handlers that are being read, innermost last.
    handlers: Vec<Handler<'d>>,
    /// The variable of each fault handler that has one, by the handler's activity.
    pub fault_variables: HashMap<ActivityId, ItemId>,
}

#[derive(Default)]
struct Enclosed<'d> {
    named: HashMap<&'d str, ActivityId>,
    /// Whether one of them has anything to do beside its activity.
    any_active: bool,
    any_compensable: bool,
}

struct Handler<'d> {
    /// What it can compensate.
    targets: HashMap<&'d str, ActivityId>,
    is_catch: bool,
    rethrows: bool,
}

impl<'d> Scopes<'d> {
    /// Notes a scope or an `invoke`, which a handler may name.
    pub fn note(&mut self, xml: Node<'d>, id: ActivityId) {
        if let Some(name) = filled(xml, "name") {
            self.enclosed.named.entry(name).or_insert(id);
        }
    }
}

impl<'d> Reader<'d> {
    pub(super) fn process(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        for extension in self.listed(xml, "extensions", "extension") {
            if let Some(namespace) =
                filled(extension, "namespace").filter(|_| is_set(extension, "mustUnderstand"))
            {
                self.tree
                    .assumptions
                    .push(format!("The extension {namespace} leaves the control flow as it is."));
            }
        }
        if let Some(handler) = xml.child("compensationHandler") {
            self.assume(handler, "undoes a case that has ended, which is not analysed");
        }
        self.scope(xml, context)
    }

    pub(super) fn scope(&mut self, xml: Node<'d>, context: Context) -> Result<ActivityId> {
        let (id, element) = self.begin_container(xml, xml.name() == "scope" && filled(xml, "name").is_some());
        self.scope_around(xml, id, context, |reader, context| reader.body(xml, element, context))
    }

    /// Makes `id`, just begun, the scope with the declarations and handlers in `xml`, around the activity that `body` reads.
    pub(super) fn scope_around(
        &mut self,
        xml: Node<'d>,
        id: ActivityId,
        context: Context,
        body: impl FnOnce(&mut Self, Context) -> Result<ActivityId>,
    ) -> Result<ActivityId> {
        let element = self.tree.activities[id].element;
        let exits = flag(xml, "exitOnStandardFault").unwrap_or(context.exits);
        let differs = exits != context.exits;
        let context = Context { exits, ..context };
        let (outer, uses) = (self.data.enter(), self.data.uses.len());
        let siblings = std::mem::take(&mut self.scopes.enclosed);

        let sequence = self.begin(element);
        let mut parts = self.declarations(xml);
        parts.push(body(self, context)?);
        let body = self.close(sequence, Kind::Sequence(parts));
        let mut scope = Scope {
            body,
            catches: Vec::new(),
            events: self.event_handlers(xml, context)?,
            termination: None,
            compensation: None,
            is_isolated: is_set(xml, "isolated") || is_set(xml, "variableAccessSerializable"),
            shares: Vec::new(),
            exits_on_standard_fault: exits,
        };
        let enclosed = std::mem::take(&mut self.scopes.enclosed);
        self.handlers(xml, &mut scope, enclosed.named, Context { in_handler: true, ..context })?;
        if enclosed.any_compensable {
            self.default_handlers(element, &mut scope);
        }
        if scope.is_isolated {
            scope.shares = self.data.shared_since(uses, outer);
        }
        self.data.leave(outer);

        let has_handlers = scope.recoveries().chain(scope.compensation).next().is_some();
        let is_active =
            has_handlers || !scope.events.is_empty() || scope.is_isolated || differs || enclosed.any_active;
        self.scopes.enclosed = siblings;
        self.scopes.enclosed.any_active |= is_active;
        self.scopes.enclosed.any_compensable |= scope.compensation.is_some();
        self.scopes.note(xml, id);
        Ok(self.close(id, if is_active { Kind::Scope(scope.into()) } else { Kind::Sequence(vec![body]) }))
    }

    fn handlers(
        &mut self,
        xml: Node<'d>,
        scope: &mut Scope,
        targets: HashMap<&'d str, ActivityId>,
        context: Context,
    ) -> Result<()> {
        xml.children_named("faultHandlers").try_for_each(|list| self.expect_no_activity(list))?;
        self.scopes.handlers.push(Handler { targets, is_catch: true, rethrows: false });
        let all = [self.listed(xml, "faultHandlers", "catch"), self.listed(xml, "faultHandlers", "catchAll")];
        for handler in all.concat() {
            let catch = self.catch(handler, context)?;
            // Version 1.1 terminates a scope by throwing a fault in it.
            if catch.name.as_ref().is_some_and(|name| name.is_standard("forcedTermination")) {
                scope.termination = Some(catch.body);
            } else if self.is_version_1 && handler.name() == "catchAll" {
                scope.termination.get_or_insert(catch.body);
            }
            scope.catches.push(catch);
        }
        self.scopes.handlers.last_mut().into_iter().for_each(|handler| handler.is_catch = false);
        for (name, slot) in
            [("terminationHandler", &mut scope.termination), ("compensationHandler", &mut scope.compensation)]
        {
            if let Some(handler) = xml.child(name) {
                *slot = Some(self.sequence(handler, true, context)?);
            }
        }
        self.scopes.handlers.pop();
        Ok(())
    }

    fn catch(&mut self, xml: Node<'d>, context: Context) -> Result<Catch> {
        let outer = self.data.enter();
        let is_typed = ["faultMessageType", "faultElement"].iter().any(|it| xml.attribute(it).is_some());
        let item = filled(xml, "faultVariable").or_else(|| filled(xml, "faultContainer")).map(|name| {
            let declared = self.data.variable(name).filter(|_| !is_typed);
            declared.unwrap_or_else(|| self.declare_variable(xml, name))
        });
        let body = self.sequence(xml, true, context)?;
        self.data.leave(outer);
        self.scopes.fault_variables.extend(item.map(|item| (body, item)));
        let name = self.qualified(xml, "faultName");
        // In version 1.1 the name alone selects a handler.
        let variable = item.filter(|_| !self.is_version_1 || name.is_none()).map(|it| self.data.type_of(it));
        let rethrows = self.scopes.handlers.last_mut().is_some_and(|it| std::mem::take(&mut it.rethrows));
        Ok(Catch { name, variable, body, is_default: false, rethrows })
    }

    /// Supplies the handlers that the file leaves out. They matter only if there is something to compensate.
    fn default_handlers(&mut self, element: ElementId, scope: &mut Scope) {
        if !scope.catches.iter().any(|catch| catch.name.is_none() && catch.variable.is_none()) {
            let id = self.begin(element);
            let parts = [Kind::Compensate(None), Kind::Rethrow].map(|kind| self.implied(element, kind));
            let body = self.close(id, Kind::Sequence(parts.into()));
            scope.catches.push(Catch { name: None, variable: None, body, is_default: true, rethrows: true });
        }
        for slot in [&mut scope.termination, &mut scope.compensation] {
            if slot.is_none() {
                *slot = Some(self.implied(element, Kind::Compensate(None)));
            }
        }
    }

    pub(super) fn rethrow(&mut self, xml: Node<'d>) -> Result<Kind> {
        let handler = self.scopes.handlers.last_mut().filter(|handler| handler.is_catch);
        handler.ok_or_else(|| xml.error("<rethrow> is allowed only inside a fault handler"))?.rethrows = true;
        Ok(Kind::Rethrow)
    }

    pub(super) fn compensate(&mut self, xml: Node<'d>) -> Result<Kind> {
        let Some(Handler { targets, .. }) = self.scopes.handlers.last() else {
            let what = "is allowed only inside a fault, termination or compensation handler";
            return Err(xml.error(format!("<{}> {what}", xml.name())).into());
        };
        let Some(name) = filled(xml, "target").or_else(|| filled(xml, "scope")) else {
            return Ok(Kind::Compensate(None));
        };
        let Some(&target) = targets.get(name) else {
            let mut error =
                xml.error(format!("the handler's scope directly encloses no scope called {}", quoted(name)));
            let mut names: Vec<_> = targets.keys().copied().collect();
            names.sort_unstable();
            error.help = nearest(name, names);
            return Err(error.into());
        };
        Ok(Kind::Compensate(Some(target)))
    }
}
