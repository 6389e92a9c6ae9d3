//! The terms for conditions, expressions and statements, and what those say about sorts.

use super::Translator;
use crate::model::{
    BinaryOp, Comparison, Condition, Expr, FunctionId, Operand, Place, Root, Selector, Statement, Type,
    UnaryOp, VariableId,
};
use crate::symmetry::sorts::{Shape, SortId, Sorts};
use crate::symmetry::terms::{Label, Point, TermId};

impl<'a> Translator<'a> {
    pub(super) fn condition(&mut self, condition: &'a Condition) -> TermId {
        match condition {
            Condition::Data(expr) => self.truth(expr),
            Condition::Clock(test) => {
                let clocks =
                    self.each(("clocks", 0), [&test.clock].into_iter().chain(&test.minus), |it, clock| {
                        it.place(clock).0
                    });
                let parts = [clocks, self.rigid(&test.bound)];
                self.list(("clock test", test.comparison as i64), &parts)
            }
            Condition::All(parts) => self.any_order(("all", 1), parts, Self::condition),
            Condition::Any(parts) => self.any_order(("any", 1), parts, Self::condition),
            Condition::Deadlock(stuck) => self.list(("deadlock", (*stuck).into()), &[]),
        }
    }

    pub(super) fn place(&mut self, place: &'a Place) -> (TermId, Shape, &'a Type) {
        let (root, mut shape, mut ty) = match &place.root {
            Root::Variable(id) => (
                self.point(Point::Variable(id.index())),
                self.shapes[id.index()].clone(),
                &self.network.variable(*id).ty,
            ),
            Root::Result(function, operands) => {
                let result = self.network.result_of(*function);
                (
                    self.call(*function, operands),
                    self.shapes[result.index()].clone(),
                    &self.network.variable(result).ty,
                )
            }
            Root::Either(either) => {
                let (condition, then, otherwise) =
                    (self.truth(&either.0), self.place(&either.1), self.place(&either.2));
                self.sorts.unite_shapes((&then.1, then.2), (&otherwise.1, otherwise.2));
                (self.list(("either", 0), &[condition, then.0, otherwise.0]), then.1, then.2)
            }
        };
        let mut parts = vec![root];
        for selector in &place.path {
            let (part, inner) = match (selector, shape, ty) {
                (Selector::Index(index), Shape::Array(sort, element), &Type::Array { first, length, .. }) => {
                    let (min, max) = match index {
                        Expr::Const(value) => (*value, *value),
                        Expr::Read(place) => (
                            self.network.type_of(place).range().0.into(),
                            self.network.type_of(place).range().1.into(),
                        ),
                        _ => (i64::MIN, i64::MAX),
                    };
                    self.hazards +=
                        usize::from(min < first.into() || max >= i64::from(first) + length as i64);
                    (self.of_sort(index, sort), *element)
                }
                (Selector::Field(field), Shape::Record(mut fields), _) => {
                    (self.number(*field), fields.swap_remove(*field))
                }
                _ => panic!("{selector:?} does not apply to {ty:?}"),
            };
            parts.push(part);
            (shape, ty) = (inner, ty.select(selector));
        }
        (self.list(("place", 0), &parts), shape, ty)
    }

    pub(super) fn rigid(&mut self, expr: &'a Expr) -> TermId {
        self.of_sort(expr, Sorts::RIGID)
    }

    /// To be true is to differ from 0.
    fn truth(&mut self, expr: &'a Expr) -> TermId {
        if expr.is_truth_value() {
            return self.rigid(expr);
        }
        let sort = self.sorts.fresh();
        let parts = [self.of_sort(expr, sort), self.constant(sort, 0)];
        self.list(("differs", 0), &parts)
    }

    fn of_sort(&mut self, expr: &'a Expr, sort: SortId) -> TermId {
        let (term, own) = match expr {
            Expr::Const(value) => return self.constant(sort, *value),
            Expr::Read(place) => {
                let (term, shape, _) = self.place(place);
                (term, shape.sort())
            }
            Expr::If(parts) => {
                let parts =
                    [self.truth(&parts[0]), self.of_sort(&parts[1], sort), self.of_sort(&parts[2], sort)];
                return self.list(("if", 0), &parts);
            }
            Expr::Assign(place, None, value) => {
                self.hazards += 1;
                let (target, shape, _) = self.place(place);
                let parts = [target, self.of_sort(value, shape.sort())];
                (self.list(("assign", 0), &parts), shape.sort())
            }
            Expr::Call(function, operands) => {
                let result = self.network.functions[function.index()].result;
                (
                    self.call(*function, operands),
                    result.map_or(Sorts::RIGID, |id| self.shapes[id.index()].sort()),
                )
            }
            _ => (self.calculation(expr), Sorts::RIGID),
        };
        self.sorts.unite(own, sort);
        term
    }

    /// An expression whose value is no identity.
    fn calculation(&mut self, expr: &'a Expr) -> TermId {
        match expr {
            Expr::At(process, location) => {
                let process = self.point(Point::Process(process.index()));
                self.list(("at", location.index() as i64), &[process])
            }
            Expr::Unary(UnaryOp::Not, operand) => self.each(("not", 0), [&**operand], Self::truth),
            Expr::Unary(op, operand) => self.each(("unary", *op as i64), [&**operand], Self::rigid),
            Expr::Binary(BinaryOp::Compare(comparison @ (Comparison::Eq | Comparison::Ne)), sides) => {
                let sort = self.sorts.fresh();
                self.any_order(("equality", *comparison as i64), &**sides, |it, side| it.of_sort(side, sort))
            }
            Expr::Binary(BinaryOp::Add, _) | Expr::Sum(_) => {
                let (mut work, mut summands) = (vec![expr], Vec::new());
                while let Some(expr) = work.pop() {
                    match expr {
                        Expr::Binary(BinaryOp::Add, sides) => work.extend(sides.iter().rev()),
                        Expr::Sum(parts) => work.extend(parts.iter().rev()),
                        summand => summands.push(summand),
                    }
                }
                self.any_order(("sum", 0), summands, Self::rigid)
            }
            Expr::Binary(op, sides) => {
                self.hazards += usize::from(!matches!(
                    op,
                    BinaryOp::Compare(_) | BinaryOp::Sub | BinaryOp::Min | BinaryOp::Max
                ));
                self.each(("binary", op.number()), &**sides, Self::rigid)
            }
            Expr::All(parts) => self.any_order(("all", 0), parts, Self::truth),
            Expr::Any(parts) => self.any_order(("any", 0), parts, Self::truth),
            Expr::Assign(place, op, value) => {
                self.change(("combine", op.map_or(-1, BinaryOp::number)), &[place], Some(value))
            }
            Expr::PostAdd(place, by) => self.change(("post add", *by), &[place], None),
            Expr::SetClock(clock, from, value) => self.change(
                ("set clock", 0),
                &[clock].into_iter().chain(from.as_deref()).collect::<Vec<_>>(),
                Some(value),
            ),
            Expr::Copy(places) | Expr::Same(places) => {
                let copies = matches!(expr, Expr::Copy(_));
                self.hazards += usize::from(copies);
                let (to, from) = (self.place(&places[0]), self.place(&places[1]));
                self.sorts.unite_shapes((&to.1, to.2), (&from.1, from.2));
                self.list(("copy or compare", copies.into()), &[to.0, from.0])
            }
            Expr::Unsupported(_) => self.change(("unsupported", 0), &[], None),
            Expr::Const(_) | Expr::Read(_) | Expr::If(_) | Expr::Call(..) => self.rigid(expr),
        }
    }

    /// An effect that does sums.
    fn change(&mut self, label: Label, places: &[&'a Place], value: Option<&'a Expr>) -> TermId {
        self.hazards += 1;
        let mut parts = Vec::new();
        for place in places {
            let (term, shape, _) = self.place(place);
            self.sorts.unite(shape.sort(), Sorts::RIGID);
            parts.push(term);
        }
        parts.extend(value.map(|value| self.rigid(value)));
        self.list(label, &parts)
    }

    fn call(&mut self, id: FunctionId, operands: &'a [Operand]) -> TermId {
        self.hazards += 1;
        let arguments = self.network.functions[id.index()].parameters.iter().zip(operands);
        let arguments = self
            .each(("arguments", 0), arguments, |it, (&parameter, operand)| it.operand(operand, parameter));
        let function = self.point(Point::Function(id.index()));
        self.list(("call", 0), &[function, arguments])
    }

    /// What is passed into the variable `into`.
    fn operand(&mut self, operand: &'a Operand, into: VariableId) -> TermId {
        let shape = self.shapes[into.index()].clone();
        match operand {
            Operand::Value(value) => self.of_sort(value, shape.sort()),
            Operand::Place(place) => {
                let (term, own, ty) = self.place(place);
                self.sorts.unite_shapes((&own, ty), (&shape, &self.network.variable(into).ty));
                term
            }
        }
    }

    fn effect(&mut self, expr: &'a Expr) -> TermId {
        let unused = self.sorts.fresh();
        self.of_sort(expr, unused)
    }

    pub(super) fn block(&mut self, statements: &'a [Statement], result: Option<VariableId>) -> TermId {
        self.each(("block", 0), statements, |it, statement| {
            let (label, parts) = match statement {
                Statement::Do(expr) => return it.effect(expr),
                Statement::Initialise(id) => {
                    (("initialise", 0), vec![it.point(Point::Variable(id.index())), it.initial_value(*id)])
                }
                Statement::If(condition, then, otherwise) => (
                    ("branch", 0),
                    vec![it.truth(condition), it.block(then, result), it.block(otherwise, result)],
                ),
                Statement::Loop { condition, at_least_once, body, step } => (
                    ("loop", (*at_least_once).into()),
                    vec![
                        it.truth(condition),
                        it.block(body, result),
                        it.each(("step", 0), step, Self::effect),
                    ],
                ),
                Statement::ForEach(id, body) => {
                    // It takes the values in their order.
                    it.sorts.unite(it.shapes[id.index()].sort(), Sorts::RIGID);
                    (("for each", 0), vec![it.point(Point::Variable(id.index())), it.block(body, result)])
                }
                Statement::Break => (("break", 0), Vec::new()),
                Statement::Continue => (("continue", 0), Vec::new()),
                Statement::Return(operand) => (
                    ("return", 0),
                    Vec::from_iter(
                        operand.as_ref().zip(result).map(|(operand, into)| it.operand(operand, into)),
                    ),
                ),
            };
            it.list(label, &parts)
        })
    }
}
