//! Which variables, functions and locations a piece of a network mentions.

use std::collections::BTreeSet;

use super::*;

/// What the pieces that it has been shown mention.
#[derive(Debug, Default)]
pub struct Uses {
    /// Those that are read or written.
    pub variables: BTreeSet<VariableId>,
    /// Those that are called.
    pub functions: BTreeSet<FunctionId>,
    /// Those that are tested.
    pub locations: BTreeSet<(ProcessId, LocationId)>,
}

impl Uses {
    /// Looks at a place.
    pub fn place(&mut self, place: &Place) {
        match &place.root {
            Root::Variable(id) => _ = self.variables.insert(*id),
            Root::Result(function, operands) => self.call(*function, operands),
            Root::Either(either) => {
                self.expr(&either.0);
                self.place(&either.1);
                self.place(&either.2);
            }
        }
        for selector in &place.path {
            if let Selector::Index(index) = selector {
                self.expr(index);
            }
        }
    }

    fn call(&mut self, function: FunctionId, operands: &[Operand]) {
        self.functions.insert(function);
        operands.iter().for_each(|operand| self.operand(operand));
    }

    fn operand(&mut self, operand: &Operand) {
        match operand {
            Operand::Value(value) => self.expr(value),
            Operand::Place(place) => self.place(place),
        }
    }

    /// Looks at an expression.
    pub fn expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Const(_) | Expr::Unsupported(_) => {}
            Expr::At(process, location) => _ = self.locations.insert((*process, *location)),
            Expr::Read(place) | Expr::PostAdd(place, _) => self.place(place),
            Expr::Unary(_, operand) => self.expr(operand),
            Expr::Binary(_, parts) => parts.iter().for_each(|part| self.expr(part)),
            Expr::If(parts) => parts.iter().for_each(|part| self.expr(part)),
            Expr::All(parts) | Expr::Any(parts) | Expr::Sum(parts) => {
                parts.iter().for_each(|it| self.expr(it))
            }
            Expr::Copy(places) | Expr::Same(places) => places.iter().for_each(|place| self.place(place)),
            Expr::Assign(place, _, value) => {
                self.place(place);
                self.expr(value);
            }
            Expr::SetClock(clock, from, value) => {
                [clock].into_iter().chain(from.as_deref()).for_each(|place| self.place(place));
                self.expr(value);
            }
            Expr::Call(function, operands) => self.call(*function, operands),
        }
    }

    /// Looks at a condition.
    pub fn condition(&mut self, condition: &Condition) {
        match condition {
            Condition::Data(expr) => self.expr(expr),
            Condition::Clock(test) => {
                [&test.clock].into_iter().chain(&test.minus).for_each(|clock| self.place(clock));
                self.expr(&test.bound);
            }
            Condition::All(parts) | Condition::Any(parts) => parts.iter().for_each(|it| self.condition(it)),
            Condition::Deadlock(_) => {}
        }
    }

    /// Looks at statements.
    pub fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Do(expr) => self.expr(expr),
                Statement::Initialise(id) => _ = self.variables.insert(*id),
                Statement::If(condition, then, otherwise) => {
                    self.expr(condition);
                    self.block(then);
                    self.block(otherwise);
                }
                Statement::Loop { condition, body, step, .. } => {
                    [condition].into_iter().chain(step).for_each(|expr| self.expr(expr));
                    self.block(body);
                }
                Statement::ForEach(id, body) => {
                    self.variables.insert(*id);
                    self.block(body);
                }
                Statement::Return(operand) => operand.iter().for_each(|operand| self.operand(operand)),
                Statement::Break | Statement::Continue => {}
            }
        }
    }

    /// Looks at the locations and edges of a process.
    pub fn process(&mut self, process: &Process) {
        for location in &process.locations {
            self.condition(&location.invariant);
            for (clock, rate) in &location.rates {
                self.place(clock);
                self.expr(rate);
            }
        }
        for edge in &process.edges {
            self.condition(&edge.guard);
            if let Action::Send(channel) | Action::Receive(channel) = &edge.action {
                self.place(channel);
            }
            self.block(&edge.update);
        }
    }

    pub(crate) fn query(&mut self, query: &Query) {
        let (Query::Possibly(first)
        | Query::Invariantly(first)
        | Query::PotentiallyAlways(first)
        | Query::Eventually(first)
        | Query::LeadsTo(first, _)
        | Query::Extreme(_, first, _)) = query;
        self.condition(first);
        match query {
            Query::LeadsTo(_, second) => self.condition(second),
            Query::Extreme(.., quantities) => quantities.iter().for_each(|quantity| match quantity {
                Quantity::Data(expr) => self.expr(expr),
                Quantity::Clock(clock) => self.place(clock),
            }),
            _ => {}
        }
    }

    /// Adds what the functions that are called use.
    pub fn through_calls(mut self, network: &Network) -> Self {
        // A function calls only earlier ones.
        let mut next = self.functions.last().copied();
        while let Some(function) = next {
            self.block(&network.functions[function.index()].body);
            next = self.functions.range(..function).next_back().copied();
        }
        self
    }
}
