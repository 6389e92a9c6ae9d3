//! Connectives, choices and quantifiers.

use flowproof_timed::model::{Condition, Expr, Place, Root, Type, UnaryOp};

use super::Elaborator;
use super::scope::Symbol;
use super::types::{REAL, noun};
use super::value::Value;
use crate::automata::flaw::Result;
use crate::automata::syntax::ast::{self, Binder, Quantifier};

impl Elaborator<'_> {
    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<Condition> {
        let value = self.value(expr)?;
        self.as_condition(value, expr.at)
    }

    pub(super) fn negation(&mut self, operand: &ast::Expr) -> Result<Value> {
        Ok(match self.condition(operand)? {
            Condition::Data(number) => Value::Number(Expr::unary(UnaryOp::Not, number)),
            condition => condition.negated().into(),
        })
    }

    pub(super) fn junction(&mut self, all: bool, parts: &[ast::Expr]) -> Result<Value> {
        let (mut conditions, mut decided) = (Vec::with_capacity(parts.len()), false);
        for part in parts {
            let condition = self.unless(decided, |this| this.condition(part))?;
            if !decided {
                decided = matches!(condition, Condition::Data(Expr::Const(value)) if (value != 0) != all);
                conditions.push(condition);
            }
        }
        Ok(join(all, conditions))
    }

    /// Checks an operand that, if `skipped`, is never evaluated.
    fn unless<T>(&mut self, skipped: bool, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let was_dead = self.dead;
        self.dead |= skipped;
        let result = work(self);
        self.dead = was_dead;
        result
    }

    pub(super) fn choice(&mut self, [test, then, otherwise]: &[ast::Expr; 3]) -> Result<Value> {
        let test = self.number(test)?;
        let known = test.constant().map(|value| value != 0);
        let a = self.unless(known == Some(false), |this| this.value(then))?;
        let b = self.unless(known == Some(true), |this| this.value(otherwise))?;
        match known {
            Some(first) => Ok(if first { a } else { b }),
            None => self.either(test, (a, then.at), (b, otherwise.at)),
        }
    }

    fn either(&mut self, test: Expr, then: (Value, usize), otherwise: (Value, usize)) -> Result<Value> {
        let (a, b) = match (then.0, otherwise.0) {
            (Value::Place(a, first), Value::Place(b, second))
                if let ty = self.network.type_of(&a)
                    && ty == self.network.type_of(&b)
                    && *ty != REAL
                    && (first && second || !ty.is_number()) =>
            {
                let place = Place { root: Root::Either(Box::new((test, a, b))), path: Vec::new() };
                return Ok(Value::Place(place, first && second));
            }
            (a, b) => (self.load(a), self.load(b)),
        };
        Ok(match (a, b) {
            (Value::Real(_), _) | (_, Value::Real(_)) => Value::Real(None),
            (Value::Clocks(_), Value::Number(_) | Value::Clocks(_))
            | (Value::Number(_), Value::Clocks(_)) => Value::Real(None),
            (Value::Effect(a), Value::Effect(b) | Value::Number(b))
            | (Value::Number(a), Value::Effect(b)) => Value::Effect(Expr::choose(test, a, b)),
            (Value::Place(a, _), b) if !matches!(self.network.type_of(&a), Type::Int(..)) => {
                return Err(self.mismatch(&noun(self.network.type_of(&a)), &b, otherwise.1));
            }
            (a, b) => match (self.as_condition(a, then.1)?, self.as_condition(b, otherwise.1)?) {
                (Condition::Data(a), Condition::Data(b)) => Value::Number(Expr::choose(test, a, b)),
                (a, b) => {
                    let test = Condition::Data(test);
                    join(true, vec![Condition::any([test.clone().negated(), a]), Condition::any([test, b])])
                }
            },
        })
    }

    pub(super) fn quantified(
        &mut self,
        quantifier: Quantifier,
        binder: &Binder,
        body: &ast::Expr,
    ) -> Result<Value> {
        if quantifier != Quantifier::Sum {
            let parts = self.for_each(binder, |this, _| this.condition(body))?;
            return Ok(join(quantifier == Quantifier::Forall, parts));
        }
        let values = self.for_each(binder, |this, _| this.value(body).map(|value| this.load(value)))?;
        let (mut fixed, mut terms) = (0_i64, Vec::new());
        for value in values {
            match value {
                Value::Real(_) | Value::Clocks(_) => return Ok(Value::Real(None)),
                Value::Number(Expr::Const(term)) if let Some(sum) = fixed.checked_add(term) => fixed = sum,
                value => terms.push(self.as_number(value, body.at)?),
            }
        }
        if terms.is_empty() {
            return Ok(Value::Number(Expr::Const(fixed)));
        }
        terms.extend((fixed != 0).then_some(Expr::Const(fixed)));
        Ok(Value::Number(Expr::Sum(terms)))
    }

    /// Does `work` with the binder's name standing for each of its values.
    pub(super) fn for_each<T>(
        &mut self,
        binder: &Binder,
        mut work: impl FnMut(&mut Self, i32) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (min, max) = self.range(&binder.ty)?;
        self.spend(binder.name.at, super::edges::count(&[(min, max)]))?;
        self.scoped(|this| {
            let bound = |value: i32| {
                let scope = this.scopes.last_mut().expect("it was just opened");
                scope.entry_ref(binder.name.text.as_str()).insert(Symbol::Constant(value.into()));
                work(this, value)
            };
            (min..=max).map(bound).collect()
        })
    }
}

fn join(all: bool, parts: Vec<Condition>) -> Value {
    match if all { Condition::all(parts) } else { Condition::any(parts) } {
        Condition::Data(number) => Value::Number(number.truth()),
        condition => Value::Condition(condition),
    }
}
