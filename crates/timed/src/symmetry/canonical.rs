//! Picks the representative of a state by sorting the instances: by their variables first, then by their clocks.

use super::{Symmetry, Turn};
use crate::program::Memory;
use crate::zone::{Dbm, Entry, Frame};

/// Buffers that are used again for each state.
#[derive(Default)]
pub(crate) struct Sorter {
    /// A row of `width` numbers for each instance.
    keys: Vec<i32>,
    width: usize,
    ages: Vec<[i64; 2]>,
    /// The instances, sorted within each family.
    order: Vec<u16>,
    turn: Vec<u16>,
    values: Vec<(usize, i32)>,
    /// By instance, whether to swap it with the one before would leave the state as it is.
    echoes: Vec<bool>,
}

impl Sorter {
    /// The turn that [`Self::sort`] has found.
    pub fn turn(&self) -> &Turn {
        &self.turn
    }

    /// Its inverse.
    pub fn back(&self) -> &Turn {
        &self.order
    }

    fn fill_keys(&mut self, symmetry: &Symmetry, cells: &[i32]) {
        self.width = 1 + symmetry.own_cells.iter().map(Vec::len).max().unwrap_or(0);
        self.keys.clear();
        self.keys.resize(symmetry.instances() * self.width, i32::MAX);
        let named = |cell: usize| symmetry.identities[symmetry.holds[cell]?].instance(cells[cell]);
        for (instance, (row, own)) in
            self.keys.chunks_exact_mut(self.width).zip(&symmetry.own_cells).enumerate()
        {
            for (key, &cell) in row[1..].iter_mut().zip(own) {
                // Which other instance it names will change.
                *key = named(cell).map_or(cells[cell], |named| i32::MIN + i32::from(named == instance));
            }
        }
        for (position, &cell) in symmetry.pointers.iter().enumerate().rev() {
            if let Some(instance) = named(cell) {
                self.keys[instance * self.width] = position as i32;
            }
        }
    }

    fn sort_discrete(&mut self, symmetry: &Symmetry, cells: &[i32]) {
        self.fill_keys(symmetry, cells);
        self.order.clear();
        self.order.extend(0..symmetry.instances() as u16);
        let key = |&instance: &u16| &self.keys[usize::from(instance) * self.width..][..self.width];
        for family in &symmetry.families {
            self.order[family.clone()].sort_by_key(key);
        }
    }

    /// Finds the turn to the representative. Returns whether it changes anything.
    pub fn sort<E: Entry>(
        &mut self,
        symmetry: &Symmetry,
        cells: &[i32],
        zone: &Dbm<E>,
        frame: &Frame<E>,
    ) -> bool {
        self.sort_discrete(symmetry, cells);
        let key = |instance: u16| &self.keys[usize::from(instance) * self.width..][..self.width];
        let clocks = |instance: u16| &symmetry.own_clocks[usize::from(instance)];
        self.ages.clear();
        for family in &symmetry.families {
            for tied in self.order[family.clone()].chunk_by_mut(|&a, &b| key(a) == key(b)) {
                if tied.len() > 1 && clocks(tied[0]).iter().any(|&clock| frame.is_active(clock)) {
                    if self.ages.is_empty() {
                        zone.ages(frame, &mut self.ages);
                    }
                    let ages = |instance| clocks(instance).iter().map(|clock| self.ages[clock.index()]);
                    tied.sort_by(|&a, &b| ages(a).cmp(ages(b)));
                }
            }
        }
        self.invert()
    }

    /// The same for a discrete state, under a symmetry that is exact.
    pub fn sort_without_clocks(&mut self, symmetry: &Symmetry, cells: &[i32]) -> bool {
        self.sort_discrete(symmetry, cells);
        self.invert()
    }

    #[inline]
    fn invert(&mut self) -> bool {
        self.turn.resize(self.order.len(), 0);
        self.order.iter().zip(0..).for_each(|(&instance, place)| self.turn[usize::from(instance)] = place);
        !self.order.is_sorted()
    }

    /// Looks for instances that nothing in a state tells apart. The symmetry is exact.
    pub fn find_echoes<E: Entry>(
        &mut self,
        symmetry: &Symmetry,
        cells: &[i32],
        zone: &Dbm<E>,
        frame: &Frame<E>,
    ) {
        self.fill_keys(symmetry, cells);
        let key = |instance: usize| &self.keys[instance * self.width..][..self.width];
        self.echoes.clear();
        for family in &symmetry.families {
            self.echoes.push(false);
            self.echoes.extend(family.clone().skip(1).map(|at| {
                key(at - 1) == key(at)
                    && zone.survives_swap(frame, &symmetry.own_clocks[at - 1], &symmetry.own_clocks[at])
            }));
        }
    }

    /// Whether a move of these processes only repeats one that earlier instances can make.
    #[inline]
    pub fn is_echo(&self, symmetry: &Symmetry, processes: impl Iterator<Item = usize> + Clone) -> bool {
        let instances = processes.filter_map(|process| Some(symmetry.coordinates[process].first()?.instance));
        instances
            .clone()
            .any(|instance| self.echoes[instance] && !instances.clone().any(|other| other + 1 == instance))
    }

    /// Applies the turn to the variables and locations.
    pub fn apply(&mut self, symmetry: &Symmetry, memory: &mut Memory<'_>) {
        self.values.clear();
        let renamed = symmetry.renamed(&memory.cells, &self.turn);
        self.values.extend(renamed.filter(|&(cell, value)| memory.cells[cell] != value));
        self.values.iter().for_each(|&(cell, value)| memory.set(cell, value));
    }

    /// How many discrete states this one stands for, if the symmetry is exact and the number fits.
    pub fn orbit(&mut self, symmetry: &Symmetry, cells: &[i32]) -> Option<u64> {
        self.sort_discrete(symmetry, cells);
        let key = |instance: u16| &self.keys[usize::from(instance) * self.width..][..self.width];
        let mut size = 1_u64;
        for family in &symmetry.families {
            // The multinomial coefficient, built up so that each division is exact.
            let ranks = self.order[family.clone()]
                .chunk_by(|&a, &b| key(a) == key(b))
                .flat_map(|tied| 1..=tied.len() as u128);
            for (placed, rank) in (1..).zip(ranks) {
                size = (u128::from(size) * placed / rank).try_into().ok()?;
            }
        }
        Some(size)
    }
}
