//! Expressions, conditions and statements as UPPAAL's text.

use std::cell::OnceCell;

use flowproof_timed::model::*;

/// Something whose spelling depends on where it is mentioned.
pub(super) enum Mention {
    Variable(VariableId),
    Function(FunctionId),
    At(ProcessId, LocationId),
}

pub(super) struct Printer<'a> {
    pub network: &'a Network,
    pub spell: &'a dyn Fn(Mention) -> String,
    /// The first feature that has no text.
    pub refused: &'a OnceCell<String>,
}

// How tightly things bind. An operand that binds less tightly than its position needs gets parentheses.
const ASSIGNMENT: u8 = 1;
const OR: u8 = 3;
const AND: u8 = 4;
const COMPARISON: u8 = 8;
const SUM: u8 = 12;
const PREFIX: u8 = 15;
const ATOM: u8 = 16;

/// The sign of an operator, and how tightly it binds.
pub(crate) fn sign(op: BinaryOp) -> (&'static str, u8) {
    match op {
        BinaryOp::BitOr => ("|", 5),
        BinaryOp::BitXor => ("^", 6),
        BinaryOp::BitAnd => ("&", 7),
        BinaryOp::Compare(Comparison::Eq) => ("==", COMPARISON),
        BinaryOp::Compare(Comparison::Ne) => ("!=", COMPARISON),
        BinaryOp::Compare(Comparison::Lt) => ("<", 9),
        BinaryOp::Compare(Comparison::Le) => ("<=", 9),
        BinaryOp::Compare(Comparison::Ge) => (">=", 9),
        BinaryOp::Compare(Comparison::Gt) => (">", 9),
        BinaryOp::Min => ("<?", 10),
        BinaryOp::Max => (">?", 10),
        BinaryOp::Shl => ("<<", 11),
        BinaryOp::Shr => (">>", 11),
        BinaryOp::Add => ("+", SUM),
        BinaryOp::Sub => ("-", SUM),
        BinaryOp::Mul => ("*", 13),
        BinaryOp::Div => ("/", 13),
        BinaryOp::Rem => ("%", 13),
        BinaryOp::Pow => ("**", 14),
    }
}

fn enclosed((text, own): (String, u8), needed: u8) -> String {
    if own < needed { format!("({text})") } else { text }
}

fn joined(parts: impl Iterator<Item = String>, separator: &str, empty: &str) -> String {
    Some(parts.collect::<Vec<_>>().join(separator)).filter(|text| !text.is_empty()).unwrap_or(empty.into())
}

impl Printer<'_> {
    pub fn place(&self, place: &Place) -> String {
        let mut text = match &place.root {
            Root::Variable(id) => (self.spell)(Mention::Variable(*id)),
            Root::Result(function, operands) => self.call(*function, operands),
            Root::Either(either) => {
                format!(
                    "({} ? {} : {})",
                    self.within(&either.0, OR),
                    self.place(&either.1),
                    self.place(&either.2)
                )
            }
        };
        let root = Place { root: place.root.clone(), path: Vec::new() };
        let mut ty = self.network.type_of(&root);
        for selector in &place.path {
            text += &match (selector, ty) {
                (Selector::Index(index), _) => format!("[{}]", self.expr(index)),
                (Selector::Field(field), Type::Record(fields)) => {
                    format!(".{}", crate::automata::identifier(&fields[*field].0))
                }
                (Selector::Field(_), _) => unreachable!("only a record has fields"),
            };
            ty = ty.select(selector);
        }
        text
    }

    fn call(&self, function: FunctionId, operands: &[Operand]) -> String {
        let operands = joined(operands.iter().map(|operand| self.operand(operand)), ", ", "");
        format!("{}({operands})", (self.spell)(Mention::Function(function)))
    }

    pub fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Value(value) => self.expr(value),
            Operand::Place(place) => self.place(place),
        }
    }

    pub fn expr(&self, expr: &Expr) -> String {
        self.ranked(expr).0
    }

    pub fn within(&self, expr: &Expr, needed: u8) -> String {
        enclosed(self.ranked(expr), needed)
    }

    fn ranked(&self, expr: &Expr) -> (String, u8) {
        let all = |parts: &[Expr], sign, level: u8, empty| {
            (joined(parts.iter().map(|part| self.within(part, level + 1)), sign, empty), level)
        };
        match expr {
            Expr::Const(value) => (value.to_string(), if *value < 0 { SUM } else { ATOM }),
            Expr::Read(place) => (self.place(place), ATOM),
            Expr::At(process, location) => ((self.spell)(Mention::At(*process, *location)), ATOM),
            Expr::Unary(UnaryOp::Abs, operand) => (format!("abs({})", self.expr(operand)), ATOM),
            Expr::Unary(UnaryOp::Not, operand) => (format!("!{}", self.within(operand, ATOM)), PREFIX),
            Expr::Unary(UnaryOp::Negate, operand) => (format!("-{}", self.within(operand, ATOM)), PREFIX),
            Expr::Binary(op, parts) => {
                let (sign, level) = sign(*op);
                (
                    format!("{} {sign} {}", self.within(&parts[0], level), self.within(&parts[1], level + 1)),
                    level,
                )
            }
            Expr::All(parts) => all(parts, " && ", AND, "true"),
            Expr::Any(parts) => all(parts, " || ", OR, "false"),
            Expr::Sum(parts) => all(parts, " + ", SUM, "0"),
            Expr::If(parts) => {
                let [test, then, otherwise] = parts.each_ref().map(|part| self.within(part, OR));
                (format!("{test} ? {then} : {otherwise}"), ASSIGNMENT)
            }
            Expr::Assign(place, op, value) => (self.assignment(place, *op, value), ASSIGNMENT),
            Expr::PostAdd(place, by) => (self.place(place) + if *by > 0 { "++" } else { "--" }, PREFIX),
            Expr::Copy(places) => {
                (format!("{} = {}", self.place(&places[0]), self.place(&places[1])), ASSIGNMENT)
            }
            Expr::Same(places) => {
                (format!("{} == {}", self.place(&places[0]), self.place(&places[1])), COMPARISON)
            }
            Expr::SetClock(clock, from, value) => {
                let start = match (from, &**value) {
                    (None, value) => self.expr(value),
                    (Some(from), Expr::Const(0)) => self.place(from),
                    (Some(from), value) => format!("{} + {}", self.place(from), self.within(value, SUM + 1)),
                };
                (format!("{} = {start}", self.place(clock)), ASSIGNMENT)
            }
            Expr::Call(function, operands) => (self.call(*function, operands), ATOM),
            Expr::Unsupported(feature) => {
                self.refused.get_or_init(|| feature.clone());
                ("?".into(), ATOM)
            }
        }
    }

    fn assignment(&self, place: &Place, op: Option<BinaryOp>, value: &Expr) -> String {
        let target = self.place(place);
        match (op, value) {
            (None, Expr::Const(value @ (0 | 1))) if *self.network.type_of(place) == Type::Bool => {
                format!("{target} = {}", *value == 1)
            }
            (None, _) => format!("{target} = {}", self.expr(value)),
            (Some(op @ (BinaryOp::Min | BinaryOp::Max | BinaryOp::Pow | BinaryOp::Compare(_))), _) => {
                format!("{target} = {target} {} {}", sign(op).0, self.within(value, ATOM))
            }
            (Some(op), _) => format!("{target} {}= {}", sign(op).0, self.expr(value)),
        }
    }

    pub fn condition(&self, condition: &Condition) -> String {
        self.ranked_condition(condition).0
    }

    /// The invariant and the rates, or nothing.
    pub fn invariant(&self, location: &Location) -> String {
        let bounds = Some(&location.invariant).filter(|it| **it != Condition::TRUE);
        let bounds = bounds.map(|it| enclosed(self.ranked_condition(it), AND));
        let rate =
            |(clock, rate): &(Place, Expr)| format!("{}' == {}", self.place(clock), self.within(rate, SUM));
        joined(bounds.into_iter().chain(location.rates.iter().map(rate)), " && ", "")
    }

    pub fn query(&self, query: &Query) -> String {
        match query {
            Query::Possibly(goal) => format!("E<> {}", self.condition(goal)),
            Query::Invariantly(always) => format!("A[] {}", self.condition(always)),
            Query::PotentiallyAlways(always) => format!("E[] {}", self.condition(always)),
            Query::Eventually(goal) => format!("A<> {}", self.condition(goal)),
            Query::LeadsTo(cause, effect) => {
                format!("{} --> {}", self.condition(cause), self.condition(effect))
            }
            Query::Extreme(objective, condition, quantities) => {
                let word = if *objective == Objective::Supremum { "sup" } else { "inf" };
                let quantities = quantities.iter().map(|quantity| match quantity {
                    Quantity::Data(expr) => self.expr(expr),
                    Quantity::Clock(clock) => self.place(clock),
                });
                format!("{word}{{{}}}: {}", self.condition(condition), joined(quantities, ", ", ""))
            }
        }
    }

    fn ranked_condition(&self, condition: &Condition) -> (String, u8) {
        let all = |parts: &[Condition], sign, level, empty| {
            (
                joined(parts.iter().map(|part| enclosed(self.ranked_condition(part), level)), sign, empty),
                level,
            )
        };
        match condition {
            Condition::Data(Expr::Const(value)) => ((*value != 0).to_string(), ATOM),
            Condition::Data(expr) => self.ranked(expr),
            Condition::Clock(test) => {
                let minus =
                    test.minus.as_ref().map(|minus| format!(" - {}", self.place(minus))).unwrap_or_default();
                let (sign, _) = sign(BinaryOp::Compare(test.comparison));
                (
                    format!("{}{minus} {sign} {}", self.place(&test.clock), self.within(&test.bound, SUM)),
                    COMPARISON,
                )
            }
            Condition::All(parts) => all(parts, " && ", AND, "true"),
            Condition::Any(parts) => all(parts, " || ", OR, "false"),
            Condition::Deadlock(true) => ("deadlock".into(), ATOM),
            Condition::Deadlock(false) => ("!deadlock".into(), PREFIX),
        }
    }

    /// `channel!` or `channel?`, or the name of an event.
    pub fn action(&self, action: &Action) -> String {
        match action {
            Action::Internal => String::new(),
            Action::Send(channel) => self.place(channel) + "!",
            Action::Receive(channel) => self.place(channel) + "?",
            Action::Event(event) => self.network.events[event.index()].clone(),
        }
    }
}
