//! Finding the performances of a choreography, and running their finalizers.

use std::rc::Rc;

use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, ElementKind};
use hashbrown::HashMap;

use super::activity::ACTIVITIES;
use super::perform::{CLOSED, Frame, FrameId, SUCCEEDED};
use super::xpath::{self, Syntax};
use super::{Context, Reader, Result, filled, local, name_of, reference, unsupported};
use crate::cdl::term::{Op, Term};
use crate::cdl::tree::{Activity, Condition, Slot, Timers, Unit};
use crate::names::nearest;
use crate::xml::Node;

impl<'d> Reader<'d> {
    /// The frames in which `performer` performs the choreography `name`: those with this instance id, if given.
    pub(super) fn performances(
        &mut self,
        xml: Node<'d>,
        performer: FrameId,
        name: &str,
        instance: Option<&Syntax<'_>>,
    ) -> Result<Vec<FrameId>> {
        let frame = &mut self.frames[performer];
        let performs = frame.performs.get_or_insert_with(|| Rc::new(performs_in(frame.definition))).clone();
        let mut found = performs.get(local(name)).cloned().unwrap_or_default();
        self.spend(xml, found.len())?;
        if let Some(instance) = instance.filter(|it| **it != Syntax::Literal("")) {
            let id_of = |perform: &Node<'d>| filled(*perform, "choreographyInstanceId").map(xpath::parse);
            let is_fixed = |id: &Syntax<'_>| matches!(id, Syntax::Literal(_));
            if found.iter().filter_map(id_of).any(|id| id == *instance)
                || is_fixed(instance) && found.iter().all(|it| id_of(it).is_some_and(|id| is_fixed(&id)))
            {
                found.retain(|perform| id_of(perform).as_ref() == Some(instance));
            } else if found.len() > 1 {
                let error = xml.error("an instance id that is computed cannot be matched with its perform");
                return Err(unsupported(error.with_help("give the perform the same expression")));
            }
        }
        found.into_iter().map(|perform| self.performed(perform, performer)).collect()
    }

    pub(super) fn finalize(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let name = xml.required("choreographyName")?;
        let instance = filled(xml, "choreographyInstanceId").map(xpath::parse);
        let frames = self.performances(xml, context.frame, name, instance.as_ref())?;
        if frames.is_empty() {
            self.package.choreography(xml, name)?;
            self.assume(xml, "matches no perform of its choreography, and does nothing");
        }
        let mut units = Vec::new();
        for frame in frames {
            let Frame { definition, status, .. } = self.frames[frame];
            let block = finalizer(xml, definition)?;
            let element = self.element(
                xml,
                name_of(if filled(xml, "name").is_some() { xml } else { block }),
                ElementKind::ExclusiveGateway,
            );
            let body = self.body(block, &[], Context { frame, is_contingency: true, ..context })?;
            let installed = vec![Term::Variable(vec![Slot::global(status)]), Term::text(SUCCEEDED)];
            let guard = Some(self.out.conditions.push(Condition {
                term: Term::Apply(Op::Among, installed),
                role: self.out.first_role(&body).unwrap_or(self.default_role()),
                awaited: false,
                timers: Timers::Flags(Vec::new()),
            }));
            let (skipped, on_match) =
                (self.branch(xml, element, "skipped"), vec![self.keep(status, Term::text(CLOSED))]);
            let unit = Unit { element, guard, repeat: None, blocks: false, skipped, on_match, body };
            units.push(Activity::Unit(Box::new(unit)));
        }
        Ok(Activity::Sequence(units))
    }
}

/// The finalizer block of `definition` that the finalize `xml` asks for.
fn finalizer<'d>(xml: Node<'d>, definition: Node<'d>) -> Result<Node<'d>> {
    let blocks: Vec<_> = definition.children_named("finalizerBlock").collect();
    let choreography = quoted(&name_of(definition));
    let error = match (reference(xml, &["finalizerName"]), &blocks[..]) {
        (None, [only]) => return Ok(*only),
        (_, []) => xml.error(format!("the choreography {choreography} has no finalizer")),
        (None, _) => xml
            .error(format!("the choreography {choreography} has several finalizers"))
            .with_help("name one in `finalizerName`"),
        (Some(name), _) => match blocks.iter().find(|&&block| filled(block, "name") == Some(name)) {
            Some(&block) => return Ok(block),
            None => Diagnostic {
                help: nearest(name, blocks.iter().filter_map(|&block| filled(block, "name"))),
                ..xml.error(format!(
                    "the choreography {choreography} has no finalizer called {}",
                    quoted(name)
                ))
            },
        },
    };
    Err(error.into())
}

/// The performs of `definition` itself, in the order of the text, by the name of their choreography.
fn performs_in(definition: Node<'_>) -> HashMap<&str, Vec<Node<'_>>> {
    let mut performs: HashMap<_, Vec<_>> = HashMap::new();
    let mut pending = vec![definition];
    while let Some(xml) = pending.pop() {
        if xml.name() == "perform" {
            let inline = || reference(xml.child("choreography")?, &["name"]);
            performs
                .entry(reference(xml, &["choreographyName"]).or_else(inline).unwrap_or_default())
                .or_default()
                .push(xml);
        } else {
            let inside = |it: &Node<'_>| ACTIVITIES.contains(&it.name()) || it.name().ends_with("Block");
            let first = pending.len();
            pending.extend(xml.children().filter(inside));
            pending[first..].reverse();
        }
    }
    performs
}
