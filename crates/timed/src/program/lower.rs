//! From the model's expressions to [`Code`].

use super::code::Index;
use super::{Address, Base, Code, Layout, Pass, Site, Step, Test};
use crate::model::{
    BinaryOp, ClockTest, Comparison, Condition, Expr, FunctionId, Location, Network, Operand, Place, Root,
    Selector, Statement, Storage, Type, UnaryOp, VariableId,
};
use crate::zone::{Bound, Clock, Constraint};

pub(crate) struct Lowering<'a> {
    pub network: &'a Network,
    pub layout: &'a Layout,
}

impl Lowering<'_> {
    fn first_cell(&self, variable: VariableId) -> usize {
        self.layout.cells_of(variable).start
    }

    fn root_variable(&self, place: &Place) -> VariableId {
        match &place.root {
            Root::Variable(id) => *id,
            Root::Result(function, _) => self.network.result_of(*function),
            Root::Either(either) => self.root_variable(&either.1),
        }
    }

    pub fn address(&self, place: &Place) -> Address {
        let array = self.root_variable(place);
        let (variable, cell) = (self.network.variable(array), self.first_cell(array));
        let (base, offset, mut ty) = match &place.root {
            Root::Variable(_) if variable.storage == Storage::Reference => {
                (Base::Pointer(cell), 0, &variable.ty)
            }
            Root::Variable(_) => (Base::Zero, cell, &variable.ty),
            Root::Result(function, operands) => {
                (Base::After(self.call(*function, operands)), cell, &variable.ty)
            }
            Root::Either(either) => {
                let (condition, then, otherwise) = &**either;
                let either = (self.expr(condition), self.address(then), self.address(otherwise));
                (Base::Either(Box::new(either)), 0, self.network.type_of(then))
            }
        };
        let mut address = Address { base, offset, indices: Vec::new() };
        for selector in &place.path {
            match (selector, ty) {
                (Selector::Index(index), Type::Array { element, first, length }) => {
                    let (first, length, stride) = (i64::from(*first), *length, element.size());
                    match self.expr(index) {
                        Code::Const(i) if (first..first + length as i64).contains(&i) => {
                            address.offset += (i - first) as usize * stride;
                        }
                        value => address.indices.push(Index { value, first, length, stride, array }),
                    }
                }
                (Selector::Field(field), _) => address.offset += ty.offset_of(*field),
                (Selector::Index(_), _) => {}
            }
            ty = ty.select(selector);
        }
        address
    }

    pub fn read(&self, place: &Place) -> Code {
        let address = self.address(place);
        let Some(cell) = address.as_fixed() else { return Code::LoadAt(Box::new(address)) };
        let constant = self.network.variable(self.root_variable(place)).storage == Storage::Constant;
        if constant || self.layout.cells[cell].min == self.layout.cells[cell].max {
            Code::Const(self.layout.initial[cell].into())
        } else {
            Code::Load(cell)
        }
    }

    pub fn expr(&self, expr: &Expr) -> Code {
        let list = |parts: &[Expr]| parts.iter().map(|part| self.expr(part)).collect();
        let blocks = |places: &[Place; 2]| Box::new(places.each_ref().map(|place| self.address(place)));
        match expr {
            Expr::Const(value) => Code::Const(*value),
            Expr::Read(place) => self.read(place),
            Expr::At(process, location) => {
                let location = location.index() as i32;
                Code::Within { cell: process.index(), min: location, max: location, inside: true }
            }
            Expr::Unary(op, operand) => unary(*op, self.expr(operand)),
            Expr::Binary(op, operands) => binary(*op, self.expr(&operands[0]), self.expr(&operands[1])),
            Expr::All(parts) => Code::All(list(parts)),
            Expr::Any(parts) => Code::Any(list(parts)),
            Expr::Sum(parts) => Code::Sum(list(parts)),
            Expr::If(parts) => Code::If(Box::new(parts.each_ref().map(|part| self.expr(part)))),
            Expr::Assign(place, op, value) => assign(self.address(place), *op, self.expr(value), false),
            Expr::PostAdd(place, by) => {
                assign(self.address(place), Some(BinaryOp::Add), Code::Const(*by), true)
            }
            Expr::Copy(places) => Code::Copy(blocks(places), self.network.type_of(&places[0]).size()),
            Expr::Same(places) => Code::Same(blocks(places), self.network.type_of(&places[0]).size()),
            Expr::SetClock(clock, from, value) => Code::SetClock(Box::new([
                self.read(clock),
                self.clock_or_zero(from.as_deref()),
                self.expr(value),
            ])),
            Expr::Call(function, operands) => self.call(*function, operands),
            Expr::Unsupported(feature) => Code::Unsupported(feature.clone()),
        }
    }

    fn clock_or_zero(&self, clock: Option<&Place>) -> Code {
        clock.map_or(Code::Const(0), |clock| self.read(clock))
    }

    fn call(&self, id: FunctionId, operands: &[Operand]) -> Code {
        let function = &self.network.functions[id.index()];
        let argument = |(&parameter, operand): (&VariableId, &Operand)| {
            let cells = self.layout.cells_of(parameter);
            let pass = match operand {
                Operand::Value(value) => Pass::Value(self.expr(value)),
                Operand::Place(place) if self.network.variable(parameter).storage == Storage::Reference => {
                    Pass::Reference(self.address(place))
                }
                Operand::Place(place) => Pass::Cells(self.address(place), cells.len()),
            };
            (cells.start, pass)
        };
        Code::Call {
            function: id.index(),
            arguments: function.parameters.iter().zip(operands).map(argument).collect(),
            result: function.result.map(|result| self.first_cell(result)),
        }
    }

    /// `result` is where a `return` stores its operand.
    pub fn block(&self, statements: &[Statement], result: Option<VariableId>) -> Vec<Step> {
        let mut steps = Vec::new();
        for statement in statements {
            let step = match statement {
                Statement::Do(expr) => self.effect(expr),
                Statement::Initialise(variable) => Step::Initialise(self.layout.cells_of(*variable)),
                Statement::If(condition, then, otherwise) => {
                    Step::If(self.expr(condition), self.block(then, result), self.block(otherwise, result))
                }
                Statement::Loop { condition, at_least_once, body, step } => Step::Loop {
                    condition: self.expr(condition),
                    at_least_once: *at_least_once,
                    body: self.block(body, result),
                    step: step.iter().map(|expr| self.effect(expr)).collect(),
                },
                Statement::ForEach(variable, body) => {
                    Step::ForEach(self.first_cell(*variable), self.block(body, result))
                }
                Statement::Break => Step::Break,
                Statement::Continue => Step::Continue,
                Statement::Return(operand) => {
                    if let (Some(operand), Some(result)) = (operand, result) {
                        steps.push(Step::Do(self.store_result(result, operand)));
                    }
                    Step::Return
                }
            };
            steps.push(step);
        }
        steps
    }

    fn store_result(&self, result: VariableId, operand: &Operand) -> Code {
        let cells = self.layout.cells_of(result);
        let target = Address::fixed(cells.start);
        match operand {
            Operand::Value(value) => assign(target, None, self.expr(value), false),
            Operand::Place(place) => Code::Copy(Box::new([target, self.address(place)]), cells.len()),
        }
    }

    fn effect(&self, expr: &Expr) -> Step {
        let code = self.expr(expr);
        match &code {
            Code::SetClock(operands) => match **operands {
                [Code::Const(clock), Code::Const(0), Code::Const(0)] => Step::Reset(Clock(clock as u32)),
                _ => Step::Do(code),
            },
            _ => Step::Do(code),
        }
    }

    pub fn test(&self, condition: &Condition) -> Test {
        match condition {
            Condition::Data(expr) => Test::Data(self.expr(expr)),
            Condition::Clock(test) => self.clock_test(test),
            Condition::All(parts) => {
                let conjuncts = |part| match self.test(part) {
                    Test::All(inner) => inner,
                    test => vec![test],
                };
                Test::All(parts.iter().flat_map(conjuncts).collect())
            }
            Condition::Any(parts) => Test::Any(parts.iter().map(|part| self.test(part)).collect()),
            Condition::Deadlock(stuck) => Test::Deadlock(*stuck),
        }
    }

    fn clock_test(&self, test: &ClockTest) -> Test {
        let (clock, minus) = (self.read(&test.clock), self.clock_or_zero(test.minus.as_ref()));
        let bound = self.expr(&test.bound);
        let below = |strict| difference([clock.clone(), minus.clone(), bound.clone()], strict);
        let above = |strict| {
            difference([minus.clone(), clock.clone(), unary(UnaryOp::Negate, bound.clone())], strict)
        };
        match test.comparison {
            Comparison::Lt => below(true),
            Comparison::Le => below(false),
            Comparison::Eq => Test::All(vec![below(false), above(false)]),
            Comparison::Ne => Test::Any(vec![below(true), above(true)]),
            Comparison::Ge => above(false),
            Comparison::Gt => above(true),
        }
    }

    /// A site without its edges.
    pub fn site(&self, location: &Location) -> Site {
        let conjuncts = match self.test(&location.invariant) {
            Test::All(parts) => parts,
            test => vec![test],
        };
        let (mut fixed, mut rest) = (Vec::new(), Vec::new());
        for conjunct in conjuncts {
            match conjunct {
                Test::Fixed(constraint) => fixed.push(constraint),
                Test::Data(Code::Const(1)) => {}
                test => rest.push(test),
            }
        }
        Site {
            urgency: location.urgency,
            fixed,
            invariant: (!rest.is_empty()).then_some(Test::All(rest)),
            rates: location.rates.iter().map(|(clock, rate)| (self.read(clock), self.expr(rate))).collect(),
            internal: Vec::new(),
            sends: Vec::new(),
            urgent_sends: Vec::new(),
            leads: Vec::new(),
        }
    }
}

fn assign(target: Address, op: Option<BinaryOp>, value: Code, yields_old: bool) -> Code {
    Code::Assign { target: Box::new(target), op, value: Box::new(value), yields_old }
}

fn difference(operands: [Code; 3], strict: bool) -> Test {
    match operands {
        [Code::Const(left), Code::Const(right), Code::Const(bound)]
            if bound.saturating_abs() <= Bound::MAX_CONSTANT =>
        {
            let (left, right) = (Clock(left as u32), Clock(right as u32));
            Test::Fixed(Constraint { left, right, bound: Bound::new(bound, strict) })
        }
        operands => Test::Clock { operands: Box::new(operands), strict },
    }
}

fn unary(op: UnaryOp, operand: Code) -> Code {
    match (op, operand) {
        (_, Code::Const(value)) if let Ok(value) = op.apply(value) => Code::Const(value),
        (UnaryOp::Not, Code::Load(cell)) => Code::Within { cell, min: 0, max: 0, inside: true },
        (UnaryOp::Not, Code::Within { cell, min, max, inside }) => {
            Code::Within { cell, min, max, inside: !inside }
        }
        (op, operand) => Code::Unary(op, Box::new(operand)),
    }
}

fn binary(op: BinaryOp, left: Code, right: Code) -> Code {
    match (op, &left, &right) {
        (_, &Code::Const(a), &Code::Const(b)) if let Ok(value) = op.apply(a, b) => Code::Const(value),
        (BinaryOp::Compare(comparison), &Code::Load(cell), &Code::Const(value))
            if let Ok(value) = i32::try_from(value) =>
        {
            let (min, max) = match comparison {
                Comparison::Le | Comparison::Gt => (i32::MIN, value),
                Comparison::Ge | Comparison::Lt => (value, i32::MAX),
                Comparison::Eq | Comparison::Ne => (value, value),
            };
            let inside = matches!(comparison, Comparison::Le | Comparison::Ge | Comparison::Eq);
            Code::Within { cell, min, max, inside }
        }
        _ => Code::Binary(op, Box::new([left, right])),
    }
}
