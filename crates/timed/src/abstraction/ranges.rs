//! An interval for each cell that holds in every state, for clock bounds and indices that are not constant.
//!
//! The analysis ignores the order of statements and the guards around them.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{BinaryOp, UnaryOp};
use crate::program::{Address, Base, Code, Pass, Program, Step, Test};
use crate::zone::Clock;

/// After this many rounds a bound that still moves jumps to the end of the declared range.
const PATIENCE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub min: i64,
    pub max: i64,
}

impl Interval {
    const TRUTH: Self = Self { min: 0, max: 1 };
    const ANY: Self = Self { min: i64::MIN, max: i64::MAX };

    pub fn point(value: i64) -> Self {
        Self { min: value, max: value }
    }

    fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i64 {
        self.min.saturating_abs().max(self.max.saturating_abs())
    }

    fn apply(self, op: BinaryOp, other: Self) -> Self {
        let corners = |f: fn(i64, i64) -> i64| {
            let values = [f(self.min, other.max), f(self.max, other.min), f(self.max, other.max)];
            values.map(Self::point).into_iter().fold(Self::point(f(self.min, other.min)), Self::hull)
        };
        let within = |magnitude: i64| Self { min: if self.min < 0 { -magnitude } else { 0 }, max: magnitude };
        let natural = self.min >= 0 && other.min >= 0;
        match op {
            _ if self.min == self.max && other.min == other.max => {
                Self::point(op.apply(self.min, other.min).unwrap_or(0))
            }
            BinaryOp::Add => corners(i64::saturating_add),
            BinaryOp::Sub => corners(i64::saturating_sub),
            BinaryOp::Mul => corners(i64::saturating_mul),
            BinaryOp::Min => corners(i64::min),
            BinaryOp::Max => corners(i64::max),
            BinaryOp::Div if other.min > 0 => corners(i64::saturating_div),
            BinaryOp::Div => Self { min: -self.magnitude(), max: self.magnitude() },
            BinaryOp::Rem => within(self.magnitude().min(other.magnitude().max(1) - 1)),
            BinaryOp::Shr => within(self.magnitude()),
            BinaryOp::BitAnd if natural => within(self.max.min(other.max)),
            BinaryOp::BitOr | BinaryOp::BitXor if natural => within(self.max.saturating_add(other.max)),
            BinaryOp::Shl if natural && other.max < 31 && self.max <= i64::from(i32::MAX) >> other.max => {
                within(self.max << other.max)
            }
            BinaryOp::Shl => Self { min: i32::MIN.into(), max: i32::MAX.into() },
            BinaryOp::Pow => {
                let most = self.magnitude().max(1).saturating_pow(other.max.clamp(0, 64) as u32);
                within(most)
            }
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => {
                let most = self.magnitude().max(other.magnitude()).saturating_mul(2);
                Self { min: -most, max: most }
            }
            BinaryOp::Compare(_) => Self::TRUTH,
        }
    }
}

pub(crate) struct Ranges<'a> {
    pub program: &'a Program<'a>,
    cells: Vec<Interval>,
    /// The cells that each reference parameter can stand for.
    pointers: BTreeMap<usize, BTreeSet<usize>>,
    /// For a clock and the clock that it is set from, which is mostly clock 0, the greatest offset.
    pub assignments: BTreeMap<(Clock, Clock), i64>,
    /// What this round has stored so far.
    written: Vec<Interval>,
    pointers_grew: bool,
}

impl<'a> Ranges<'a> {
    /// `formulas` are those of the queries, which may call functions with arguments of their own.
    pub fn new(program: &'a Program<'a>, formulas: &[&Test]) -> Self {
        let initial: Vec<_> =
            program.layout.initial.iter().map(|&value| Interval::point(value.into())).collect();
        let mut ranges = Self {
            program,
            cells: initial.clone(),
            pointers: BTreeMap::new(),
            assignments: BTreeMap::new(),
            written: initial.clone(),
            pointers_grew: false,
        };
        for round in 0.. {
            ranges.round(formulas);
            let mut changed = std::mem::take(&mut ranges.pointers_grew);
            for ((known, new), declared) in
                ranges.cells.iter_mut().zip(&ranges.written).zip(&program.layout.cells)
            {
                let patient = round < PATIENCE;
                if new.min < known.min {
                    (known.min, changed) = (if patient { new.min } else { declared.min.into() }, true);
                }
                if new.max > known.max {
                    (known.max, changed) = (if patient { new.max } else { declared.max.into() }, true);
                }
            }
            if !changed {
                break;
            }
        }
        // What can be stored under sound intervals is sound too, and takes back jumps that went too far.
        for _ in 0..3 {
            ranges.written.clone_from(&initial);
            ranges.assignments.clear();
            ranges.round(formulas);
            ranges.cells.clone_from(&ranges.written);
        }
        ranges
    }

    fn round(&mut self, formulas: &[&Test]) {
        let program = self.program;
        formulas.iter().for_each(|formula| self.test(formula));
        program.functions.iter().rev().for_each(|body| self.block(body));
        for arc in &program.arcs {
            self.test(&arc.guard);
            arc.channel.iter().for_each(|code| _ = self.value(code));
            self.block(&arc.update);
        }
        for site in program.sites.iter().flatten() {
            site.invariant.iter().for_each(|test| self.test(test));
            site.rates.iter().flat_map(|(clock, rate)| [clock, rate]).for_each(|code| _ = self.value(code));
        }
    }

    fn test(&mut self, test: &Test) {
        match test {
            Test::Data(code) => _ = self.value(code),
            Test::Clock { operands, .. } => operands.iter().for_each(|code| _ = self.value(code)),
            Test::All(parts) | Test::Any(parts) => parts.iter().for_each(|part| self.test(part)),
            Test::Fixed(_) | Test::Deadlock(_) => {}
        }
    }

    fn block(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Do(code) => _ = self.value(code),
                Step::If(condition, first, second)
                | Step::Loop { condition, body: first, step: second, .. } => {
                    self.value(condition);
                    self.block(first);
                    self.block(second);
                }
                Step::ForEach(cell, body) => {
                    self.store(*cell, Interval::ANY);
                    self.block(body);
                }
                Step::Reset(_) | Step::Initialise(_) | Step::Break | Step::Continue | Step::Return => {}
            }
        }
    }

    fn store(&mut self, cell: usize, value: Interval) {
        let declared = self.program.layout.cells[cell];
        let value =
            Interval { min: value.min.max(declared.min.into()), max: value.max.min(declared.max.into()) };
        if value.min <= value.max {
            self.written[cell] = self.written[cell].hull(value);
        }
    }

    fn copy(&mut self, to: &[usize], from: &Address, length: usize) {
        let from = self.locate(from);
        for offset in 0..length {
            let value = self.load(from.iter().map(|cell| cell + offset));
            to.iter().for_each(|cell| self.store(cell + offset, value));
        }
    }

    fn load(&self, cells: impl IntoIterator<Item = usize>) -> Interval {
        cells.into_iter().map(|cell| self.cells[cell]).reduce(Interval::hull).unwrap_or(Interval::point(0))
    }

    fn locate(&mut self, address: &Address) -> Vec<usize> {
        let mut cells = match &address.base {
            Base::Zero => vec![0],
            Base::Pointer(cell) => self.pointers.get(cell).into_iter().flatten().copied().collect(),
            Base::After(call) => {
                self.value(call);
                vec![0]
            }
            Base::Either(either) => {
                self.value(&either.0);
                [self.locate(&either.1), self.locate(&either.2)].concat()
            }
        };
        for index in &address.indices {
            let value = self.value(&index.value);
            let positions = value.min.max(index.first)..=value.max.min(index.first + index.length as i64 - 1);
            let elements = |cell: usize| {
                positions.clone().map(move |i| cell + (i - index.first) as usize * index.stride)
            };
            cells = cells.into_iter().flat_map(elements).collect();
        }
        cells.into_iter().map(|cell| cell + address.offset).collect()
    }

    /// The clocks that `code` can denote.
    pub fn clocks(&mut self, code: &Code) -> Vec<Clock> {
        match code {
            Code::LoadAt(address) => {
                let initial = &self.program.layout.initial;
                self.locate(address).into_iter().map(|cell| Clock(initial[cell] as u32)).collect()
            }
            code => vec![Clock(self.value(code).min as u32)],
        }
    }

    pub fn value(&mut self, code: &Code) -> Interval {
        match code {
            Code::Const(value) => Interval::point(*value),
            Code::Load(cell) => self.cells[*cell],
            Code::LoadAt(address) => {
                let cells = self.locate(address);
                self.load(cells)
            }
            Code::Within { .. } | Code::Unsupported(_) => Interval::TRUTH,
            Code::Unary(op, operand) => {
                let operand = self.value(operand);
                match op {
                    UnaryOp::Negate => Interval::point(0).apply(BinaryOp::Sub, operand),
                    UnaryOp::Not => Interval::TRUTH,
                    UnaryOp::Abs => Interval { min: 0, max: operand.magnitude() },
                }
            }
            Code::Binary(op, operands) => self.value(&operands[0]).apply(*op, self.value(&operands[1])),
            Code::All(parts) | Code::Any(parts) => {
                parts.iter().for_each(|part| _ = self.value(part));
                Interval::TRUTH
            }
            Code::Sum(parts) => {
                parts.iter().fold(Interval::point(0), |sum, part| sum.apply(BinaryOp::Add, self.value(part)))
            }
            Code::If(parts) => {
                self.value(&parts[0]);
                self.value(&parts[1]).hull(self.value(&parts[2]))
            }
            Code::Assign { target, op, value, yields_old } => {
                let (cells, value) = (self.locate(target), self.value(value));
                let old = self.load(cells.iter().copied());
                let new = op.map_or(value, |op| old.apply(op, value));
                cells.into_iter().for_each(|cell| self.store(cell, new));
                if *yields_old { old } else { new }
            }
            Code::Copy(addresses, length) => {
                let to = self.locate(&addresses[0]);
                self.copy(&to, &addresses[1], *length);
                Interval::TRUTH
            }
            Code::Same(addresses, _) => {
                addresses.iter().for_each(|address| _ = self.locate(address));
                Interval::TRUTH
            }
            Code::SetClock(operands) => {
                let (sources, offset) = (self.clocks(&operands[1]), self.value(&operands[2]).max.max(0));
                for clock in self.clocks(&operands[0]) {
                    for &source in &sources {
                        let known = self.assignments.entry((clock, source)).or_default();
                        *known = offset.max(*known);
                    }
                }
                Interval::TRUTH
            }
            Code::Call { arguments, result, .. } => {
                arguments.iter().for_each(|(parameter, pass)| self.pass(*parameter, pass));
                result.map_or(Interval::TRUTH, |cell| self.cells[cell])
            }
        }
    }

    fn pass(&mut self, parameter: usize, pass: &Pass) {
        match pass {
            Pass::Value(code) => {
                let value = self.value(code);
                self.store(parameter, value);
            }
            Pass::Cells(address, length) => self.copy(&[parameter], address, *length),
            Pass::Reference(address) => {
                for cell in self.locate(address) {
                    self.pointers_grew |= self.pointers.entry(parameter).or_default().insert(cell);
                }
            }
        }
    }
}
