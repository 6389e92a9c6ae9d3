//! What names stand for.

use flowproof_timed::model::{Expr, FunctionId, LocationId, Network, Place, ProcessId, Storage, VariableId};
use hashbrown::HashMap;

use super::Elaborator;
use super::calls::Signature;
use super::types::{Declared, REAL};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::identifiers::Identifiers;
use crate::automata::syntax::ast::Name;
use crate::names::nearest;

#[derive(Clone, Debug)]
pub(super) enum Symbol {
    Constant(i64),
    Real(Option<f64>),
    /// A variable or a part of one, and whether it may be written.
    Place(Place, bool),
    Type(Declared),
    Function(FunctionId),
    /// A location, or all those with one label.
    Locations(Vec<(ProcessId, LocationId)>),
    /// Both a location and a variable, which formats other than UPPAAL's allow.
    Ambiguous,
}

pub(super) type Scope = HashMap<String, Symbol>;

/// The processes that one name on the `system` line stands for: one for each value of its free parameters.
#[derive(Clone, Debug)]
pub(super) struct Family {
    pub first: usize,
    pub ranges: Vec<(i32, i32)>,
}

/// The names that a query may use.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub(super) globals: Scope,
    pub(super) families: HashMap<String, Family>,
    /// By process.
    pub(super) members: Vec<Scope>,
    /// By function.
    pub(super) signatures: Vec<Signature>,
}

impl Names {
    /// The names in a network that comes from another language, as they are and as identifiers.
    pub fn of(network: &Network) -> Self {
        let mut names = Self { members: vec![Scope::default(); network.processes.len()], ..Self::default() };
        let spelt = Identifiers::new(network, &|_| false);
        let mut aliases = Vec::new();
        for (index, variable) in network.variables.iter().enumerate() {
            if !matches!(variable.storage, Storage::Local | Storage::Reference) {
                let symbol = Symbol::Place(VariableId::new(index).into(), false);
                aliases.push((variable.owner, spelt.variables[index].clone(), symbol.clone()));
                names.add(variable.owner, &variable.name, symbol);
            }
        }
        for (index, process) in network.processes.iter().enumerate() {
            let id = ProcessId::new(index);
            let family = Family { first: index, ranges: Vec::new() };
            names.families.entry(spelt.processes[index].clone()).or_insert(family.clone());
            names.families.insert(process.name.clone(), family);
            for (number, location) in process.locations.iter().enumerate() {
                let symbol = Symbol::Locations(vec![(id, LocationId::new(number))]);
                aliases.push((Some(id), spelt.locations[index][number].clone(), symbol.clone()));
                names.add(Some(id), &location.name, symbol.clone());
                if process.name.contains('.') || location.name.contains('.') {
                    names.add(None, &format!("{}.{}", process.name, location.name), symbol.clone());
                }
                for label in &location.labels {
                    names.add(None, label, symbol.clone());
                    let spelt = crate::automata::identifier(label);
                    if spelt != *label {
                        names.add(None, &spelt, symbol.clone());
                    }
                }
            }
        }
        for (owner, name, symbol) in aliases {
            names.scope(owner).entry(name).or_insert(symbol);
        }
        names
    }

    fn scope(&mut self, owner: Option<ProcessId>) -> &mut Scope {
        owner.map_or(&mut self.globals, |owner| &mut self.members[owner.index()])
    }

    fn add(&mut self, owner: Option<ProcessId>, name: &str, symbol: Symbol) {
        let scope = self.scope(owner);
        match (scope.get_mut(name), symbol) {
            (Some(Symbol::Locations(known)), Symbol::Locations(more)) => known.extend(more),
            (Some(other), _) => *other = Symbol::Ambiguous,
            (None, symbol) => drop(scope.insert(name.to_owned(), symbol)),
        }
    }
}

pub(super) fn in_any(locations: &[(ProcessId, LocationId)]) -> Expr {
    Expr::any(locations.iter().map(|&(process, location)| Expr::At(process, location)))
}

impl Elaborator<'_> {
    pub(super) fn define(&mut self, name: &Name, symbol: Symbol) -> Result<()> {
        let scope = self.scopes.last_mut().unwrap_or(&mut self.names.globals);
        match scope.insert(name.text.clone(), symbol) {
            Some(_) => Err(Flaw::new(name.at, format!("`{}` is declared twice", name.text))),
            None => Ok(()),
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<&Symbol> {
        self.scopes.iter().rev().chain([&self.names.globals]).find_map(|scope| scope.get(name))
    }

    pub(super) fn look_up(&self, name: &str, at: usize) -> Result<Symbol> {
        self.find(name).cloned().or_else(|| built_in(name)).ok_or_else(|| self.unknown(name, at))
    }

    pub(super) fn unknown(&self, name: &str, at: usize) -> Flaw {
        if self.names.families.contains_key(name) {
            let help = format!("a query names its locations and variables as `{name}.name`");
            return Flaw::new(at, format!("`{name}` is a process, not a value")).with_help(Some(help));
        }
        let mut owners = self.names.members.iter().zip(&self.network.processes);
        let owner = owners.find(|(members, _)| members.contains_key(name));
        let scopes = self.scopes.iter().chain([&self.names.globals]);
        let known = scopes.flat_map(Scope::keys).chain(self.names.families.keys()).map(String::as_str);
        // Instances are written `Train(1)`, and often guessed as `Train1` or `Train_1`.
        let letters = |name: &str| String::from_iter(name.chars().filter(|it| it.is_alphanumeric()));
        let instance = self.network.processes.iter().find(|it| letters(&it.name) == letters(name));
        let help = match owner {
            Some((_, process)) if self.context == super::Context::Query => {
                Some(format!("did you mean \"{}.{name}\"?", process.name))
            }
            _ => match instance.filter(|_| self.context == super::Context::Query) {
                Some(process) => Some(format!("did you mean \"{}\"?", process.name)),
                None => nearest(name, known),
            },
        };
        Flaw::new(at, format!("`{name}` is not declared")).with_help(help)
    }
}

/// What UPPAAL declares before a model does.
fn built_in(name: &str) -> Option<Symbol> {
    use std::f64::consts::*;
    let integers: [(&str, i32, i32); 5] = [
        ("int8", i8::MIN.into(), i8::MAX.into()),
        ("uint8", 0, u8::MAX.into()),
        ("int16", i16::MIN.into(), i16::MAX.into()),
        ("uint16", 0, u16::MAX.into()),
        ("int32", i32::MIN, i32::MAX),
    ];
    let (stem, suffix) = name.split_once('_').unwrap_or((name, ""));
    if let Some(&(own, min, max)) = integers.iter().find(|(own, ..)| own.eq_ignore_ascii_case(stem)) {
        return match suffix {
            "t" if stem == own => Some(Symbol::Type(flowproof_timed::model::Type::Int(min, max).into())),
            "MIN" => Some(Symbol::Constant(min.into())),
            "MAX" => Some(Symbol::Constant(max.into())),
            _ => None,
        };
    }
    Some(match (stem, suffix) {
        ("string", "") => Symbol::Type(REAL.into()),
        ("M", "PI") => Symbol::Real(Some(PI)),
        ("M", "E") => Symbol::Real(Some(E)),
        ("M", "PI_2" | "PI_4" | "LOG2E" | "LOG10E" | "LN2" | "LN10" | "1_PI" | "2_PI" | "2_SQRTPI")
        | ("M", "SQRT2" | "SQRT1_2")
        | ("FLT" | "DBL", "MIN" | "MAX") => Symbol::Real(None),
        _ => return None,
    })
}
