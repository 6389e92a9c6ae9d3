//! Expressions: names, elements and fields here, and the way to the other kinds.

use flowproof_timed::model::{Condition, Expr, Selector, Type, UnaryOp};

use super::scope::{Symbol, in_any};
use super::value::Value;
use super::{Context, Elaborator};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, ExprKind, Name};
use crate::names::nearest;

impl Elaborator<'_> {
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Result<Value> {
        self.spend(expr.at, 1)?;
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let value = self.value_by_kind(expr);
        self.depth -= 1;
        value
    }

    fn value_by_kind(&mut self, expr: &ast::Expr) -> Result<Value> {
        let at = expr.at;
        match &expr.kind {
            ExprKind::Integer(value) => Ok(Value::Number(Expr::Const(*value))),
            ExprKind::Real(value) => Ok(Value::Real(*value)),
            ExprKind::Name(name) => self.named(name, at),
            ExprKind::Deadlock if self.context == Context::Query => Ok(Condition::Deadlock(true).into()),
            ExprKind::Deadlock => Err(Flaw::new(at, "`deadlock` can only stand in a query")),
            ExprKind::Member(whole, member) => self.member(whole, member),
            ExprKind::Index(parts) => self.element(&parts[0], &parts[1]),
            ExprKind::Call(name, arguments) => self.call(name, arguments, None),
            ExprKind::Method(whole, name, arguments) => self.method(whole, name, arguments),
            ExprKind::Rate(clock) => self.value(clock).map(|_| Value::Real(None)),
            ExprKind::Unary(UnaryOp::Not, operand) => self.negation(operand),
            ExprKind::Unary(_, operand) => self.minus(operand),
            ExprKind::Binary(op, operands) => self.binary(*op, operands),
            ExprKind::Junction(all, parts) => self.junction(*all, parts),
            ExprKind::Sum(terms) => self.sum(terms),
            ExprKind::If(parts) => self.choice(parts),
            ExprKind::Assign(op, sides) => self.assignment(*op, &sides[0], &sides[1]),
            ExprKind::PostAdd(target, by) => self.post_add(target, *by),
            ExprKind::Quantified(quantifier, binder, body) => self.quantified(*quantifier, binder, body),
            ExprKind::List(_) => Err(Flaw::new(at, "braces can only initialise an array or a struct")),
        }
    }

    fn named(&mut self, name: &str, at: usize) -> Result<Value> {
        let symbol = self.look_up(name, at)?;
        self.symbol_value(symbol, name, at)
    }

    pub(super) fn symbol_value(&mut self, symbol: Symbol, name: &str, at: usize) -> Result<Value> {
        let is = |what| Err(Flaw::new(at, format!("`{name}` is {what}")));
        match symbol {
            Symbol::Constant(value) => Ok(Value::Number(Expr::Const(value))),
            Symbol::Real(value) => Ok(Value::Real(value)),
            Symbol::Place(place, writable) => {
                self.note_read(&place);
                Ok(Value::Place(place, writable))
            }
            Symbol::Locations(locations) if self.context == Context::Query => {
                self.spend(at, locations.len() - 1)?;
                self.effects.reads_state = true;
                Ok(Value::Number(in_any(&locations)))
            }
            Symbol::Locations(_) => is("a location, which only a query can test"),
            Symbol::Type(_) => is("a type, not a value"),
            Symbol::Function(_) => is("a function, and needs parentheses"),
            Symbol::Ambiguous => is("the name of a variable and of something else; rename one of them"),
        }
    }

    fn element(&mut self, array: &ast::Expr, index: &ast::Expr) -> Result<Value> {
        match self.value(array)? {
            Value::Place(place, writable) if matches!(self.network.type_of(&place), Type::Array { .. }) => {
                Ok(Value::Place(place.select(Selector::Index(self.number(index)?)), writable))
            }
            other => Err(self.mismatch("an array", &other, array.at)),
        }
    }

    fn member(&mut self, whole: &ast::Expr, member: &Name) -> Result<Value> {
        if self.context == Context::Query
            && let Some(value) = self.process_member(whole, member)?
        {
            return Ok(value);
        }
        let value = self.value(whole)?;
        if let Value::Place(place, writable) = &value
            && let Type::Record(fields) = self.network.type_of(place)
        {
            let field = fields.iter().position(|(name, _)| *name == member.text).ok_or_else(|| {
                Flaw::new(member.at, format!("this struct has no field `{}`", member.text))
                    .with_help(nearest(&member.text, fields.iter().map(|(name, _)| name.as_str())))
            })?;
            return Ok(Value::Place(place.clone().select(Selector::Field(field)), *writable));
        }
        Err(self.mismatch("a struct", &value, whole.at))
    }
}
