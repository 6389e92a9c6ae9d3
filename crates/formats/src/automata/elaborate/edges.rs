//! The locations and edges of one process.

use flowproof_timed::model::*;
use hashbrown::HashMap;

use super::scope::Symbol;
use super::types::REAL;
use super::value::{REALS, Value};
use super::{Elaborator, ITEM};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, ExprKind, Name, Quantifier};

/// Where in the file an edge comes from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub at: usize,
    /// The values that its `select` chose, as `i = 1, j = 2`.
    pub selection: String,
}

impl Elaborator<'_> {
    /// Fills in the process that is being instantiated, whose declarations are in scope.
    pub(super) fn automaton(
        &mut self,
        template: &ast::Template,
        process: &mut Process,
    ) -> Result<Vec<Origin>> {
        let ids = template.locations.iter().map(|location| &location.id).chain(&template.branchpoints);
        let mut numbers = HashMap::new();
        for (number, id) in ids.enumerate() {
            self.spend(id.at, ITEM)?;
            if numbers.insert(id.text.as_str(), LocationId::new(number)).is_some() {
                return Err(Flaw::new(id.at, format!("the location `{}` is declared twice", id.text)));
            }
        }
        let number = |id: &Name| {
            let known = numbers.get(id.text.as_str()).copied();
            known.ok_or_else(|| Flaw::new(id.at, format!("there is no location `{}`", id.text)))
        };
        let is_branchpoint = |id: LocationId| id.index() >= template.locations.len();
        for location in &template.locations {
            process.locations.push(self.location(location)?);
        }
        match template.initial.as_ref().map(number).transpose()? {
            Some(initial) if !is_branchpoint(initial) => process.initial.push(initial),
            _ => return Err(Flaw::new(template.name.at, "this template has no initial location")),
        }

        let (mut edges, mut branches) = (Vec::new(), vec![Vec::new(); template.branchpoints.len()]);
        for edge in &template.edges {
            let ends = (number(&edge.source)?, number(&edge.target)?);
            let out = match ends.0.index().checked_sub(template.locations.len()) {
                None => &mut edges,
                Some(branchpoint) => &mut branches[branchpoint],
            };
            self.edges(edge, ends, out)?;
        }
        let mut origins = Vec::new();
        let mut open: Vec<_> = edges.into_iter().rev().map(|edge| (edge, 0)).collect();
        while let Some(((edge, origin, size), passed)) = open.pop() {
            let Some(branchpoint) = edge.target.index().checked_sub(template.locations.len()) else {
                process.edges.push(edge);
                origins.push(origin);
                continue;
            };
            if passed == branches.len() {
                return Err(Flaw::new(origin.at, "this edge leads into a cycle of branchpoints"));
            }
            for (branch, from, more) in branches[branchpoint].iter().rev() {
                self.spend(origin.at, size + more)?;
                open.push(((through(&edge, branch, from.at)?, origin.clone(), size + more), passed + 1));
            }
        }
        Ok(origins)
    }

    /// Lets queries name the locations of the process.
    pub(super) fn name_locations(&mut self, template: &ast::Template, process: ProcessId) -> Result<()> {
        for (number, location) in template.locations.iter().enumerate() {
            if let Some(name) = &location.name {
                self.define(name, Symbol::Locations(vec![(process, LocationId::new(number))]))?;
            }
        }
        Ok(())
    }

    fn location(&mut self, location: &ast::Location) -> Result<Location> {
        let name =
            location.name.as_ref().map_or_else(|| format!("_{}", location.id.text), |it| it.text.clone());
        let mut built = Location { urgency: location.urgency, ..Location::new(name) };
        location.invariant.iter().try_for_each(|invariant| self.invariant(invariant, &mut built))?;
        Ok(built)
    }

    /// Adds to the invariant and the rates of a location.
    pub fn invariant(&mut self, expr: &ast::Expr, location: &mut Location) -> Result<()> {
        let mut parts = vec![std::mem::replace(&mut location.invariant, Condition::TRUE)];
        self.pure("an invariant", |this| this.conjuncts(expr, &mut parts, &mut location.rates))?;
        location.invariant = Condition::all(parts);
        Ok(())
    }

    fn conjuncts(
        &mut self,
        expr: &ast::Expr,
        parts: &mut Vec<Condition>,
        rates: &mut Vec<(Place, Expr)>,
    ) -> Result<()> {
        match &expr.kind {
            ExprKind::Junction(true, inner) => {
                inner.iter().try_for_each(|it| self.conjuncts(it, parts, rates))
            }
            ExprKind::Quantified(Quantifier::Forall, binder, body) => {
                self.for_each(binder, |this, _| this.conjuncts(body, parts, rates)).map(drop)
            }
            ExprKind::Binary(BinaryOp::Compare(Comparison::Eq), sides)
                if let [ast::Expr { kind: ExprKind::Rate(clock), .. }, rate]
                | [rate, ast::Expr { kind: ExprKind::Rate(clock), .. }] = &**sides =>
            {
                self.rate(clock, rate).map(|rate| rates.extend(rate))
            }
            _ => {
                let part = self.condition(expr)?;
                if !part.is_convex() {
                    return Err(Flaw::new(expr.at, "an invariant cannot use `!=` or `||` between clocks"));
                }
                parts.push(part);
                Ok(())
            }
        }
    }

    fn rate(&mut self, clock: &ast::Expr, rate: &ast::Expr) -> Result<Option<(Place, Expr)>> {
        let (place, value) = (self.value(clock)?, self.value(rate)?);
        let rate = match self.load(value) {
            Value::Clocks(_) => Expr::Unsupported(REALS.into()),
            value => self.as_number(value, rate.at)?,
        };
        match place {
            Value::Place(place, _) if *self.network.type_of(&place) == Type::Clock => Ok(Some((place, rate))),
            Value::Place(place, _) if *self.network.type_of(&place) == REAL => Ok(None),
            other => Err(self.mismatch("a clock", &other, clock.at)),
        }
    }

    pub fn guard(&mut self, guard: &ast::Expr) -> Result<Condition> {
        self.pure("a guard", |this| this.condition(guard))
    }

    pub(super) fn channel(&mut self, expr: &ast::Expr) -> Result<Place> {
        match self.pure("a synchronisation", |this| this.value(expr))? {
            Value::Place(place, _) if matches!(self.network.type_of(&place), Type::Channel(_)) => Ok(place),
            other => Err(self.mismatch("a channel", &other, expr.at)),
        }
    }

    /// One edge for each choice of the `select`, with what it has cost.
    fn edges(
        &mut self,
        edge: &ast::Edge,
        (source, target): (LocationId, LocationId),
        out: &mut Vec<(Edge, Origin, usize)>,
    ) -> Result<()> {
        let ranges = edge.select.iter().map(|binder| self.range(&binder.ty)).collect::<Result<Vec<_>>>()?;
        self.spend(edge.at, count(&ranges).saturating_mul(ITEM + ranges.len()))?;
        for values in combinations(&ranges) {
            let (fuel, chosen) = (self.fuel, || edge.select.iter().map(|binder| &binder.name).zip(&values));
            let built = self.scoped(|this| {
                chosen().try_for_each(|(name, &value)| this.define(name, Symbol::Constant(value.into())))?;
                let mut built = Edge::new(source, target);
                if let Some(guard) = &edge.guard {
                    built.guard = this.guard(guard)?;
                }
                if let Some((channel, sends)) = &edge.sync {
                    built.action =
                        if *sends { Action::Send } else { Action::Receive }(this.channel(channel)?);
                }
                edge.update.iter().try_for_each(|update| this.perform(update, &mut built.update))?;
                Ok(built)
            })?;
            if built.guard != Condition::Data(Expr::Const(0)) {
                let selection: Vec<_> =
                    chosen().map(|(name, value)| format!("{} = {value}", name.text)).collect();
                out.push((
                    built,
                    Origin { at: edge.at, selection: selection.join(", ") },
                    ITEM + fuel - self.fuel,
                ));
            }
        }
        Ok(())
    }
}

/// The way through a branchpoint is one transition.
fn through(edge: &Edge, branch: &Edge, at: usize) -> Result<Edge> {
    let action = match (&edge.action, &branch.action) {
        (action, Action::Internal) | (Action::Internal, action) => action.clone(),
        _ => return Err(Flaw::new(at, "the edges before and after a branchpoint cannot both synchronise")),
    };
    if !edge.update.is_empty() && branch.guard != Condition::TRUE {
        return Err(Flaw::unsupported(
            at,
            "a guard after an update and a branchpoint, a statistical feature",
        ));
    }
    Ok(Edge {
        source: edge.source,
        target: branch.target,
        guard: Condition::all([edge.guard.clone(), branch.guard.clone()]),
        action,
        update: [&edge.update[..], &branch.update].concat(),
    })
}

/// The number of ways to pick a value from each range.
pub(super) fn count(ranges: &[(i32, i32)]) -> usize {
    ranges.iter().fold(1, |count, &(min, max)| {
        count.saturating_mul((i64::from(max) - i64::from(min) + 1).max(0) as usize)
    })
}

/// Those ways, with the last value changing fastest.
pub(super) fn combinations(ranges: &[(i32, i32)]) -> impl Iterator<Item = Vec<i32>> {
    let first = ranges.iter().map(|&(min, max)| (min <= max).then_some(min)).collect();
    std::iter::successors(first, move |last: &Vec<i32>| {
        let turning = last.iter().zip(ranges).rposition(|(&value, range)| value < range.1)?;
        let restarted = ranges[turning + 1..].iter().map(|range| range.0);
        Some(last[..turning].iter().copied().chain([last[turning] + 1]).chain(restarted).collect())
    })
}
