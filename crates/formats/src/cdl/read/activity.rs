//! Ordering structures, work units and the activities of a single role.

use flowproof_model::words::quoted;
use flowproof_model::{ElementId, ElementKind};

use super::expression::Time;
use super::{Context, MAX_NESTING, Reader, Result, filled, flag, name_of, parts, unsupported};
use crate::cdl::tree::{Activity, Choice, Effect, Message, RoleId, Task, Unit};
use crate::xml::Node;

pub const ACTIVITIES: &[&str] = &[
    "sequence",
    "parallel",
    "choice",
    "workunit",
    "interaction",
    "perform",
    "assign",
    "silentAction",
    "noAction",
    "finalize",
];

impl<'d> Reader<'d> {
    /// The activities in `xml`, one after the other. `others` may stand among them.
    pub(super) fn body(&mut self, xml: Node<'d>, others: &[&str], context: Context) -> Result<Activity> {
        let mut all = Vec::new();
        for child in parts(xml, &[ACTIVITIES, others])?.into_iter().filter(|it| !others.contains(&it.name()))
        {
            all.push(self.activity(child, context)?);
        }
        Ok(Activity::Sequence(all))
    }

    fn activity(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let context = self.descend(xml, context)?;
        match xml.name() {
            "sequence" => self.body(xml, &[], context),
            "parallel" => self.parallel(xml, context),
            "choice" => self.choice(xml, context),
            "workunit" => Ok(Activity::Unit(self.unit(xml, context, false)?)),
            "interaction" => self.interaction(xml, context),
            "perform" => self.perform(xml, context),
            "finalize" => self.finalize(xml, context),
            "assign" => self.assign(xml, context),
            "silentAction" => self.silent_action(xml, context),
            _ => self.package.role_of(xml).map(|_| Activity::default()),
        }
    }

    pub(super) fn descend(&mut self, xml: Node<'d>, context: Context) -> Result<Context> {
        self.spend(xml, 1)?;
        if context.depth == MAX_NESTING {
            return Err(unsupported(
                xml.error(format!("activities are nested more than {MAX_NESTING} deep")),
            ));
        }
        Ok(Context { depth: context.depth + 1, ..context })
    }

    fn parallel(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let element = self.element(xml, name_of(xml), ElementKind::ParallelGateway);
        let mut branches = Vec::new();
        for branch in parts(xml, &[ACTIVITIES])? {
            branches.push(self.activity(branch, Context { is_concurrent: true, ..context })?);
        }
        Ok(Activity::Parallel(element, branches))
    }

    fn choice(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let mut choice = self.empty_choice(xml, name_of(xml));
        for child in parts(xml, &[ACTIVITIES])? {
            match self.activity(child, context)? {
                Activity::Unit(unit) if unit.guard.is_some() => choice.guarded.push(*unit),
                other => self.add_alternative(&mut choice, child, other),
            }
        }
        Ok(Activity::Choice(choice))
    }

    pub(super) fn empty_choice(&mut self, xml: Node<'d>, name: String) -> Box<Choice> {
        let element = self.element(xml, name, ElementKind::ExclusiveGateway);
        let skipped = self.branch(xml, element, "skipped");
        Box::new(Choice { element, guarded: Vec::new(), free: Vec::new(), skipped })
    }

    pub(super) fn add_alternative(&mut self, choice: &mut Choice, xml: Node<'d>, activity: Activity) {
        let shown = self.branch(xml, choice.element, &(choice.free.len() + 1).to_string());
        choice.free.push((shown, activity));
    }

    /// The element for one way to go on from `of`.
    pub(super) fn branch(&mut self, xml: Node<'d>, of: ElementId, way: &str) -> ElementId {
        let id = format!("{}.{way}", self.out.label(of));
        self.element(xml, id, ElementKind::SequenceFlow)
    }

    /// A work unit. One that handles exceptions never blocks, and waits for what it spawns.
    pub(super) fn unit(&mut self, xml: Node<'d>, context: Context, handles: bool) -> Result<Box<Unit>> {
        let blocks = flag(xml, "block", false)? && !handles;
        let kind = match xml.parent().map(Node::name) {
            _ if blocks => ElementKind::IntermediateEvent,
            Some("choice" | "exceptionBlock") => ElementKind::SequenceFlow,
            _ => ElementKind::ExclusiveGateway,
        };
        let element = self.element(xml, name_of(xml), kind);
        let repeat = filled(xml, "repeat").filter(|text| !matches!(*text, "false" | "false()"));
        let inner = Context { is_repeated: context.is_repeated || repeat.is_some(), ..context };
        let body = if handles { self.enclosed(xml, element, inner)? } else { self.body(xml, &[], inner)? };
        let actor = self.out.first_role(&body);
        let skipped = self.branch(xml, element, "skipped");
        let on_match = Vec::new();
        let mut unit = Box::new(Unit { element, guard: None, repeat: None, blocks, skipped, on_match, body });
        if let Some(text) = filled(xml, "guard") {
            let time = if blocks { Time::Awaited(element) } else { Time::Ignored };
            unit.guard = Some(self.condition((xml, context), text, actor, time)?);
        }
        if let Some(text) = repeat {
            let time = if blocks { Time::Unknown } else { Time::Ignored };
            let gateway =
                self.element(xml, format!("{}.repeat", name_of(xml)), ElementKind::ExclusiveGateway);
            unit.repeat = Some((self.condition((xml, context), text, actor, time)?, gateway));
        }
        Ok(unit)
    }

    fn assign(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let role = self.package.role_of(xml)?.ok_or_else(|| xml.error("this <assign> has no `roleType`"))?;
        let (mut effect, mut raised) = (Effect::default(), Vec::new());
        for copy in parts(xml, &[&["copy"]])? {
            let element = self.copy_element(copy, role, &mut effect);
            self.copy((copy, context), (element, role), &mut effect, &mut raised)?;
        }
        if effect.sequels.is_empty() {
            return Ok(Activity::default());
        }
        self.raise(context, &raised, &mut effect);
        Ok(Activity::Assign(effect.sequels.remove(0), role, effect))
    }

    fn silent_action(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let role = self.package.role_of(xml)?.unwrap_or_else(|| {
            let role = self.default_role();
            let name = quoted(self.out.label(self.out.roles[role].element));
            self.assume(xml, &format!("names no role, and is counted as the work of {name}"));
            role
        });
        // The standard gives it no name, so people put one into its description.
        let description = xml.child("description").map(Node::text).unwrap_or_default();
        let name = match description.trim() {
            text if filled(xml, "name").is_none() && (1..=60).contains(&text.len()) => text.to_owned(),
            _ => name_of(xml),
        };
        let element = self.element(xml, name, ElementKind::Task);
        Ok(self.task((xml, context), (element, role), None, Effect::default()))
    }

    pub(super) fn task(
        &mut self,
        (xml, context): (Node<'d>, Context),
        (element, role): (ElementId, RoleId),
        message: Option<Message>,
        effect: Effect,
    ) -> Activity {
        self.origins.push(xml.index());
        let must_be_possible = !context.is_contingency;
        Activity::Task(self.out.tasks.push(Task { element, role, message, effect, must_be_possible }))
    }
}
