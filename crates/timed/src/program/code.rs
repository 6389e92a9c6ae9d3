//! Expressions, statements and conditions with every name resolved to a cell.

use crate::model::{BinaryOp, UnaryOp, VariableId};
use crate::zone::{Clock, Constraint};

/// A compiled expression. The value of a clock or a channel is its number.
#[derive(Clone, Debug)]
pub(crate) enum Code {
    Const(i64),
    Load(usize),
    /// Whether a cell is from `min` to `max`, or with `inside` false whether it is not. Most guards are this.
    Within {
        cell: usize,
        min: i32,
        max: i32,
        inside: bool,
    },
    LoadAt(Box<Address>),
    Unary(UnaryOp, Box<Code>),
    Binary(BinaryOp, Box<[Code; 2]>),
    All(Vec<Code>),
    Any(Vec<Code>),
    Sum(Vec<Code>),
    If(Box<[Code; 3]>),
    Assign {
        target: Box<Address>,
        op: Option<BinaryOp>,
        value: Box<Code>,
        yields_old: bool,
    },
    /// To, from, and the number of cells.
    Copy(Box<[Address; 2]>, usize),
    Same(Box<[Address; 2]>, usize),
    /// The clock, the clock that it is copied from or clock 0, and the offset.
    SetClock(Box<[Code; 3]>),
    Call {
        function: usize,
        arguments: Vec<(usize, Pass)>,
        result: Option<usize>,
    },
    Unsupported(String),
}

/// How a parameter gets its value.
#[derive(Clone, Debug)]
pub(crate) enum Pass {
    Value(Code),
    Cells(Address, usize),
    Reference(Address),
}

/// The first cell of a place: `base + offset`, plus each index times its stride.
#[derive(Clone, Debug)]
pub(crate) struct Address {
    pub base: Base,
    pub offset: usize,
    pub indices: Vec<Index>,
}

impl Address {
    pub fn fixed(cell: usize) -> Self {
        Self { base: Base::Zero, offset: cell, indices: Vec::new() }
    }

    pub fn as_fixed(&self) -> Option<usize> {
        (matches!(self.base, Base::Zero) && self.indices.is_empty()).then_some(self.offset)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Base {
    Zero,
    /// The address in this cell.
    Pointer(usize),
    /// Zero, once this call has filled its result.
    After(Code),
    Either(Box<(Code, Address, Address)>),
}

#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub value: Code,
    pub first: i64,
    pub length: usize,
    pub stride: usize,
    /// For the message when it is out of range.
    pub array: VariableId,
}

/// A compiled statement.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    Do(Code),
    /// `clock = 0`, the commonest update.
    Reset(Clock),
    Initialise(std::ops::Range<usize>),
    If(Code, Vec<Step>, Vec<Step>),
    Loop {
        condition: Code,
        at_least_once: bool,
        body: Vec<Step>,
        step: Vec<Step>,
    },
    ForEach(usize, Vec<Step>),
    Break,
    Continue,
    Return,
}

/// A compiled condition.
#[derive(Clone, Debug)]
pub(crate) enum Test {
    Data(Code),
    Fixed(Constraint),
    /// The left clock, the right clock and the bound on their difference.
    Clock {
        operands: Box<[Code; 3]>,
        strict: bool,
    },
    All(Vec<Test>),
    Any(Vec<Test>),
    Deadlock(bool),
}

impl Test {
    pub const TRUE: Self = Self::Data(Code::Const(1));

    /// The conjunction with clock constraints.
    pub fn and(&self, constraints: impl IntoIterator<Item = Constraint>) -> Self {
        let mut parts = if let Self::All(parts) = self { parts.clone() } else { vec![self.clone()] };
        parts.extend(constraints.into_iter().map(Self::Fixed));
        Self::All(parts)
    }

    /// A process, of so many, and the location that it must be in before any clock is looked at.
    pub fn required_spot(&self, processes: usize) -> Option<(usize, usize)> {
        fn within(code: &Code, processes: usize) -> Option<(usize, usize)> {
            match *code {
                Code::Within { cell, min, max, inside: true } if cell < processes && min == max => {
                    Some((cell, min as usize))
                }
                Code::All(ref parts) => parts.iter().find_map(|part| within(part, processes)),
                _ => None,
            }
        }
        match self {
            Self::Data(code) => within(code, processes),
            Self::All(parts) => parts.first()?.required_spot(processes),
            _ => None,
        }
    }

    pub fn denies_deadlock(&self) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::denies_deadlock),
            test => matches!(test, Self::Deadlock(false)),
        }
    }

    pub fn mentions_deadlock(&self) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::mentions_deadlock),
            test => matches!(test, Self::Deadlock(_)),
        }
    }
}
