//! Types, with their bounds evaluated.

use flowproof_timed::model::{ChannelKind, Type};
use hashbrown::HashSet;

use super::scope::Symbol;
use super::{Elaborator, MAX_ELEMENTS};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, Base, Dimension, ExprKind};
use crate::automata::syntax::{MAX_NESTING, too_deep};

/// A floating-point number is not part of a symbolic state, so it takes no room.
pub(super) const REAL: Type = Type::Record(Vec::new());
pub(super) const INT: Type = Type::Int(i16::MIN as i32, i16::MAX as i32);
const WIDE: Type = Type::Int(i32::MIN, i32::MAX);

/// Those of nested structs count too, and so can double with each `typedef`.
const MAX_FIELDS: usize = 50_000;

/// A type with its prefixes.
#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub ty: Type,
    pub constant: bool,
    pub meta: bool,
}

impl From<Type> for Declared {
    fn from(ty: Type) -> Self {
        Self { ty, constant: false, meta: false }
    }
}

impl Elaborator<'_> {
    /// The type of a name that is declared as `ty name[dimensions]`.
    pub(super) fn declared(&mut self, ty: &ast::Type, dimensions: &[Dimension]) -> Result<Declared> {
        let mut declared = self.base(ty)?;
        declared.constant |= ty.constant;
        declared.meta |= ty.meta;
        if ty.channel != ChannelKind::default() {
            let mut element = &mut declared.ty;
            while let Type::Array { element: inner, .. } = element {
                element = inner;
            }
            let Type::Channel(kind) = element else {
                return Err(Flaw::new(ty.at, "only a channel can be urgent or broadcast"));
            };
            kind.urgent |= ty.channel.urgent;
            kind.broadcast |= ty.channel.broadcast;
        }
        if dimensions.len() > MAX_NESTING {
            return Err(too_deep(ty.at));
        }
        for dimension in dimensions.iter().rev() {
            let (first, last) = self.indices(dimension)?;
            inhabited(&Type::Int(first, last), ty.at)?;
            let length = (last.abs_diff(first) as usize).saturating_add(1);
            declared.ty = Type::Array { element: Box::new(declared.ty), first, length };
        }
        let Shape { nodes, depth, leaves } = Shape::of(&declared.ty);
        if depth > MAX_NESTING {
            return Err(too_deep(ty.at));
        }
        if leaves > MAX_ELEMENTS {
            return Err(Flaw::new(
                ty.at,
                format!("this type has more than the limit of {MAX_ELEMENTS} elements"),
            ));
        }
        if nodes > MAX_FIELDS {
            return Err(Flaw::new(
                ty.at,
                format!("this type has more than the limit of {MAX_FIELDS} fields"),
            ));
        }
        self.spend(ty.at, nodes)?;
        Ok(declared)
    }

    fn base(&mut self, ty: &ast::Type) -> Result<Declared> {
        Ok(Declared::from(match &ty.base {
            Base::Int(None) if ty.constant => WIDE,
            Base::Int(None) => INT,
            // It may be empty: then it has no process, no choice and no round, and no variable can have it.
            Base::Int(Some(bounds)) => Type::Int(self.constant(&bounds[0])?, self.constant(&bounds[1])?),
            Base::Scalar(size) => Type::Int(0, self.last_index(size)?),
            Base::Bool => Type::Bool,
            Base::Clock => Type::Clock,
            Base::Channel => Type::Channel(ChannelKind::default()),
            Base::Real => REAL,
            Base::Void => return Err(Flaw::new(ty.at, "only a function can be `void`")),
            Base::Record(groups) => self.record(groups)?,
            Base::Named(name) => {
                let Symbol::Type(declared) = self.look_up(name, ty.at)? else {
                    return Err(Flaw::new(ty.at, format!("`{name}` is not a type")));
                };
                return Ok(declared);
            }
        }))
    }

    fn record(&mut self, groups: &[ast::Variables]) -> Result<Type> {
        let (mut fields, mut seen) = (Vec::new(), HashSet::new());
        for group in groups {
            for ast::Declarator { name, dimensions, .. } in &group.items {
                if !seen.insert(&name.text) {
                    return Err(Flaw::new(name.at, format!("the field `{}` is declared twice", name.text)));
                }
                fields.push((name.text.clone(), self.declared(&group.ty, dimensions)?.ty));
            }
        }
        Ok(Type::Record(fields))
    }

    fn last_index(&mut self, size: &ast::Expr) -> Result<i32> {
        match self.constant(size)? {
            length @ 1.. => Ok(length - 1),
            length => Err(Flaw::new(size.at, format!("a size must be at least 1, but this is {length}"))),
        }
    }

    fn indices(&mut self, dimension: &Dimension) -> Result<(i32, i32)> {
        match dimension {
            Dimension::Range(ty) => self.range(ty),
            Dimension::Size(size) => match &size.kind {
                ExprKind::Name(name) if matches!(self.look_up(name, size.at)?, Symbol::Type(_)) => {
                    self.range(&ast::Type::new(size.at, Base::Named(name.clone())))
                }
                _ => Ok((0, self.last_index(size)?)),
            },
        }
    }

    /// The least and the greatest value of a type that is to be enumerated.
    pub(super) fn range(&mut self, ty: &ast::Type) -> Result<(i32, i32)> {
        match self.declared(ty, &[])?.ty {
            number if number.is_number() => Ok(number.range()),
            other => {
                Err(Flaw::new(ty.at, format!("expected a range of integers, but this is {}", noun(&other))))
            }
        }
    }
}

struct Shape {
    nodes: usize,
    depth: usize,
    /// The scalars in a value, doubles included.
    leaves: usize,
}

impl Shape {
    fn of(ty: &Type) -> Self {
        let around = |sum: Self, (part, times): (Self, usize)| Self {
            nodes: sum.nodes + part.nodes,
            depth: sum.depth.max(part.depth + 1),
            leaves: sum.leaves.saturating_add(part.leaves.saturating_mul(times)),
        };
        let empty = Self { nodes: 1, depth: 0, leaves: 0 };
        match ty {
            Type::Array { element, length, .. } => around(empty, (Self::of(element), *length)),
            Type::Record(fields) if !fields.is_empty() => {
                fields.iter().map(|(_, field)| (Self::of(field), 1)).fold(empty, around)
            }
            _ => Self { leaves: 1, ..empty },
        }
    }
}

/// Whether a value of this type has a part, maybe itself, for which `is` holds.
pub(super) fn contains(ty: &Type, is: &impl Fn(&Type) -> bool) -> bool {
    is(ty)
        || match ty {
            Type::Array { element, .. } => contains(element, is),
            Type::Record(fields) => fields.iter().any(|(_, field)| contains(field, is)),
            _ => false,
        }
}

/// Refuses a type that has no value.
pub(super) fn inhabited(ty: &Type, at: usize) -> Result<()> {
    match contains(ty, &|part| part.range().0 > part.range().1) {
        true => Err(Flaw::new(at, format!("there is no such value as {}", noun(ty)))),
        false => Ok(()),
    }
}

/// Whether it holds neither clocks nor channels, and so can be copied.
pub(super) fn is_data(ty: &Type) -> bool {
    !contains(ty, &|part| matches!(part, Type::Clock | Type::Channel(_)))
}

/// Whether a `given` value can stand where one is `wanted`, if `numbers` accepts each pair of numbers.
pub(super) fn fits(wanted: &Type, given: &Type, numbers: &impl Fn(&Type, &Type) -> bool) -> bool {
    match (wanted, given) {
        (
            Type::Array { element: a, first, length },
            Type::Array { element: b, first: from, length: count },
        ) => (first, length) == (from, count) && fits(a, b, numbers),
        (Type::Record(a), Type::Record(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && fits(&a.1, &b.1, numbers))
        }
        // The argument's kind counts, whatever the parameter says.
        (Type::Clock, Type::Clock) | (Type::Channel(_), Type::Channel(_)) => true,
        _ => wanted.is_number() && given.is_number() && numbers(wanted, given),
    }
}

pub(super) fn same_shape(a: &Type, b: &Type) -> bool {
    fits(a, b, &|_, _| true)
}

/// A type in words, for messages.
pub(super) fn noun(ty: &Type) -> String {
    match ty {
        Type::Int(..) if *ty == INT || *ty == WIDE => "an integer".into(),
        Type::Int(min, max) => format!("an integer from {min} to {max}"),
        Type::Bool => "a boolean".into(),
        Type::Clock => "a clock".into(),
        Type::Channel(_) => "a channel".into(),
        Type::Array { element, length, .. } => format!("an array of {length}, each {}", noun(element)),
        Type::Record(fields) if fields.is_empty() => "a floating-point number".into(),
        Type::Record(fields) => {
            format!("a struct of {}", crate::names::list(fields.iter().map(|(name, _)| name.as_str())))
        }
    }
}
