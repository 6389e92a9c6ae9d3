//! Which numbers are mere identities.
//!
//! Two numbers have the same sort if one is stored in the other, compared with it for equality, or indexes it.
//! Any other use, such as a sum or an order, puts a sort together with [`Sorts::RIGID`]. The values of every other
//! sort can be renamed without changing what the network does.

use petgraph::unionfind::UnionFind;

use crate::model::Type;

pub(super) type SortId = usize;

/// The sorts within a value.
#[derive(Clone, Debug)]
pub(super) enum Shape {
    Scalar(SortId),
    /// The sort of the indices, and the shape of all elements.
    Array(SortId, Box<Shape>),
    Record(Vec<Shape>),
}

impl Shape {
    /// The sort of a number.
    pub fn sort(&self) -> SortId {
        if let Self::Scalar(sort) = *self { sort } else { Sorts::RIGID }
    }

    pub fn for_each_sort(&mut self, visit: &mut dyn FnMut(&mut SortId)) {
        match self {
            Self::Scalar(sort) => visit(sort),
            Self::Array(sort, element) => {
                visit(sort);
                element.for_each_sort(visit);
            }
            Self::Record(fields) => fields.iter_mut().for_each(|field| field.for_each_sort(visit)),
        }
    }
}

pub(super) struct Sorts(UnionFind<SortId>);

impl Sorts {
    pub const RIGID: SortId = 0;

    pub fn new() -> Self {
        Self(UnionFind::new(1))
    }

    pub fn fresh(&mut self) -> SortId {
        self.0.new_set()
    }

    pub fn shape_of(&mut self, ty: &Type) -> Shape {
        match ty {
            Type::Array { element, .. } => Shape::Array(self.fresh(), Box::new(self.shape_of(element))),
            Type::Record(fields) => Shape::Record(fields.iter().map(|(_, ty)| self.shape_of(ty)).collect()),
            Type::Int(..) => Shape::Scalar(self.fresh()),
            _ => Shape::Scalar(Self::RIGID),
        }
    }

    pub fn unite(&mut self, a: SortId, b: SortId) {
        self.0.union(a, b);
    }

    /// For a copy, a comparison or a reference from a value of one type to one of another.
    pub fn unite_shapes(&mut self, (a, of_a): (&Shape, &Type), (b, of_b): (&Shape, &Type)) {
        match (a, of_a, b, of_b) {
            (Shape::Scalar(a), _, Shape::Scalar(b), _) => self.unite(*a, *b),
            (
                Shape::Array(a, in_a),
                Type::Array { element: of_a, first: first_a, length: length_a },
                Shape::Array(b, in_b),
                Type::Array { element: of_b, first: first_b, length: length_b },
            ) if (first_a, length_a) == (first_b, length_b) => {
                self.unite(*a, *b);
                self.unite_shapes((in_a, of_a), (in_b, of_b));
            }
            (Shape::Record(a), Type::Record(of_a), Shape::Record(b), Type::Record(of_b))
                if a.len() == b.len() =>
            {
                for ((a, (_, of_a)), (b, (_, of_b))) in a.iter().zip(of_a).zip(b.iter().zip(of_b)) {
                    self.unite_shapes((a, of_a), (b, of_b));
                }
            }
            _ => [a, b]
                .into_iter()
                .for_each(|shape| shape.clone().for_each_sort(&mut |sort| self.unite(*sort, Self::RIGID))),
        }
    }

    /// One name for all that have been united.
    pub fn resolve(&mut self, sort: SortId) -> SortId {
        let root = self.0.find_mut(sort);
        if root == self.0.find_mut(Self::RIGID) { Self::RIGID } else { root }
    }
}
