//! Where each scalar lives: its cell while code runs, and its bits in a stored state.
//!
//! The first cells hold the processes' locations. Functions do not recurse, so their locals have fixed cells too.

use std::ops::Range;

use super::{Address, Base, Code};
use crate::model::{ChannelKind, Network, Storage, Type, VariableId};
use crate::zone::Clock;

/// One scalar.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub min: i32,
    pub max: i32,
    /// The word of a packed state that holds `value - min`.
    pub word: u32,
    pub shift: u32,
    /// Its bits in that word. There are none if it is not stored.
    pub mask: u32,
}

pub(crate) struct Layout {
    pub cells: Vec<Cell>,
    pub initial: Vec<i32>,
    /// The first cell of each variable, and the end of the last.
    starts: Vec<usize>,
    /// The cells with bits in a packed state.
    pub stored: Vec<(usize, Cell)>,
    /// A packed state is this many words that identify it, and then those of the meta variables.
    pub key_words: usize,
    pub words: usize,
    /// The cell of each clock from 1 on.
    pub clock_cells: Vec<usize>,
    pub channels: Vec<ChannelKind>,
}

impl Layout {
    pub fn new(network: &Network) -> Self {
        let mut layout = Self {
            cells: Vec::new(),
            initial: Vec::new(),
            starts: Vec::new(),
            stored: Vec::new(),
            key_words: 0,
            words: 0,
            clock_cells: Vec::new(),
            channels: Vec::new(),
        };
        for process in &network.processes {
            layout.push((0, process.locations.len() as i32 - 1), 0);
        }
        for variable in &network.variables {
            layout.starts.push(layout.cells.len());
            if variable.storage == Storage::Reference {
                layout.push((0, i32::MAX), 0);
                continue;
            }
            let mut values = variable.initial_values().into_iter();
            variable.ty.for_each_scalar(&mut |scalar| layout.push_scalar(scalar, values.next().unwrap_or(0)));
        }
        layout.starts.push(layout.cells.len());

        let cells_in = |storage| {
            let variables = network.variables.iter().zip(layout.starts.windows(2));
            variables.filter(move |(v, _)| v.storage == storage).flat_map(|(_, span)| span[0]..span[1])
        };
        let state: Vec<_> = (0..network.processes.len()).chain(cells_in(Storage::State)).collect();
        let meta: Vec<_> = cells_in(Storage::Meta).collect();
        layout.pack(&state);
        layout.key_words = layout.words;
        layout.pack(&meta);
        layout
    }

    fn push(&mut self, (min, max): (i32, i32), initial: i32) {
        self.cells.push(Cell { min, max, word: 0, shift: 0, mask: 0 });
        self.initial.push(initial);
    }

    fn push_scalar(&mut self, scalar: &Type, initial: i32) {
        let handle = match scalar {
            Type::Clock => {
                self.clock_cells.push(self.cells.len());
                self.clock_cells.len() as i32
            }
            Type::Channel(kind) => {
                self.channels.push(*kind);
                self.channels.len() as i32 - 1
            }
            number => return self.push(number.range(), initial),
        };
        self.push((handle, handle), handle);
    }

    /// Gives `cells` their bits, starting in a new word.
    fn pack(&mut self, cells: &[usize]) {
        let mut used = u32::BITS;
        for &index in cells {
            let cell = &mut self.cells[index];
            let bits = u32::BITS - cell.max.abs_diff(cell.min).leading_zeros();
            if bits == 0 {
                continue;
            }
            if used + bits > u32::BITS {
                (self.words, used) = (self.words + 1, 0);
            }
            (cell.word, cell.shift) = (self.words as u32 - 1, used);
            cell.mask = (u32::MAX >> (u32::BITS - bits)) << used;
            used += bits;
            self.stored.push((index, *cell));
        }
    }

    pub fn cells_of(&self, variable: VariableId) -> Range<usize> {
        self.starts[variable.index()]..self.starts[variable.index() + 1]
    }

    /// The variable that a cell is part of. The cell is no location.
    pub fn variable_at(&self, cell: usize) -> VariableId {
        VariableId::new(self.starts.partition_point(|&start| start <= cell) - 1)
    }

    /// A clock that no edge touches, for searches that measure time.
    pub fn observer(&self) -> Clock {
        Clock(self.clock_cells.len() as u32 + 1)
    }

    /// The number of clocks, with clock 0 and the observer.
    pub fn clocks(&self) -> usize {
        self.clock_cells.len() + 2
    }

    /// The name of a variable's cell, such as `Gate.queue[2]`.
    pub fn name(&self, network: &Network, cell: usize) -> String {
        let id = self.variable_at(cell);
        network.qualified_name(id) + &network.variable(id).ty.path_to(cell - self.starts[id.index()])
    }

    pub fn clock_name(&self, network: &Network, clock: Clock) -> String {
        self.name(network, self.clock_cells[clock.index() - 1])
    }

    /// The cells that an address outside a function can denote.
    pub fn possible_cells(&self, address: &Address) -> Vec<usize> {
        let mut cells = match &address.base {
            Base::Either(either) => [self.possible_cells(&either.1), self.possible_cells(&either.2)].concat(),
            _ => vec![0],
        };
        for index in &address.indices {
            cells = cells
                .iter()
                .flat_map(|cell| (0..index.length).map(move |i| cell + i * index.stride))
                .collect();
        }
        cells.iter_mut().for_each(|cell| *cell += address.offset);
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// The numbers of the channels that `code` can denote.
    pub fn possible_handles(&self, code: &Code) -> Vec<usize> {
        match code {
            Code::Const(handle) => vec![*handle as usize],
            Code::LoadAt(at) => self.possible_cells(at).iter().map(|&c| self.initial[c] as usize).collect(),
            _ => Vec::new(),
        }
    }
}
