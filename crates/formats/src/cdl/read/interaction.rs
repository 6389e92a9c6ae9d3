//! Interactions: their exchanges, records, exceptions and time-outs.

use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, ElementId, ElementKind};

use super::expression::{mention, time_limit};
use super::{Context, Reader, Result, filled, local, name_of, parts, reference, xpath};
use crate::cdl::term::Term;
use crate::cdl::tree::{Activity, Effect, Message, RoleId, Slot, Timer};
use crate::names::nearest;
use crate::xml::Node;

/// The type of the exception that a time-out raises when no record gives it one.
const TIMEOUT: &str = "timeout";

#[derive(Clone, Copy)]
struct Interaction<'d> {
    xml: Node<'d>,
    context: Context,
    from: RoleId,
    to: RoleId,
    carrier: &'d str,
}

impl<'d> Reader<'d> {
    pub(super) fn interaction(&mut self, xml: Node<'d>, context: Context) -> Result<Activity> {
        let children = parts(xml, &[&["participate", "exchange", "timeout", "record"]])?;
        self.spend(xml, children.len())?;
        let interaction = self.participation(xml, context)?;
        let name =
            filled(xml, "name").or(filled(xml, "operation")).map_or_else(|| name_of(xml), str::to_owned);
        let (mut requests, mut responses) = (Vec::new(), Vec::new());
        for exchange in xml.children_named("exchange") {
            match filled(exchange, "action").unwrap_or("request").to_ascii_lowercase().as_str() {
                "request" => requests.push(exchange),
                "respond" | "response" => responses.push(exchange),
                other => {
                    let message = format!("`action` must be request or respond, not {}", quoted(other));
                    return Err(exchange.error(message).into());
                }
            }
        }
        if requests.is_empty() && responses.is_empty() {
            requests.push(xml);
        }
        // The first message bears the interaction's name.
        let phases = [(requests, false), (responses, true)].into_iter().filter(|(all, _)| !all.is_empty());
        let mut steps = Vec::new();
        for (exchanges, responds) in phases {
            let is_first = steps.is_empty() && exchanges.len() == 1;
            let mut choice = (exchanges.len() > 1).then(|| self.empty_choice(xml, format!("{name}.answer")));
            for exchange in exchanges {
                let own = filled(exchange, "name").unwrap_or(if responds { "response" } else { "request" });
                let name = if is_first { name.clone() } else { format!("{name}.{own}") };
                let message = self.exchange(interaction, exchange, name, responds)?;
                match &mut choice {
                    Some(choice) => self.add_alternative(choice, exchange, message),
                    None => steps.push(message),
                }
            }
            steps.extend(choice.map(Activity::Choice));
        }
        self.limited(interaction, &name, Activity::Sequence(steps))
    }

    /// Roles that `<participate>` leaves out follow from the channel and the relationship.
    fn participation(&self, xml: Node<'d>, context: Context) -> Result<Interaction<'d>> {
        let participate = xml.child("participate").unwrap_or(xml);
        let role =
            |names| reference(participate, names).map(|it| self.package.role(participate, it)).transpose();
        let relationship = reference(participate, &["relationshipType", "relationship"]);
        let channel = reference(xml, &["channelVariable"]);
        let related = self.package.roles_of("relationshipType", relationship);
        let partner = |of: Option<RoleId>| match related[..] {
            [a, b] | [b, a] if Some(a) == of => Some(b),
            _ => None,
        };
        let from = role(&["fromRoleTypeRef", "fromRole", "fromRoleType"])?;
        let to = role(&["toRoleTypeRef", "toRole", "toRoleType"])?.or_else(|| partner(from)).or_else(|| {
            let channel_type =
                reference(self.visible(context.frame, channel?)?.definition?, &["channelType"]);
            self.package.roles_of("channelType", channel_type).pop()
        });
        let Some((from, to)) = from.or_else(|| partner(to)).zip(to) else {
            let help = "add <participate fromRoleTypeRef=\"...\" toRoleTypeRef=\"...\"/>";
            return Err(xml.error("this interaction does not say who takes part").with_help(help).into());
        };
        Ok(Interaction { xml, context, from, to, carrier: relationship.or(channel).unwrap_or("channel") })
    }

    fn exchange(
        &mut self,
        whole: Interaction<'d>,
        xml: Node<'d>,
        name: String,
        responds: bool,
    ) -> Result<Activity> {
        let (sender, receiver) = if responds { (whole.to, whole.from) } else { (whole.from, whole.to) };
        let context = whole.context;
        let sides = if xml == whole.xml { Vec::new() } else { parts(xml, &[&["send", "receive"]])? };
        let [send, receive] =
            ["send", "receive"].map(|tag| sides.iter().copied().find(|it| it.name() == tag));
        let records = |side: Option<Node<'d>>, after: bool| -> Result<Vec<Node<'d>>> {
            let mut all = side.map_or(Ok(Vec::new()), |it| records(whole.xml, it, &["recordReference"]))?;
            all.retain(|&record| {
                filled(record, "when").unwrap_or("after") == if after { "after" } else { "before" }
            });
            Ok(all)
        };
        let receipt = self.element(xml, format!("{name}.received"), ElementKind::IntermediateEvent);
        self.out.members.push((receipt, receiver));
        let arrow = self.element(xml, format!("{name}.message"), ElementKind::MessageFlow);
        let element = self.element(xml, name, ElementKind::Task);
        let (mut effect, mut raised) = (Effect { sequels: vec![receipt], ..Effect::default() }, Vec::new());

        for record in records(send, false)? {
            self.copy((record, context), (element, sender), &mut effect, &mut raised)?;
        }
        self.record(&records(receive, false)?, context, receiver, &mut effect, &mut raised)?;
        let sent = send.map_or(Ok(None), |send| self.slot(send, context, sender))?;
        let target = receive.map_or(Ok(None), |receive| self.slot(receive, context, receiver))?;
        if sent.is_some() || target.is_some() {
            // What is sent and not stored is still read and disclosed.
            let target = target.unwrap_or_else(|| Slot::global(self.hidden(String::new())));
            let source = sent.map_or(Term::UNKNOWN, |slot| Term::Variable(vec![slot]));
            effect.writes.push(self.write((element, receipt), target, source));
        }
        self.record(&records(send, true)?, context, sender, &mut effect, &mut raised)?;
        self.record(&records(receive, true)?, context, receiver, &mut effect, &mut raised)?;

        raised.extend(sides.iter().filter_map(|&side| exception(side, reference(xml, &["informationType"]))));
        self.raise(context, &raised, &mut effect);
        let message = Message { receiver, arrow, receipt, carrier: whole.carrier.to_owned() };
        Ok(self.task((xml, context), (element, sender), Some(message), effect))
    }

    fn limited(&mut self, whole: Interaction<'d>, name: &str, exchanges: Activity) -> Result<Activity> {
        let xml = match whole.xml.child("timeout") {
            Some(xml) => xml,
            // The draft of April 2004.
            None if filled(whole.xml, "time-to-complete").is_some() => whole.xml,
            None => return Ok(exchanges),
        };
        let schedule = time_limit(xml.required("time-to-complete")?.trim());
        let element = self.element(xml, format!("{name}.timeout"), ElementKind::BoundaryEvent);
        let (mut effect, mut raised) = (Effect::default(), Vec::new());
        let at_sender = records(whole.xml, xml, &["fromRoleTypeRecordRef", "fromRoleRecordReference"])?;
        let at_receiver = records(whole.xml, xml, &["toRoleTypeRecordRef", "toRoleRecordReference"])?;
        // One that nothing refers to is the initiator's.
        let mut unclaimed: Vec<_> = whole.xml.children_named("record").collect();
        unclaimed.retain(|it| filled(*it, "when") == Some("timeout") && !at_sender.contains(it));
        unclaimed.retain(|it| !at_receiver.contains(it));
        for (all, role) in [(at_sender, whole.from), (unclaimed, whole.from), (at_receiver, whole.to)] {
            self.record(&all, whole.context, role, &mut effect, &mut raised)?;
        }
        if raised.is_empty() {
            raised.push(TIMEOUT);
        }
        self.raise(whole.context, &raised, &mut effect);
        let timer = self.out.timers.push(Timer { element, role: Some(whole.from), schedule });
        Ok(Activity::Limited(Box::new(exchanges), timer, whole.to, effect))
    }

    fn record(
        &mut self,
        records: &[Node<'d>],
        context: Context,
        role: RoleId,
        effect: &mut Effect,
        raised: &mut Vec<&'d str>,
    ) -> Result<()> {
        records.iter().try_for_each(|&record| {
            let element = self.copy_element(record, role, effect);
            self.copy((record, context), (element, role), effect, raised)
        })
    }

    pub(super) fn copy_element(&mut self, xml: Node<'d>, role: RoleId, effect: &mut Effect) -> ElementId {
        let element = self.element(xml, name_of(xml), ElementKind::IntermediateEvent);
        self.out.members.push((element, role));
        effect.sequels.push(element);
        element
    }

    /// Adds a `<copy>` or a `<record>` to `effect`, and the type of the exception that it causes to `raised`.
    pub(super) fn copy(
        &mut self,
        (xml, context): (Node<'d>, Context),
        (element, role): (ElementId, RoleId),
        effect: &mut Effect,
        raised: &mut Vec<&'d str>,
    ) -> Result<()> {
        self.spend(xml, 1 + parts(xml, &[&["source", "target"]])?.len())?;
        let mut information_type = None;
        if let Some(target) = xml.child("target")
            && let Some(slot) = self.slot(target, context, role)?
        {
            let source =
                xml.child("source").and_then(|it| filled(it, "expression").or(filled(it, "variable")));
            let source = source.map_or(Ok(Term::UNKNOWN), |text| self.value((xml, context), text, role))?;
            effect.writes.push(self.write((element, element), slot, source));
            information_type = (filled(target, "variable").and_then(|it| mention(&xpath::parse(it))))
                .and_then(|(name, _)| self.visible(context.frame, name)?.definition)
                .and_then(|definition| reference(definition, &["informationType"]));
        }
        raised.extend(exception(xml, information_type));
        Ok(())
    }

    pub(super) fn raise(&mut self, context: Context, types: &[&str], effect: &mut Effect) {
        effect.raises = !types.is_empty();
        if let Some(catcher) = context.catcher.filter(|_| effect.raises) {
            let mut types = types.to_vec();
            types.sort_unstable();
            types.dedup();
            effect.writes.push(self.keep(catcher, Term::text(&types.join(" "))));
        }
    }
}

/// The type of the exception that `xml` causes. In 2004 it is the type of the information.
fn exception<'d>(xml: Node<'d>, information_type: Option<&'d str>) -> Option<&'d str> {
    match reference(xml, &["causeException"])? {
        "false" | "0" => None,
        "true" | "1" => information_type.or(Some("exception")),
        name => Some(name),
    }
}

/// The records of `interaction` that one of the `attributes` of `xml` lists.
fn records<'d>(interaction: Node<'d>, xml: Node<'d>, attributes: &[&str]) -> Result<Vec<Node<'d>>> {
    let all = interaction.children_named("record");
    let names = attributes.iter().find_map(|name| filled(xml, name)).unwrap_or_default().split_whitespace();
    let find = |name| {
        let Some(record) = all.clone().find(|&it| reference(it, &["name"]) == Some(name)) else {
            let help = nearest(name, all.clone().filter_map(|it| filled(it, "name")));
            let message = format!("this interaction has no record called {}", quoted(name));
            return Err(Diagnostic { help, ..xml.error(message) }.into());
        };
        match filled(record, "when") {
            None | Some("before" | "after" | "timeout") => Ok(record),
            Some(_) => Err(record.error("`when` must be before, after or timeout").into()),
        }
    };
    names.map(local).map(find).collect()
}
