//! The types of variables. Every value is a flat sequence of scalars.

use super::Selector;

/// What a variable holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// A whole number from the first bound to the second.
    Int(i32, i32),
    /// 0 or 1.
    Bool,
    /// A clock.
    Clock,
    /// A channel.
    Channel(ChannelKind),
    /// Elements of one type.
    Array {
        /// Their type.
        element: Box<Type>,
        /// The lowest index.
        first: i32,
        /// Their number.
        length: usize,
    },
    /// Named fields.
    Record(Vec<(String, Type)>),
}

/// How a channel synchronises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChannelKind {
    /// Every enabled receiver joins, where otherwise exactly one does.
    pub broadcast: bool,
    /// Time stands still while a synchronisation on it is enabled.
    pub urgent: bool,
}

impl Type {
    /// An array of `length` elements, indexed from 0.
    pub fn array(element: Type, length: usize) -> Self {
        Self::Array { element: Box::new(element), first: 0, length }
    }

    /// The number of scalars in a value.
    pub fn size(&self) -> usize {
        match self {
            Self::Array { element, length, .. } => element.size().saturating_mul(*length),
            Self::Record(fields) => fields.iter().fold(0, |sum, (_, ty)| sum.saturating_add(ty.size())),
            _ => 1,
        }
    }

    /// Whether it is an integer or a boolean.
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(..) | Self::Bool)
    }

    /// The least and the greatest value of a number, and `(0, 0)` for anything else.
    pub fn range(&self) -> (i32, i32) {
        match *self {
            Self::Int(min, max) => (min, max),
            Self::Bool => (0, 1),
            _ => (0, 0),
        }
    }

    /// The type of an element or a field.
    ///
    /// # Panics
    ///
    /// If this type has no such part.
    pub fn select(&self, selector: &Selector) -> &Type {
        match (self, selector) {
            (Self::Array { element, .. }, Selector::Index(_)) => element,
            (Self::Record(fields), Selector::Field(field)) => &fields[*field].1,
            _ => panic!("{selector:?} does not apply to {self:?}"),
        }
    }

    /// The number of scalars before a field of a record.
    pub fn offset_of(&self, field: usize) -> usize {
        let Self::Record(fields) = self else { return 0 };
        fields[..field].iter().map(|(_, ty)| ty.size()).sum()
    }

    /// Visits the type of each scalar, in order.
    pub fn for_each_scalar(&self, visit: &mut dyn FnMut(&Type)) {
        match self {
            Self::Array { element, length, .. } => (0..*length).for_each(|_| element.for_each_scalar(visit)),
            Self::Record(fields) => fields.iter().for_each(|(_, ty)| ty.for_each_scalar(visit)),
            scalar => visit(scalar),
        }
    }

    /// What follows a variable's name to denote the scalar at `offset`, such as `[2].owner`.
    pub fn path_to(&self, mut offset: usize) -> String {
        match self {
            Self::Array { element, first, .. } => {
                let size = element.size();
                format!("[{}]{}", i64::from(*first) + (offset / size) as i64, element.path_to(offset % size))
            }
            Self::Record(fields) => {
                for (name, ty) in fields {
                    if offset < ty.size() {
                        return format!(".{name}{}", ty.path_to(offset));
                    }
                    offset -= ty.size();
                }
                String::new()
            }
            _ => String::new(),
        }
    }
}
