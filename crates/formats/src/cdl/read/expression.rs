//! The meaning of expressions, with the functions that WS-CDL supplies.

use flowproof_model::words::quoted;
use flowproof_model::{ElementId, ElementKind, Schedule};

use super::xpath::{self, Syntax};
use super::{Context, Reader, Result, filled, local};
use crate::cdl::term::{Op, Term, Value};
use crate::cdl::tree::{Condition, ConditionId, Flag, Part, Reference, RoleId, Slot, Timer, Timers};
use crate::xml::Node;

/// What the functions on time mean in a condition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Time {
    /// They are false.
    Ignored,
    /// They become true, and this event waits for that.
    Awaited(ElementId),
    /// They may go either way.
    Unknown,
}

/// An expression that is being read.
struct Site<'d> {
    xml: Node<'d>,
    context: Context,
    time: Time,
    /// The first role that it names.
    named: Option<RoleId>,
    flags: Vec<Flag>,
}

impl<'d> Reader<'d> {
    /// The condition `text`. `actor` decides it unless it names a role.
    pub(super) fn condition(
        &mut self,
        (xml, context): (Node<'d>, Context),
        text: &str,
        actor: Option<RoleId>,
        time: Time,
    ) -> Result<ConditionId> {
        let mut site = Site { xml, context, time, named: None, flags: Vec::new() };
        let mut term = self.term(&mut site, &xpath::parse(text), None)?;
        let timers = match (&term, &site.flags[..], time) {
            (Term::Apply(Op::Available, _), [flag], Time::Awaited(element)) => {
                self.out.timers[flag.timer].element = element;
                term = Term::bool(false);
                Timers::Only(flag.timer)
            }
            _ => Timers::Flags(site.flags),
        };
        let role = site.named.or(actor).unwrap_or(self.default_role());
        let awaited = matches!(time, Time::Awaited(_));
        Ok(self.out.conditions.push(Condition { term, role, awaited, timers }))
    }

    /// The value of the expression `text` at `role`.
    pub(super) fn value(
        &mut self,
        (xml, context): (Node<'d>, Context),
        text: &str,
        role: RoleId,
    ) -> Result<Term<Reference>> {
        let mut site = Site { xml, context, time: Time::Ignored, named: None, flags: Vec::new() };
        self.term(&mut site, &xpath::parse(text), Some(role))
    }

    /// The copy at `role` of what the `variable` attribute of `xml` names.
    pub(super) fn slot(&mut self, xml: Node<'d>, context: Context, role: RoleId) -> Result<Option<Slot>> {
        let Some(text) = filled(xml, "variable") else { return Ok(None) };
        let syntax = xpath::parse(text);
        let Some(mention) = mention(&syntax) else {
            let error = xml.error(format!("{} does not name a variable", quoted(text)));
            return Err(error.with_help("write cdl:getVariable('name','','')").into());
        };
        Ok(self.copies(xml, context.frame, mention, Some(role)).pop())
    }

    fn term(
        &mut self,
        site: &mut Site<'d>,
        syntax: &Syntax<'_>,
        role: Option<RoleId>,
    ) -> Result<Term<Reference>> {
        self.spend(site.xml, 1)?;
        let (xml, frame) = (site.xml, site.context.frame);
        Ok(match syntax {
            Syntax::Literal(text) => match Value::literal(text) {
                Value::Unknown => Term::Apply(Op::Opaque((*text).into()), Vec::new()),
                value => Term::Value(value),
            },
            &Syntax::Name(name) if self.visible(frame, name).is_some() => {
                Term::Variable(self.copies(xml, frame, (name, Part::default()), role))
            }
            Syntax::Name(truth @ ("true" | "false")) => Term::bool(*truth == "true"),
            &Syntax::Name(name) => Term::Apply(Op::Opaque(name.into()), Vec::new()),
            Syntax::Other(text, inner) => {
                Term::Apply(Op::Opaque((*text).into()), self.terms(site, inner, role)?)
            }
            Syntax::Operator(operator, operands) => operation(operator, self.terms(site, operands, role)?),
            Syntax::Call(function, arguments) => match self.supplied(site, syntax, role)? {
                Some(term) => term,
                None => match (*function, self.terms(site, arguments, role)?) {
                    ("true" | "false", _) => Term::bool(*function == "true"),
                    ("not", only) if only.len() == 1 => Term::Apply(Op::Not, only),
                    ("boolean", only) if only.len() == 1 => Term::Apply(Op::And, only),
                    ("number" | "string", mut only) if only.len() == 1 => only.remove(0),
                    (_, arguments) => Term::Apply(Op::Opaque((*function).into()), arguments),
                },
            },
        })
    }

    fn terms(
        &mut self,
        site: &mut Site<'d>,
        all: &[Syntax<'_>],
        role: Option<RoleId>,
    ) -> Result<Vec<Term<Reference>>> {
        all.iter().map(|syntax| self.term(site, syntax, role)).collect()
    }

    /// The meaning of a call, if WS-CDL supplies its function.
    fn supplied(
        &mut self,
        site: &mut Site<'d>,
        call: &Syntax<'_>,
        role: Option<RoleId>,
    ) -> Result<Option<Term<Reference>>> {
        let Syntax::Call(function, arguments) = call else { return Ok(None) };
        let (xml, context) = (site.xml, site.context);
        let mut role_at = |this: &Self, index: usize| -> Result<Option<RoleId>> {
            let named = word(arguments.get(index)).map(|name| this.package.role(xml, name)).transpose()?;
            site.named = site.named.or(named).or(role);
            Ok(named.or(role))
        };
        let among = |variable, words| {
            Term::Apply(Op::Among, vec![Term::Variable(vec![Slot::global(variable)]), Term::text(words)])
        };
        Ok(Some(match (*function, word(arguments.first())) {
            ("getVariable", Some(_)) => {
                // The draft of April 2004 has no parts, and the role comes second.
                let is_short = arguments.len() == 2
                    && word(arguments.get(1)).is_some_and(|it| self.package.role(xml, it).is_ok());
                let role = role_at(self, if is_short { 1 } else { 3 })?;
                let Some((name, part)) = mention(call) else { return Ok(None) };
                let part = if is_short { Part::default() } else { part };
                Term::Variable(self.copies(xml, context.frame, (name, part), role))
            }
            ("isVariableAvailable", _) => {
                let role = role_at(self, if arguments.len() > 3 { 3 } else { 1 })?;
                let Some(mention) = arguments.first().and_then(mention) else { return Ok(None) };
                Term::Apply(
                    Op::Available,
                    vec![Term::Variable(self.copies(xml, context.frame, mention, role))],
                )
            }
            ("globalizedTrigger", _) => {
                let roles: Vec<_> =
                    (1..=arguments.len()).step_by(2).map(|at| role_at(self, at)).collect::<Result<_>>()?;
                let mut all = Vec::new();
                for (argument, role) in arguments.iter().step_by(2).zip(roles) {
                    all.push(match argument {
                        Syntax::Literal(text) => self.term(site, &xpath::parse(text), role)?,
                        _ => self.term(site, argument, role)?,
                    });
                }
                if all.len() == 1 { all.remove(0) } else { Term::Apply(Op::And, all) }
            }
            ("hasDurationPassed" | "hasDeadlinePassed", _) => {
                let role = role_at(self, 1)?;
                let kind = if *function == "hasDurationPassed" { Schedule::After } else { Schedule::At };
                match site.time {
                    Time::Awaited(element) => {
                        self.flag(site, element, role, arguments.first().and_then(constant).map(kind))
                    }
                    Time::Unknown => return Ok(None),
                    Time::Ignored => {
                        let what =
                            format!("calls {function} outside a blocking guard, where it is never true");
                        self.assume(xml, &what);
                        Term::bool(false)
                    }
                }
            }
            ("hasExceptionOccurred", kind) => match (context.caught, kind) {
                (Some(caught), Some(kind)) => among(caught, local(kind)),
                (Some(_), None) if arguments.is_empty() => Term::bool(true),
                (Some(_), None) => return Ok(None),
                (None, _) => Term::bool(false),
            },
            ("hasChoreographyCompleted" | "getChoreographyStatus", Some(name)) => {
                let frames = self.performances(xml, context.frame, name, arguments.get(1))?;
                let mut statuses = frames.iter().map(|&frame| self.frames[frame].status);
                match *function {
                    "hasChoreographyCompleted" if !frames.is_empty() => {
                        Term::Apply(Op::And, statuses.map(|it| among(it, super::perform::OVER)).collect())
                    }
                    _ => match (statuses.next(), statuses.next()) {
                        (Some(status), None) => Term::Variable(vec![Slot::global(status)]),
                        _ => return Ok(None),
                    },
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Sets up a timer in the condition of `owner`, and gives the term that says that it has expired.
    fn flag(
        &mut self,
        site: &mut Site<'d>,
        owner: ElementId,
        role: Option<RoleId>,
        schedule: Option<Schedule>,
    ) -> Term<Reference> {
        let name = format!("{}.timer", self.out.label(owner));
        let element = self.element(site.xml, name.clone(), ElementKind::IntermediateEvent);
        let variable = self.hidden(format!("{name}.expired"));
        site.flags.push(Flag {
            timer: self.out.timers.push(Timer { element, role, schedule }),
            raise: self.keep(variable, Term::bool(true)),
            lower: self.keep(variable, Term::Value(Value::Unset)),
        });
        Term::Apply(Op::Available, vec![Term::Variable(vec![Slot::global(variable)])])
    }
}

/// The length of a time-out: an expression or, as people write it, the bare duration.
pub fn time_limit(text: &str) -> Option<Schedule> {
    let text = constant(&xpath::parse(text)).or_else(|| (!text.contains('(')).then(|| text.to_owned()))?;
    let is_date = text.get(4..5) == Some("-") && text.starts_with(|c: char| c.is_ascii_digit());
    Some(if is_date { Schedule::At(text) } else { Schedule::After(text) })
}

/// A duration or a date that is written out.
fn constant(syntax: &Syntax<'_>) -> Option<String> {
    match syntax {
        Syntax::Call("duration" | "dayTimeDuration" | "dateTime" | "date", only) => constant(only.first()?),
        _ => word(Some(syntax)).map(str::to_owned),
    }
}

/// A name, with or without quotes.
fn word<'t>(syntax: Option<&Syntax<'t>>) -> Option<&'t str> {
    let (&Syntax::Literal(text) | &Syntax::Name(text)) = syntax? else { return None };
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// The name and the part of the variable that `syntax` stands for.
pub fn mention<'t>(syntax: &Syntax<'t>) -> Option<(&'t str, Part)> {
    match syntax {
        Syntax::Call("getVariable", arguments) => {
            let argument = |index| match word(arguments.get(index)) {
                None | Some("/" | ".") => "".into(),
                Some(text) => text.into(),
            };
            Some((local(word(arguments.first())?), Part { name: argument(1), path: argument(2) }))
        }
        Syntax::Other(text, inner) if text.contains(")/") => {
            let (name, part) = mention(inner.first()?)?;
            let path = format!("{}/{}", part.path, text.split_once(")/")?.1);
            Some((name, Part { path: path.into(), ..part }))
        }
        _ => Some((local(word(Some(syntax))?), Part::default())),
    }
}

/// Comparisons are brought to `=` and `<`, so that a test and its opposite are known as such.
fn operation(operator: &str, mut operands: Vec<Term<Reference>>) -> Term<Reference> {
    if matches!(operator, ">" | "<=") {
        operands.reverse();
    }
    let op = match operator {
        "or" => Op::Or,
        "and" => Op::And,
        "=" | "!=" => Op::Equal,
        "<" | ">" | "<=" | ">=" => Op::Less,
        "+" => Op::Add,
        "-" => Op::Subtract,
        "*" => Op::Multiply,
        "div" => Op::Divide,
        _ => Op::Remainder,
    };
    let term = match operands.iter().position(|it| it.is(true) || it.is(false)).filter(|_| op == Op::Equal) {
        Some(at) if operands.remove(at).is(true) => Term::Apply(Op::And, operands),
        Some(_) => Term::Apply(Op::Not, operands),
        None => Term::Apply(op, operands),
    };
    if matches!(operator, "!=" | "<=" | ">=") { term.negated() } else { term }
}
