//! The table of nodes, and the operations of set algebra.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use smallvec::SmallVec;

use super::step::Group;
use super::{Step, StepId, order};
use crate::{Allowance, GaveUp, Id, IdVec, Marking, Net, PlaceId, Rows, Tokens, id_type};

id_type!(
    /// A set of markings in a [`Forest`]. Equal sets have equal ids.
    pub Set
);

impl Set {
    /// The set without markings.
    pub const EMPTY: Self = Self(0);
    /// What is left of a marking below its last place.
    pub(super) const END: Self = Self(1);

    /// Whether it holds no marking.
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

/// The counts that a node allows on its place, ascending, each with the rest of the markings. No rest is empty.
pub(super) type Edges = SmallVec<[(Tokens, Set); 4]>;

/// The key of a remembered result.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Union(Set, Set),
    Intersection(Set, Set),
    Difference(Set, Set),
    /// The step if there is one, then the closure under the group.
    Forward(Group, Option<StepId>, Set),
    /// The same against the direction of the steps, within the second set.
    Backward(Group, Option<StepId>, Set, Set),
    /// What passes no test of the group.
    Failing(Group, Set),
}

/// The operations recurse once per place, and must fit on any thread's stack.
const MAX_PLACES: usize = 2000;
/// How many operations on nodes take as long as one marking of an explicit search.
const OPERATIONS_PER_MARKING: usize = 32;

/// Sets of markings of one net. Every path of a diagram has a node for each place.
pub struct Forest<'a> {
    /// The places from the top down, and the depth of each.
    pub(super) order: Vec<PlaceId>,
    pub(super) depths: IdVec<PlaceId, usize>,
    /// Each step with its effects in the order of the diagram.
    pub(super) steps: IdVec<StepId, Step>,
    step_ids: HashMap<Step, StepId>,
    /// The steps of each group, by the depth of their first effect.
    pub(super) groups: IdVec<Group, Vec<SmallVec<[StepId; 2]>>>,
    pub(super) nodes: Rows<Set, (Tokens, Set)>,
    unique: HashTable<Set>,
    hasher: DefaultHashBuilder,
    results: HashMap<Operation, Set>,
    operations: usize,
    allowance: Allowance<'a>,
}

impl<'a> Forest<'a> {
    /// A forest over the places of `net`. All that is done with it is paid from `allowance`.
    pub fn new(net: &Net, allowance: Allowance<'a>) -> Result<Self, GaveUp> {
        if net.places().len() > MAX_PLACES {
            return Err(GaveUp::Places(MAX_PLACES));
        }
        let order = order::of(net);
        let mut depths = IdVec::filled(order.len(), 0);
        order.iter().enumerate().for_each(|(depth, &place)| depths[place] = depth);
        let mut nodes = Rows::default();
        [Set::EMPTY, Set::END].iter().for_each(|_| _ = nodes.push(&[]));
        let mut forest = Self {
            order,
            depths,
            steps: IdVec::new(),
            step_ids: HashMap::new(),
            groups: IdVec::new(),
            nodes,
            unique: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            results: HashMap::new(),
            operations: 0,
            allowance,
        };
        forest.group([]);
        Ok(forest)
    }

    /// Makes `step` known.
    pub fn step(&mut self, mut step: Step) -> StepId {
        step.effects.sort_unstable_by_key(|effect| self.depths[effect.place]);
        *self.step_ids.entry(step).or_insert_with_key(|step| self.steps.push(step.clone()))
    }

    /// The set that holds `marking` alone.
    pub fn single(&mut self, marking: &Marking) -> Set {
        (0..self.order.len())
            .rev()
            .fold(Set::END, |rest, depth| self.node(&[(marking[self.order[depth]], rest)]))
    }

    /// Whether `set` holds `marking`.
    pub fn contains(&self, set: Set, marking: &Marking) -> bool {
        self.order.iter().fold(set, |node, &place| self.child(node, marking[place])) == Set::END
    }

    /// The most tokens that each place holds in `set`.
    pub fn maxima(&self, set: Set) -> Marking {
        let mut maxima = IdVec::filled(self.order.len(), 0);
        let mut layer = vec![set];
        for &place in &self.order {
            let edges = layer.iter().flat_map(|&node| &self.nodes[node]);
            maxima[place] = edges.clone().map(|edge| edge.0).max().unwrap_or(0);
            layer = edges.map(|edge| edge.1).collect();
            layer.sort_unstable();
            layer.dedup();
        }
        maxima
    }

    /// The markings in either set.
    pub fn union(&mut self, a: Set, b: Set) -> Result<Set, GaveUp> {
        if a == b || a.is_empty() || b.is_empty() {
            return Ok(a.max(b));
        }
        self.remembered(Operation::Union(a.min(b), a.max(b)), |forest| {
            let mut edges = Edges::from_slice(&forest.nodes[a]);
            for at in 0..forest.nodes[b].len() {
                forest.add(&mut edges, forest.nodes[b][at])?;
            }
            Ok(edges)
        })
    }

    /// The markings in both sets.
    pub fn intersection(&mut self, a: Set, b: Set) -> Result<Set, GaveUp> {
        if a == b || a.is_empty() || b.is_empty() {
            return Ok(a.min(b));
        }
        self.remembered(Operation::Intersection(a.min(b), a.max(b)), |forest| {
            forest.map(a, |forest, tokens, rest| forest.intersection(rest, forest.child(b, tokens)))
        })
    }

    /// The markings of `a` that are not in `b`.
    pub fn difference(&mut self, a: Set, b: Set) -> Result<Set, GaveUp> {
        if a == b || a.is_empty() || b.is_empty() {
            return Ok(if a == b { Set::EMPTY } else { a });
        }
        self.remembered(Operation::Difference(a, b), |forest| {
            forest.map(a, |forest, tokens, rest| forest.difference(rest, forest.child(b, tokens)))
        })
    }

    /// Frees the remembered results if they are many. Sets stay valid.
    pub fn tidy(&mut self) {
        const MANY: usize = 1 << 17;
        if self.results.len() > MANY {
            self.results.clear();
        }
    }

    /// Accounts for as much work as one marking of an explicit search takes, with `bytes` more in use.
    pub fn spend(&mut self, bytes: usize) -> Result<(), GaveUp> {
        self.operations += OPERATIONS_PER_MARKING;
        self.allowance.spend(self.operations / OPERATIONS_PER_MARKING, || {
            let nodes = size_of_val(self.nodes.items()) + 4 * self.nodes.ids().len();
            bytes + nodes + self.unique.allocation_size() + self.results.allocation_size()
        })
    }

    /// The node with the edges that `compute` gives, which is asked once for each `operation`.
    #[inline]
    pub(super) fn remembered(
        &mut self,
        operation: Operation,
        compute: impl FnOnce(&mut Self) -> Result<Edges, GaveUp>,
    ) -> Result<Set, GaveUp> {
        if let Some(&known) = self.results.get(&operation) {
            return Ok(known);
        }
        let edges = compute(self)?;
        let set = self.node(&edges);
        self.results.insert(operation, set);
        Ok(set)
    }

    /// Counts one operation on a node.
    #[inline]
    pub(super) fn tick(&mut self) -> Result<(), GaveUp> {
        self.operations += 1;
        if self.operations.is_multiple_of(OPERATIONS_PER_MARKING) {
            self.operations -= OPERATIONS_PER_MARKING;
            self.spend(0)?;
        }
        Ok(())
    }

    /// The edges of `node`, each with the rest that `each` makes of it.
    #[inline]
    pub(super) fn map(
        &mut self,
        node: Set,
        mut each: impl FnMut(&mut Self, Tokens, Set) -> Result<Set, GaveUp>,
    ) -> Result<Edges, GaveUp> {
        let mut edges = Edges::new();
        for at in 0..self.nodes[node].len() {
            self.tick()?;
            let (tokens, rest) = self.nodes[node][at];
            let rest = each(self, tokens, rest)?;
            edges.extend((!rest.is_empty()).then_some((tokens, rest)));
        }
        Ok(edges)
    }

    /// Adds markings to a node in the making, and says whether any was new.
    #[inline]
    pub(super) fn add(&mut self, edges: &mut Edges, (tokens, rest): (Tokens, Set)) -> Result<bool, GaveUp> {
        self.tick()?;
        if rest.is_empty() {
            return Ok(false);
        }
        match edges.binary_search_by_key(&tokens, |edge| edge.0) {
            Ok(at) => {
                let both = self.union(edges[at].1, rest)?;
                Ok(std::mem::replace(&mut edges[at].1, both) != both)
            }
            Err(_) if tokens == Tokens::MAX => Err(GaveUp::Tokens),
            Err(at) => {
                edges.insert(at, (tokens, rest));
                Ok(true)
            }
        }
    }

    #[inline]
    pub(super) fn child(&self, node: Set, tokens: Tokens) -> Set {
        child_among(&self.nodes[node], tokens)
    }

    fn node(&mut self, edges: &[(Tokens, Set)]) -> Set {
        if edges.is_empty() {
            return Set::EMPTY;
        }
        let Self { nodes, unique, hasher, .. } = self;
        let entry = unique.entry(
            hasher.hash_one(edges),
            |&set| nodes[set] == *edges,
            |&set| hasher.hash_one(&nodes[set]),
        );
        let fresh = Set::from_index(nodes.ids().len());
        let set = *entry.or_insert(fresh).get();
        if set == fresh {
            nodes.push(edges);
        }
        set
    }
}

#[inline]
pub(super) fn child_among(edges: &[(Tokens, Set)], tokens: Tokens) -> Set {
    edges.binary_search_by_key(&tokens, |edge| edge.0).map_or(Set::EMPTY, |at| edges[at].1)
}
