//! Queries, and the members of processes, which only they can name.

use flowproof_timed::model::{Comparison, Condition, Expr, Quantity, Query, Type};

use super::calls::count_arguments;
use super::edges::{combinations, count};
use super::scope::{Family, Symbol};
use super::value::Value;
use super::{Context, Elaborator};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, ExprKind, Name};
use crate::names::nearest;

enum Picked {
    One(usize),
    /// One of a family, by arguments that are not all constants.
    Varying(Family, Vec<Expr>),
}

impl Elaborator<'_> {
    pub fn query(&mut self, query: &ast::Query) -> Result<Query> {
        self.context = Context::Query;
        self.pure("a query", |this| {
            Ok(match query {
                ast::Query::Possibly(goal) => Query::Possibly(this.condition(goal)?),
                ast::Query::Invariantly(always) => Query::Invariantly(this.condition(always)?),
                ast::Query::PotentiallyAlways(always) => Query::PotentiallyAlways(this.condition(always)?),
                ast::Query::Eventually(goal) => Query::Eventually(this.condition(goal)?),
                ast::Query::LeadsTo(cause, effect) => {
                    Query::LeadsTo(this.condition(cause)?, this.condition(effect)?)
                }
                ast::Query::Extreme(objective, condition, quantities) => Query::Extreme(
                    *objective,
                    condition.as_ref().map_or(Ok(Condition::TRUE), |it| this.condition(it))?,
                    quantities.iter().map(|it| this.quantity(it)).collect::<Result<_>>()?,
                ),
            })
        })
    }

    fn quantity(&mut self, expr: &ast::Expr) -> Result<Quantity> {
        match self.value(expr)? {
            Value::Place(place, _) if *self.network.type_of(&place) == Type::Clock => {
                Ok(Quantity::Clock(place))
            }
            Value::Clocks(_) => {
                Err(Flaw::unsupported(expr.at, "the extreme of a sum or a difference with a clock"))
            }
            value => self.as_number(value, expr.at).map(Quantity::Data),
        }
    }

    /// `whole.member`, unless `whole` is no process.
    pub(super) fn process_member(&mut self, whole: &ast::Expr, member: &Name) -> Result<Option<Value>> {
        match self.pick(whole)? {
            Some(Picked::One(process))
                if !self.names.members[process].contains_key(&member.text)
                    && let Some(value) = self.dotted_name(whole, member)? =>
            {
                Ok(Some(value))
            }
            Some(Picked::One(process)) => self.member_of(process, member).map(Some),
            Some(Picked::Varying(family, arguments)) => {
                self.varying_member(family, &arguments, member).map(Some)
            }
            None => self.dotted_name(whole, member),
        }
    }

    /// The process that `expr` names, if it does.
    fn pick(&mut self, expr: &ast::Expr) -> Result<Option<Picked>> {
        let (name, arguments) = match &expr.kind {
            ExprKind::Name(name) => (name, &[][..]),
            ExprKind::Call(name, arguments) => (&name.text, &arguments[..]),
            _ => return Ok(None),
        };
        let Some(family) = self.names.families.get(name).cloned() else { return Ok(None) };
        count_arguments(&Name { text: name.clone(), at: expr.at }, family.ranges.len(), arguments.len())?;
        let arguments = arguments.iter().map(|argument| self.number(argument)).collect::<Result<Vec<_>>>()?;
        if count(&family.ranges) == 0 {
            return Err(Flaw::new(
                expr.at,
                format!("there is no process `{name}`, since a range of it is empty"),
            ));
        }
        let mut offset = 0;
        for (argument, &(min, max)) in arguments.iter().zip(&family.ranges) {
            let Some(value) = argument.constant() else {
                return Ok(Some(Picked::Varying(family, arguments)));
            };
            let clamped = value.clamp(min.into(), max.into());
            if clamped != value && !self.dead {
                let message =
                    format!("there is no such process: {value} is outside the range {min} to {max}");
                return Err(Flaw::new(expr.at, message));
            }
            offset = offset * count(&[(min, max)]) + (clamped - i64::from(min)) as usize;
        }
        Ok(Some(Picked::One(family.first + offset)))
    }

    fn member_of(&mut self, process: usize, member: &Name) -> Result<Value> {
        let symbol = self.member_symbol(process, member)?;
        self.symbol_value(symbol, &member.text, member.at)
    }

    fn member_symbol(&self, process: usize, member: &Name) -> Result<Symbol> {
        let members = &self.names.members[process];
        members.get(&member.text).cloned().ok_or_else(|| {
            let name = &self.network.processes[process].name;
            Flaw::new(member.at, format!("{name} has no location or variable `{}`", member.text))
                .with_help(nearest(&member.text, members.keys().map(String::as_str)))
        })
    }

    /// `P(i).member` for a variable `i`.
    fn varying_member(&mut self, family: Family, arguments: &[Expr], member: &Name) -> Result<Value> {
        let (mut cases, mut terms) = (Vec::new(), Vec::new());
        if !arguments.iter().all(|it| matches!(it, Expr::Const(_) | Expr::Read(_))) {
            return Err(Flaw::unsupported(
                member.at,
                "a process that is picked by a computation on variables",
            ));
        }
        for (values, process) in combinations(&family.ranges).zip(family.first..) {
            self.spend(member.at, 8 * arguments.len())?;
            let equal = |(argument, value): (&Expr, i32)| {
                Expr::compare(argument.clone(), Comparison::Eq, Expr::Const(value.into()))
            };
            let case = Expr::all(arguments.iter().zip(values).map(equal));
            let value = self.member_of(process, member)?;
            let Value::Number(number) = self.load(value) else {
                return Err(Flaw::unsupported(
                    member.at,
                    "a clock or an array of a process that a variable picks",
                ));
            };
            terms.push(Expr::choose(case.clone(), number, Expr::Const(0)));
            cases.push(case);
        }
        let missing = Expr::Unsupported("a query about a process that does not exist".into());
        Ok(Value::Number(Expr::choose(Expr::any(cases), Expr::Sum(terms), missing)))
    }

    /// `Process.function(arguments)`.
    pub(super) fn method(
        &mut self,
        whole: &ast::Expr,
        name: &Name,
        arguments: &[ast::Expr],
    ) -> Result<Value> {
        if self.context == Context::Query
            && let Some(Picked::One(process)) = self.pick(whole)?
            && let Symbol::Function(function) = self.member_symbol(process, name)?
        {
            return self.call(name, arguments, Some(function));
        }
        Err(Flaw::new(name.at, format!("`{}` is not a function that can be called here", name.text)))
    }

    /// A name of another format that has dots in it.
    fn dotted_name(&mut self, mut whole: &ast::Expr, member: &Name) -> Result<Option<Value>> {
        let mut parts = vec![member.text.as_str()];
        while let ExprKind::Member(inner, part) = &whole.kind {
            parts.push(&part.text);
            whole = inner;
        }
        let ExprKind::Name(first) = &whole.kind else { return Ok(None) };
        let name = parts.iter().rev().fold(first.clone(), |name, part| name + "." + part);
        let symbol = self.names.globals.get(&name).cloned();
        symbol.map(|symbol| self.symbol_value(symbol, &name, whole.at)).transpose()
    }
}
