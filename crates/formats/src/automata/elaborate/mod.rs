//! From syntax trees to a network: names are resolved, types checked, constants folded, and templates,
//! quantifiers and `select`s expanded.

mod arithmetic;
mod calls;
mod constants;
mod declarations;
mod edges;
mod effects;
mod expressions;
mod logic;
mod queries;
mod scope;
mod statements;
mod system;
mod types;
mod value;

use flowproof_timed::model::{Network, ProcessId, VariableId};

pub(crate) use self::constants::scalar_places;
pub(crate) use self::edges::Origin;
use self::effects::Effects;
pub(crate) use self::scope::Names;
use self::scope::Scope;
use super::flaw::{Flaw, Result};
use super::syntax::{MAX_NESTING, too_deep};

/// How many operators, operands, edges and variables a model, or a query, may expand to.
pub const MAX_EXPANSION: usize = 20_000_000;
/// How many processes a model may have.
pub const MAX_PROCESSES: usize = 10_000;
/// How many clocks a model may have.
pub const MAX_CLOCKS: usize = 10_000;
/// How many integers and channels one variable may hold.
pub const MAX_ELEMENTS: usize = 1 << 20;

/// What an edge, a location or a variable counts as, since it takes more memory than an operand.
const ITEM: usize = 10;

/// Adds to a network, or reads a query against it.
pub(crate) struct Elaborator<'a> {
    pub network: &'a mut Network,
    names: &'a mut Names,
    /// The scopes inside the global one, the innermost last.
    scopes: Vec<Scope>,
    owner: Option<ProcessId>,
    context: Context,
    effects: Effects,
    /// Inside an operand that a constant keeps from being evaluated.
    dead: bool,
    in_loop: bool,
    depth: usize,
    /// The greatest depth so far in this function, with that of the functions that it calls.
    deepest: usize,
    fuel: usize,
    clocks: usize,
    /// Whether something without a symbolic meaning was left out.
    pub dropped_reals: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Context {
    Model,
    /// With the variable for its result.
    Function(Option<VariableId>),
    Query,
}

impl<'a> Elaborator<'a> {
    pub fn new(network: &'a mut Network, names: &'a mut Names) -> Self {
        Self {
            network,
            names,
            scopes: Vec::new(),
            owner: None,
            context: Context::Model,
            effects: Effects::default(),
            dead: false,
            in_loop: false,
            depth: 0,
            deepest: 0,
            fuel: MAX_EXPANSION,
            clocks: 0,
            dropped_reals: false,
        }
    }

    fn spend(&mut self, at: usize, amount: usize) -> Result<()> {
        self.fuel = self.fuel.checked_sub(amount).ok_or_else(|| {
            Flaw::new(at, format!("this expands to more than the limit of {MAX_EXPANSION} parts"))
                .with_help(Some("narrow the ranges of arrays, parameters, quantifiers and selects"))
        })?;
        Ok(())
    }

    /// Notes that evaluation goes `levels` further down from here.
    fn reach(&mut self, at: usize, levels: usize) -> Result<()> {
        self.deepest = self.deepest.max(self.depth + levels);
        if self.deepest > 2 * MAX_NESTING { Err(too_deep(at)) } else { Ok(()) }
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(Scope::default());
        let result = work(self);
        self.scopes.pop();
        result
    }
}
