//! Symmetry reduction: of the states that differ only in which instance of a template is which, one is stored.
//!
//! Nothing needs to be declared. A scalar set, a template over a range of integers and copies written out by hand
//! all come to the same: a renaming of processes, variables and identities that maps the network and the queries
//! onto themselves. [`detect`] guesses such renamings and then proves them.

mod canonical;
mod detect;
mod sorts;
mod terms;
mod translate;

use std::ops::Range;

pub(crate) use canonical::Sorter;

use self::detect::Family;
use self::sorts::{Shape, SortId};
use self::terms::{Interner, Point, PointId, TermId};
use self::translate::Translation;
use crate::abstraction::Abstraction;
use crate::model::{Query, Storage, Type, VariableId};
use crate::program::{ArcId, Program};
use crate::zone::Clock;

/// For each instance the one that it becomes. Instances are numbered through all families.
pub(crate) type Turn = [u16];

/// A quantity that differs between the instances of a family: a position in [`Symmetry::tables`].
type Table = usize;

/// One way in which a cell belongs to an instance: by its variable, or by an index.
#[derive(Clone, Copy)]
struct Coordinate {
    /// How far each instance's cell is from some fixed one.
    offsets: Table,
    instance: usize,
}

/// The values of one sort that are identities.
#[derive(Default)]
struct Identities {
    /// With the instance, by value.
    values: Vec<(i32, usize)>,
    /// By instance.
    of_instance: Vec<i32>,
}

impl Identities {
    #[inline]
    fn instance(&self, value: i32) -> Option<usize> {
        self.values.binary_search_by_key(&value, |&(value, _)| value).ok().map(|at| self.values[at].1)
    }
}

pub(crate) struct Symmetry {
    /// The instances that are interchangeable with each other.
    families: Vec<Range<usize>>,
    /// Each by instance.
    tables: Vec<Vec<isize>>,
    /// By cell.
    coordinates: Vec<Vec<Coordinate>>,
    /// By cell, the identities that it can hold.
    holds: Vec<Option<usize>>,
    identities: Vec<Identities>,
    /// The stored cells that a turn can move or change.
    affected: Vec<usize>,
    /// By instance, the cells of the state that belong to it alone. Twins have the same position.
    own_cells: Vec<Vec<usize>>,
    own_clocks: Vec<Vec<Clock>>,
    /// The cells of the state that belong to no instance and can name one.
    pointers: Vec<usize>,
    /// No cell belongs to two instances, and no instance names one. Then sorting tells all that is to be told.
    pub is_exact: bool,
    edges: Edges,
}

/// Finds the edge that an edge becomes.
struct Edges {
    translation: Translation,
    interner: Interner,
    /// Each family's twins, with its first instance.
    twins: Vec<(usize, Vec<PointId>)>,
    /// Sorted by the interned term.
    by_term: Vec<(u32, usize)>,
}

impl Symmetry {
    /// One that the stored zones have too.
    pub fn new(program: &Program<'_>, abstraction: &Abstraction, queries: &[&Query]) -> Option<Self> {
        let symmetry = abstraction.diagonals.is_empty().then(|| Self::of(program, queries))??;
        let preserved = symmetry.generators().all(|turn| {
            abstraction.is_kept_by(
                |process| symmetry.cell(process, &turn),
                |clock| symmetry.clock(program, clock, &turn),
            )
        });
        preserved.then_some(symmetry)
    }

    pub fn of(program: &Program<'_>, queries: &[&Query]) -> Option<Self> {
        let mut sizes: Vec<_> =
            program.network.processes.iter().map(|p| (p.locations.len(), p.edges.len())).collect();
        sizes.sort_unstable();
        let alike = sizes.windows(detect::LEAST).any(|run| run.first() == run.last());
        if !alike || sizes.len() > u16::MAX.into() {
            return None;
        }
        let mut translation = translate::translate(program, queries);
        let (found, mut interner) = detect::families(&mut translation);
        let identity: Vec<_> = translation.terms.point_ids().collect();
        let mut intern = |&term: &TermId| interner.intern(&translation.terms, term, &identity);
        let mut by_term: Vec<_> = translation.edges.iter().map(&mut intern).zip(0..).collect();
        by_term.sort_unstable();

        let cells = program.layout.cells.len();
        let mut symmetry = Self {
            families: Vec::new(),
            tables: Vec::new(),
            coordinates: vec![Vec::new(); cells],
            holds: vec![None; cells],
            identities: Vec::new(),
            affected: Vec::new(),
            own_cells: Vec::new(),
            own_clocks: Vec::new(),
            pointers: Vec::new(),
            is_exact: true,
            edges: Edges { translation, interner, twins: Vec::new(), by_term },
        };
        symmetry.place(program, found)?;
        symmetry.sort_cells(program);
        (!symmetry.families.is_empty()).then_some(symmetry)
    }

    pub fn instances(&self) -> usize {
        self.families.last().map_or(0, |family| family.end)
    }

    /// The logarithm of the number of turns.
    pub fn log_order(&self) -> f64 {
        self.families.iter().flat_map(|family| 1..=family.len()).map(|factor| (factor as f64).ln()).sum()
    }

    /// The turn that changes nothing.
    pub fn identity(&self) -> Vec<u16> {
        (0..self.instances() as u16).collect()
    }

    /// For each family a swap and a rotation, of which every turn is a product.
    fn generators(&self) -> impl Iterator<Item = Vec<u16>> {
        self.families.iter().flat_map(|family| [family.start..family.start + 2, family.clone()]).map(
            |range| {
                let mut turn = self.identity();
                turn[range].rotate_left(1);
                turn
            },
        )
    }

    /// Works out what the families do to each cell.
    ///
    /// Fails if an instance has two identities of one sort, or a range holds only some of a family's identities.
    fn place(&mut self, program: &Program<'_>, found: Vec<Family>) -> Option<()> {
        let total = found.iter().map(|family| family.size).sum();
        let mut sorts: Vec<SortId> = Vec::new();
        for Family { size, twins } in found {
            let first = self.instances();
            self.families.push(first..first + size);
            for twins in twins {
                let points: Vec<_> = twins.iter().map(|&id| self.edges.translation.terms.point(id)).collect();
                let mut offsets = vec![0; total];
                for (instance, point) in (first..).zip(points) {
                    let cells = match point {
                        Point::Process(process) => process..process + 1,
                        Point::Variable(variable) => program.layout.cells_of(VariableId::new(variable)),
                        Point::Function(_) | Point::Event(_) => continue,
                        Point::Identity(sort, value) => {
                            let at = sorts.iter().position(|&known| known == sort).unwrap_or_else(|| {
                                sorts.push(sort);
                                self.identities
                                    .push(Identities { values: Vec::new(), of_instance: vec![0; total] });
                                sorts.len() - 1
                            });
                            if self.identities[at].values.iter().any(|&(_, known)| known == instance) {
                                return None;
                            }
                            self.identities[at].of_instance[instance] = value.try_into().ok()?;
                            self.identities[at].values.push((value as i32, instance));
                            continue;
                        }
                    };
                    offsets[instance] = cells.start as isize;
                    let coordinate = Coordinate { offsets: self.tables.len(), instance };
                    cells.for_each(|cell| self.coordinates[cell].push(coordinate));
                }
                self.tables.push(offsets);
                self.edges.twins.push((first, twins));
            }
        }
        self.identities.iter_mut().for_each(|identities| identities.values.sort_unstable());
        let shapes = std::mem::take(&mut self.edges.translation.shapes);
        for (number, (variable, shape)) in program.network.variables.iter().zip(&shapes).enumerate() {
            let first = program.layout.cells_of(VariableId::new(number)).start;
            // A reference has one cell whatever its type, and what it stands for has been looked at.
            if variable.storage != Storage::Reference {
                self.place_within(&variable.ty, shape, first, &sorts)?;
            }
        }
        Some(())
    }

    /// `sorts` are those of [`Self::identities`].
    fn place_within(&mut self, ty: &Type, shape: &Shape, start: usize, sorts: &[SortId]) -> Option<()> {
        let identities = |this: &Self, sort: &SortId, (min, max): (i64, i64)| {
            let Some(at) = sorts.iter().position(|known| known == sort) else { return Some(None) };
            let whole = this.families.iter().all(|family| {
                let values =
                    this.identities[at].values.iter().filter(|(_, instance)| family.contains(instance));
                let inside = values.filter(|&&(value, _)| (min..=max).contains(&value.into())).count();
                inside == 0 || inside == family.len()
            });
            whole.then_some(Some(at))
        };
        match (ty, shape) {
            (Type::Array { element, first, length }, Shape::Array(sort, inner)) => {
                let (stride, first) = (element.size(), i64::from(*first));
                if let Some(at) = identities(self, sort, (first, first + *length as i64 - 1))? {
                    let Identities { values, of_instance } = &self.identities[at];
                    for &(value, instance) in values {
                        let position =
                            usize::try_from(i64::from(value) - first).ok().filter(|at| at < length);
                        let cells =
                            position.map_or(0..0, |at| start + at * stride..start + (at + 1) * stride);
                        let coordinate = Coordinate { offsets: self.tables.len(), instance };
                        cells.for_each(|cell| self.coordinates[cell].push(coordinate));
                    }
                    self.tables
                        .push(of_instance.iter().map(|&value| value as isize * stride as isize).collect());
                }
                (0..*length).try_for_each(|at| self.place_within(element, inner, start + at * stride, sorts))
            }
            (Type::Record(fields), Shape::Record(shapes)) => (fields.iter().zip(shapes).enumerate())
                .try_for_each(|(at, ((_, field), shape))| {
                    self.place_within(field, shape, start + ty.offset_of(at), sorts)
                }),
            (_, Shape::Scalar(sort)) if ty.is_number() => {
                self.holds[start] = identities(self, sort, (ty.range().0.into(), ty.range().1.into()))?;
                Some(())
            }
            _ => Some(()),
        }
    }

    /// Lists the cells by what they can say about an instance.
    fn sort_cells(&mut self, program: &Program<'_>) {
        let layout = &program.layout;
        (self.own_cells, self.own_clocks) =
            (vec![Vec::new(); self.instances()], vec![Vec::new(); self.instances()]);
        let stored =
            layout.stored.iter().map(|&(cell, place)| (cell, (place.word as usize) < layout.key_words));
        for (cell, in_key) in stored.chain(layout.clock_cells.iter().map(|&cell| (cell, false))) {
            let is_clock = layout.cells[cell].mask == 0;
            if !is_clock && (self.holds[cell].is_some() || !self.coordinates[cell].is_empty()) {
                self.affected.push(cell);
            }
            match self.coordinates[cell][..] {
                [] => self.pointers.extend(Some(cell).filter(|_| in_key && self.holds[cell].is_some())),
                [Coordinate { offsets, instance }] => {
                    self.is_exact &= self.holds[cell].is_none();
                    let family = self.families.iter().find(|family| family.start == instance);
                    for twin in family.cloned().into_iter().flatten() {
                        let cell = cell
                            .wrapping_add_signed(self.tables[offsets][twin] - self.tables[offsets][instance]);
                        if is_clock {
                            self.own_clocks[twin].push(Clock(layout.initial[cell] as u32));
                        } else if in_key {
                            self.own_cells[twin].push(cell);
                        }
                    }
                }
                _ => self.is_exact = false,
            }
        }
    }

    /// The cell that a cell becomes. That of a process's location gives the process.
    #[inline]
    pub fn cell(&self, cell: usize, turn: &Turn) -> usize {
        self.coordinates[cell].iter().fold(cell, |cell, &Coordinate { offsets, instance }| {
            cell.wrapping_add_signed(
                self.tables[offsets][usize::from(turn[instance])] - self.tables[offsets][instance],
            )
        })
    }

    #[inline]
    pub fn clock(&self, program: &Program<'_>, clock: Clock, turn: &Turn) -> Clock {
        let cell = program.layout.clock_cells.get(clock.index().wrapping_sub(1));
        cell.map_or(clock, |&cell| Clock(program.layout.initial[self.cell(cell, turn)] as u32))
    }

    /// By clock, the one that it becomes.
    pub fn clocks(&self, program: &Program<'_>, turn: &Turn) -> impl Iterator<Item = Clock> {
        (0..program.layout.clocks() as u32).map(|clock| self.clock(program, Clock(clock), turn))
    }

    /// The cells that a turn can change, each with the value that it gets.
    #[inline]
    pub fn renamed(&self, cells: &[i32], turn: &Turn) -> impl Iterator<Item = (usize, i32)> {
        self.affected.iter().map(|&cell| {
            let identities = self.holds[cell].map(|at| &self.identities[at]);
            let renamed =
                identities.and_then(|it| Some(it.of_instance[usize::from(turn[it.instance(cells[cell])?])]));
            (self.cell(cell, turn), renamed.unwrap_or(cells[cell]))
        })
    }

    /// The position in [`Program::arcs`] of the edge that an edge becomes.
    pub fn arc(&self, arc: ArcId, turn: &Turn) -> ArcId {
        let Edges { translation, interner, twins, by_term } = &self.edges;
        let mut image: Vec<_> = translation.terms.point_ids().collect();
        for (first, twins) in twins {
            for (twin, &becomes) in twins.iter().zip(&turn[*first..]) {
                image[twin.index()] = twins[usize::from(becomes) - first];
            }
        }
        let term = interner.find(&translation.terms, translation.edges[arc.index()], &image);
        let at = term.and_then(|term| by_term.binary_search_by_key(&term, |&(term, _)| term).ok());
        ArcId::new(by_term[at.expect("a turn maps the edges onto themselves")].1)
    }
}
