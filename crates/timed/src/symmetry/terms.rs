//! A network as one tree whose leaves are the names that a symmetry may exchange.

use rustc_hash::FxHashMap;

use super::sorts::SortId;

/// A name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Point {
    Process(usize),
    Variable(usize),
    Function(usize),
    Event(usize),
    /// A constant of a sort that is only ever copied, compared for equality and used as an index.
    Identity(SortId, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PointId(u32);

impl PointId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A term's parts come before it.
#[derive(Clone, Copy, Debug)]
pub(super) struct TermId(u32);

/// What kind of term it is, and a number that belongs to it.
pub(super) type Label = (&'static str, i64);

#[derive(Clone, Copy, Debug)]
pub(super) enum Head {
    Point(PointId),
    /// The order of the parts matters.
    List(Label),
    Set(Label),
}

#[derive(Default)]
pub(super) struct Terms {
    pub heads: Vec<Head>,
    /// Where each term's parts end.
    ends: Vec<u32>,
    parts: Vec<TermId>,
    points: Vec<Point>,
    ids: FxHashMap<Point, PointId>,
}

impl Terms {
    pub fn add(&mut self, head: Head, parts: &[TermId]) -> TermId {
        self.heads.push(head);
        self.parts.extend(parts);
        self.ends.push(self.parts.len() as u32);
        self.root()
    }

    pub fn id_of(&mut self, point: Point) -> PointId {
        *self.ids.entry(point).or_insert_with(|| {
            self.points.push(point);
            PointId(self.points.len() as u32 - 1)
        })
    }

    pub fn point(&self, id: PointId) -> Point {
        self.points[id.index()]
    }

    pub fn point_ids(&self) -> impl ExactSizeIterator<Item = PointId> + use<> {
        (0..self.points.len() as u32).map(PointId)
    }

    /// The term that was added last.
    pub fn root(&self) -> TermId {
        TermId(self.heads.len() as u32 - 1)
    }

    pub fn parts(&self, term: usize) -> impl Iterator<Item = usize> + Clone {
        let start = term.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.parts[start as usize..self.ends[term] as usize].iter().map(|part| part.index())
    }
}

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Gives equal terms equal numbers.
#[derive(Default)]
pub(super) struct Interner(FxHashMap<(Label, Vec<u32>), u32>);

impl Interner {
    /// The number of `term` with each point replaced by its `image`.
    pub fn intern(&mut self, terms: &Terms, term: TermId, image: &[PointId]) -> u32 {
        let mut number = |key| {
            let next = self.0.len() as u32;
            Some(*self.0.entry(key).or_insert(next))
        };
        fold(terms, term.index(), image, &mut number).expect("every term gets a number")
    }

    /// The same, if it has been interned.
    pub fn find(&self, terms: &Terms, term: TermId, image: &[PointId]) -> Option<u32> {
        fold(terms, term.index(), image, &mut |key| self.0.get(&key).copied())
    }
}

fn fold(
    terms: &Terms,
    term: usize,
    image: &[PointId],
    number: &mut dyn FnMut((Label, Vec<u32>)) -> Option<u32>,
) -> Option<u32> {
    let mut parts =
        terms.parts(term).map(|part| fold(terms, part, image, number)).collect::<Option<Vec<_>>>()?;
    let label = match terms.heads[term] {
        Head::Point(point) => ("point", image[point.index()].0.into()),
        Head::List(label) => label,
        Head::Set(label) => {
            parts.sort_unstable();
            // No list ends like this.
            parts.push(u32::MAX);
            label
        }
    };
    number((label, parts))
}
