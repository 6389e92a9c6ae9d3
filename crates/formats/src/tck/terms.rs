//! Expressions and statements as TChecker's text. The errors are the features that it lacks.

use flowproof_timed::model::*;

use crate::automata::elaborate::scalar_places;
use crate::automata::print::{initialisation, sign};

type Text = Result<String, String>;

/// Choices among the parts of a variable multiply where they are nested.
const LONGEST_TERM: usize = 1 << 20;

/// What a variable has become.
pub(super) enum Cells {
    /// An array in TChecker has one range and one initial value.
    Array(String),
    /// For each scalar a variable, or the value of a constant.
    Scalars(Vec<String>),
    Refused(&'static str),
}

/// A place as a position among the scalars of a variable.
pub(super) struct Address {
    pub variable: VariableId,
    pub offset: Expr,
    /// The values that the offset can have, in order.
    pub candidates: Vec<usize>,
}

impl Address {
    pub fn of(network: &Network, place: &Place) -> Result<Self, String> {
        let Root::Variable(variable) = place.root else {
            return Err("a call or `?:` in place of a variable".into());
        };
        let (mut ty, mut fixed, mut terms, mut candidates) =
            (&network.variable(variable).ty, 0, Vec::new(), vec![0]);
        for selector in &place.path {
            let (shifts, size) = match (selector, ty) {
                (Selector::Index(index), &Type::Array { ref element, first, length }) => {
                    let size = element.size();
                    match index.constant().map(|index| usize::try_from(index - i64::from(first))) {
                        Some(Ok(position)) if position < length => {
                            fixed += (position * size) as i64;
                            (position..position + 1, size)
                        }
                        Some(_) => return Err("a constant index that is out of range".into()),
                        None => {
                            fixed -= i64::from(first) * size as i64;
                            let scaled =
                                || Expr::binary(BinaryOp::Mul, index.clone(), Expr::Const(size as i64));
                            terms.push(if size == 1 { index.clone() } else { scaled() });
                            (0..length, size)
                        }
                    }
                }
                (Selector::Field(field), _) => {
                    fixed += ty.offset_of(*field) as i64;
                    (1..2, ty.offset_of(*field))
                }
                _ => unreachable!("only an array has an index"),
            };
            candidates = candidates
                .iter()
                .flat_map(|base| shifts.clone().map(move |shift| base + shift * size))
                .collect();
            ty = ty.select(selector);
        }
        terms.extend((fixed != 0 || terms.is_empty()).then_some(Expr::Const(fixed)));
        let offset = if terms.len() == 1 { terms.remove(0) } else { Expr::Sum(terms) };
        Ok(Self { variable, offset, candidates })
    }
}

pub(super) struct Terms<'a> {
    pub network: &'a Network,
    /// By variable.
    pub cells: Vec<Cells>,
}

impl Terms<'_> {
    /// What `leaf` makes of the scalar at `place`, with `choice` between a test and two texts where that varies.
    fn at(&self, place: &Place, leaf: &dyn Fn(&str) -> String, choice: &dyn Fn([String; 3]) -> Text) -> Text {
        let address = Address::of(self.network, place)?;
        let offset = self.term(&address.offset)?;
        match &self.cells[address.variable.index()] {
            Cells::Array(name) => Ok(leaf(&format!("{name}[{offset}]"))),
            Cells::Scalars(names) => bisect(&address.candidates, &offset, &|at| leaf(&names[at]), choice),
            Cells::Refused(feature) => Err((*feature).into()),
        }
    }

    fn clock(&self, place: &Place) -> Text {
        self.at(place, &str::to_owned, &|_| Err("a variable index into structs with clocks".into()))
    }

    fn term(&self, expr: &Expr) -> Text {
        let choice =
            |[test, then, otherwise]: [String; 3]| Ok(format!("(if {test} then {then} else {otherwise})"));
        let text = match expr {
            Expr::Const(value) => number(*value),
            Expr::Read(place) => self.at(place, &str::to_owned, &choice)?,
            Expr::Any(parts) => parts
                .iter()
                .rev()
                .try_fold("0".into(), |rest, part| choice([self.formula(part)?, "1".into(), rest]))?,
            Expr::At(..) => return Err("a test of a location outside a query".into()),
            _ if expr.is_truth_value() => choice([self.formula(expr)?, "1".into(), "0".into()])?,
            Expr::Unary(op, operand) => match (op, self.term(operand)?) {
                (UnaryOp::Abs, a) => choice([format!("{a} < 0"), format!("(-{a})"), a])?,
                (_, a) => format!("(-{a})"),
            },
            Expr::Binary(op, parts) => match (op, self.term(&parts[0])?, self.term(&parts[1])?) {
                (BinaryOp::Min, a, b) => choice([format!("{a} < {b}"), a, b])?,
                (BinaryOp::Max, a, b) => choice([format!("{a} > {b}"), a, b])?,
                (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem, a, b) => {
                    format!("({a} {} {b})", sign(*op).0)
                }
                _ => return Err(format!("the operator `{}`", sign(*op).0)),
            },
            Expr::Sum(parts) => {
                format!("({})", joined(parts.iter().map(|part| self.term(part)), " + ", "0")?)
            }
            Expr::If(parts) => {
                choice([self.formula(&parts[0])?, self.term(&parts[1])?, self.term(&parts[2])?])?
            }
            Expr::Call(function, _) => {
                return Err(format!(
                    "a call of the function `{}`",
                    self.network.functions[function.index()].name
                ));
            }
            Expr::Unsupported(feature) => return Err(feature.clone()),
            _ => return Err("an assignment inside an expression".into()),
        };
        if text.len() > LONGEST_TERM { Err(too_long()) } else { Ok(text) }
    }

    fn formula(&self, expr: &Expr) -> Text {
        let compare = |a: &Expr, comparison, b: &Expr| {
            Ok(format!("{} {} {}", self.term(a)?, sign(BinaryOp::Compare(comparison)).0, self.term(b)?))
        };
        match expr {
            Expr::Binary(BinaryOp::Compare(comparison), parts) => compare(&parts[0], *comparison, &parts[1]),
            Expr::Unary(UnaryOp::Not, inner) => match &**inner {
                Expr::Binary(BinaryOp::Compare(comparison), parts) => {
                    compare(&parts[0], comparison.negated(), &parts[1])
                }
                inner => compare(inner, Comparison::Eq, &Expr::Const(0)),
            },
            Expr::All(parts) => joined(parts.iter().map(|part| self.formula(part)), " && ", "1 == 1"),
            Expr::Same(places) => {
                let equal = |(a, b)| compare(&Expr::Read(a), Comparison::Eq, &Expr::Read(b));
                joined(self.pairs(places).map(equal), " && ", "1 == 1")
            }
            expr => compare(expr, Comparison::Ne, &Expr::Const(0)),
        }
    }

    /// The scalars of two arrays or records, side by side.
    fn pairs(&self, places: &[Place; 2]) -> impl Iterator<Item = (Place, Place)> {
        let [a, b] = places.clone().map(|place| scalar_places(self.network.type_of(&place), place));
        a.into_iter().zip(b)
    }

    pub fn condition(&self, condition: &Condition) -> Text {
        match condition {
            Condition::Data(expr) => self.formula(expr),
            Condition::Clock(test) => {
                let clocks =
                    joined([&test.clock].into_iter().chain(&test.minus).map(|it| self.clock(it)), " - ", "")?;
                Ok(format!(
                    "{clocks} {} {}",
                    sign(BinaryOp::Compare(test.comparison)).0,
                    self.term(&test.bound)?
                ))
            }
            Condition::All(parts) => joined(parts.iter().map(|part| self.condition(part)), " && ", "1 == 1"),
            _ => Err("an invariant with `||` or `imply` beside a clock".into()),
        }
    }

    pub fn block(&self, block: &[Statement]) -> Text {
        joined(block.iter().map(|statement| self.statement(statement)), "; ", "nop")
    }

    fn statement(&self, statement: &Statement) -> Text {
        match statement {
            Statement::Do(expr) => self.effect(expr),
            Statement::Initialise(id) => self.block(&initialisation(self.network, *id).collect::<Vec<_>>()),
            Statement::If(test, then, otherwise) => {
                branch([self.formula(test)?, self.block(then)?, self.block(otherwise)?])
            }
            Statement::Loop { condition, at_least_once: false, body, step } if step.is_empty() => {
                Ok(format!("while {} do {} end", self.formula(condition)?, self.block(body)?))
            }
            _ => Err("a statement other than an assignment, `if` or `while`".into()),
        }
    }

    fn effect(&self, expr: &Expr) -> Text {
        let assign = |place: &Place, value: &Expr| {
            let value = self.term(value)?;
            self.at(place, &|name| format!("{name} = {value}"), &branch)
        };
        let combined = |place: &Place, op, value| Expr::binary(op, Expr::Read(place.clone()), value);
        match expr {
            // `a = b = 0`
            Expr::Assign(place, None, value)
                if let Expr::Assign(inner, ..) = &**value
                    && is_fixed(place)
                    && is_fixed(inner) =>
            {
                Ok(format!("{}; {}", self.effect(value)?, assign(place, &Expr::Read(inner.clone()))?))
            }
            Expr::Assign(place, None, value) => assign(place, value),
            Expr::Assign(place, Some(op), value) => assign(place, &combined(place, *op, (**value).clone())),
            Expr::PostAdd(place, by) => assign(place, &combined(place, BinaryOp::Add, Expr::Const(*by))),
            Expr::SetClock(clock, from, value) => {
                let parts = from.iter().map(|from| self.clock(from)).chain([self.term(value)]);
                Ok(format!("{} = {}", self.clock(clock)?, joined(parts, " + ", "")?))
            }
            Expr::Copy(places) => {
                let (target, mut indices) = (Address::of(self.network, &places[0])?, Uses::default());
                indices.expr(&target.offset);
                indices.expr(&Address::of(self.network, &places[1])?.offset);
                if indices.variables.contains(&target.variable) {
                    return Err("a copy that changes its own index".into());
                }
                joined(self.pairs(places).map(|(to, from)| assign(&to, &Expr::Read(from))), "; ", "nop")
            }
            Expr::If(parts) => {
                branch([self.formula(&parts[0])?, self.effect(&parts[1])?, self.effect(&parts[2])?])
            }
            pure => self.term(pure).map(|_| "nop".into()),
        }
    }
}

fn is_fixed(place: &Place) -> bool {
    place.path.iter().all(|selector| matches!(selector, Selector::Field(_) | Selector::Index(Expr::Const(_))))
}

fn bisect(
    candidates: &[usize],
    offset: &str,
    leaf: &dyn Fn(usize) -> String,
    choice: &dyn Fn([String; 3]) -> Text,
) -> Text {
    if let [only] = candidates {
        return Ok(leaf(*only));
    }
    let (low, high) = candidates.split_at(candidates.len() / 2);
    let test = format!("{offset} < {}", high[0]);
    let text = choice([test, bisect(low, offset, leaf, choice)?, bisect(high, offset, leaf, choice)?])?;
    if text.len() > LONGEST_TERM { Err(too_long()) } else { Ok(text) }
}

fn too_long() -> String {
    format!("an expression that would take more than {LONGEST_TERM} characters")
}

fn branch([test, then, otherwise]: [String; 3]) -> Text {
    let otherwise = if otherwise == "nop" { String::new() } else { format!(" else {otherwise}") };
    Ok(format!("if {test} then {then}{otherwise} end"))
}

pub(super) fn number(value: i64) -> String {
    if value < 0 { format!("({value})") } else { value.to_string() }
}

fn joined(parts: impl Iterator<Item = Text>, separator: &str, empty: &str) -> Text {
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    Ok(if parts.is_empty() { empty.into() } else { parts.join(separator) })
}
