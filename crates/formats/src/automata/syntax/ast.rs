//! The syntax trees. Each `at` is an offset that the reader can turn into a line.

use std::ops::Range;

use flowproof_timed::model::{BinaryOp, ChannelKind, Objective, UnaryOp, Urgency};

use super::{MAX_NESTING, too_deep};
use crate::automata::flaw::Result;

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub at: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub at: usize,
    height: usize,
}

/// Chains of `&&`, `||` and `+` are flat, so that their length does not count as nesting.
#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Integer(i64),
    /// A floating-point number, or a string.
    Real(Option<f64>),
    Name(String),
    Deadlock,
    Member(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    Call(Name, Vec<Expr>),
    /// `Process.function(arguments)`.
    Method(Box<Expr>, Name, Vec<Expr>),
    Rate(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// A conjunction with `true`, a disjunction with `false`.
    Junction(bool, Vec<Expr>),
    /// Each term with [`BinaryOp::Add`] or [`BinaryOp::Sub`].
    Sum(Vec<(BinaryOp, Expr)>),
    If(Box<[Expr; 3]>),
    Assign(Option<BinaryOp>, Box<[Expr; 2]>),
    PostAdd(Box<Expr>, i64),
    Quantified(Quantifier, Box<Binder>, Box<Expr>),
    /// An initialiser in braces.
    List(Vec<Expr>),
}

impl Expr {
    /// Refuses a tree so high that a walk over it might overflow the stack.
    pub fn new(at: usize, kind: ExprKind) -> Result<Self> {
        use ExprKind::*;
        let highest = |parts: &[Expr]| parts.iter().map(|part| part.height).max().unwrap_or(0);
        let below = match &kind {
            Integer(_) | Real(_) | Name(_) | Deadlock => 0,
            Member(part, _) | Rate(part) | Unary(_, part) | PostAdd(part, _) => part.height,
            Quantified(_, binder, body) => body.height.max(binder.ty.height()),
            Index(parts) | Binary(_, parts) | Assign(_, parts) => highest(&parts[..]),
            Method(whole, _, arguments) => whole.height.max(highest(arguments)),
            If(parts) => highest(&parts[..]),
            Call(_, parts) | Junction(_, parts) | List(parts) => highest(parts),
            Sum(terms) => terms.iter().map(|(_, term)| term.height).max().unwrap_or(0),
        };
        if below >= MAX_NESTING { Err(too_deep(at)) } else { Ok(Self { kind, at, height: below + 1 }) }
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn unary(at: usize, op: UnaryOp, operand: Self) -> Result<Self> {
        Self::new(at, ExprKind::Unary(op, Box::new(operand)))
    }

    /// `self op right`.
    pub fn binary(mut self, op: BinaryOp, right: Self) -> Result<Self> {
        match (&mut self.kind, op) {
            (ExprKind::Sum(terms), BinaryOp::Add | BinaryOp::Sub) if right.height < self.height => {
                terms.push((op, right));
                Ok(self)
            }
            (_, BinaryOp::Add | BinaryOp::Sub) => {
                Self::new(self.at, ExprKind::Sum(vec![(BinaryOp::Add, self), (op, right)]))
            }
            _ => Self::new(self.at, ExprKind::Binary(op, Box::new([self, right]))),
        }
    }

    /// `self && right` or `self || right`.
    pub fn join(mut self, all: bool, right: Self) -> Result<Self> {
        match &mut self.kind {
            ExprKind::Junction(same, parts) if *same == all && right.height < self.height => {
                parts.push(right);
                Ok(self)
            }
            _ => Self::new(self.at, ExprKind::Junction(all, vec![self, right])),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    Forall,
    Exists,
    Sum,
}

/// `name : type` in a quantifier, a loop or a `select`.
#[derive(Clone, Debug)]
pub(crate) struct Binder {
    pub name: Name,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub base: Base,
    pub constant: bool,
    pub meta: bool,
    pub channel: ChannelKind,
    pub at: usize,
}

impl Type {
    pub fn new(at: usize, base: Base) -> Self {
        Self { base, constant: false, meta: false, channel: ChannelKind::default(), at }
    }

    fn height(&self) -> usize {
        match &self.base {
            Base::Int(Some(bounds)) => bounds[0].height.max(bounds[1].height),
            Base::Scalar(size) => size.height,
            _ => 0,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Base {
    Int(Option<Box<[Expr; 2]>>),
    Scalar(Box<Expr>),
    Bool,
    Clock,
    Channel,
    /// `double`, `string` or `hybrid clock`, none of which is part of a symbolic state.
    Real,
    Void,
    Record(Vec<Variables>),
    Named(String),
}

/// `type a, b[2] = {0, 1}`.
#[derive(Clone, Debug)]
pub(crate) struct Variables {
    pub ty: Type,
    pub items: Vec<Declarator>,
}

#[derive(Clone, Debug)]
pub(crate) struct Declarator {
    pub name: Name,
    pub dimensions: Vec<Dimension>,
    pub initial: Option<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) enum Dimension {
    /// A length, or the name of a type.
    Size(Expr),
    Range(Type),
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub ty: Type,
    pub reference: bool,
    pub name: Name,
    pub dimensions: Vec<Dimension>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub result: Type,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub body: Vec<Statement>,
}

#[derive(Debug)]
pub(crate) enum Declaration {
    Variables(Variables),
    Types(Variables),
    Function(Function),
}

#[derive(Debug)]
pub(crate) enum Statement {
    Declare(Box<Declaration>),
    Do(Expr),
    Block(Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    Loop { condition: Option<Expr>, at_least_once: bool, body: Vec<Statement>, step: Vec<Expr> },
    ForEach(Box<Binder>, Vec<Statement>),
    Break(usize),
    Continue(usize),
    Return(usize, Option<Expr>),
    Assert(Expr),
}

/// What stands at the top level of a model.
#[derive(Debug)]
pub(crate) enum Item {
    Declare(Declaration),
    Template(Template),
    Instance(Instance),
    /// Levels of channels from the lowest up. `None` is `default`.
    Priorities(Vec<Vec<Option<Expr>>>),
    /// Levels of processes from the lowest up, and the offsets of the line.
    System(Vec<Vec<Name>>, Range<usize>),
    /// `before_update` with `true`, `after_update` with `false`.
    Hook(bool, Vec<Expr>),
    /// `query { formula }`, by its offsets.
    Query {
        whole: Range<usize>,
        formula: Range<usize>,
    },
}

/// `name(parameters) = template(arguments)`.
#[derive(Debug)]
pub(crate) struct Instance {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub template: Name,
    pub arguments: Vec<Expr>,
    pub text: Range<usize>,
}

/// The offsets of labels in an `.xta` file, with their kinds in XML.
pub(crate) type Spans = Vec<(&'static str, Range<usize>)>;

/// The offsets of a template's parts in an `.xta` file.
#[derive(Debug, Default)]
pub(crate) struct TemplateText {
    pub whole: Range<usize>,
    pub parameters: Range<usize>,
    pub declarations: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Template {
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub declarations: Vec<Declaration>,
    pub locations: Vec<Location>,
    pub branchpoints: Vec<Name>,
    pub initial: Option<Name>,
    pub edges: Vec<Edge>,
    pub text: TemplateText,
}

#[derive(Debug)]
pub(crate) struct Location {
    /// What edges call it.
    pub id: Name,
    pub name: Option<Name>,
    pub urgency: Urgency,
    pub invariant: Option<Expr>,
    pub text: Spans,
}

#[derive(Debug)]
pub(crate) struct Edge {
    pub at: usize,
    pub source: Name,
    pub target: Name,
    pub select: Vec<Binder>,
    pub guard: Option<Expr>,
    /// The channel, and whether the edge sends on it.
    pub sync: Option<(Expr, bool)>,
    pub update: Vec<Expr>,
    /// It matters to games only.
    pub controllable: bool,
    pub text: Spans,
}

#[derive(Debug)]
pub(crate) enum Query {
    Possibly(Expr),
    Invariantly(Expr),
    PotentiallyAlways(Expr),
    Eventually(Expr),
    LeadsTo(Expr, Expr),
    Extreme(Objective, Option<Expr>, Vec<Expr>),
}
