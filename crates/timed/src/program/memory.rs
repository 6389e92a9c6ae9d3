//! The cells of one discrete state. Writes are logged, so a transition can be taken back.

use super::{Eval, Fault, Program};
use crate::zone::Reset;

#[derive(Clone)]
pub(crate) struct Memory<'a> {
    pub program: &'a Program<'a>,
    pub cells: Vec<i32>,
    /// The stored cells, packed. It is kept in step with them.
    pub packed: Vec<u32>,
    /// The clocks that have been set since this was cleared.
    pub resets: Vec<Reset>,
    log: Vec<(u32, i32)>,
    /// Arguments on their way into a call.
    pub(super) pending: Vec<i64>,
    /// What is left to the evaluation under way.
    pub(super) fuel: u32,
}

impl<'a> Memory<'a> {
    /// Every variable has its initial value and every process is in its location 0.
    pub fn new(program: &'a Program<'a>) -> Self {
        let layout = &program.layout;
        let mut memory = Self {
            program,
            cells: layout.initial.clone(),
            packed: vec![0; layout.words],
            resets: Vec::new(),
            log: Vec::new(),
            pending: Vec::new(),
            fuel: 0,
        };
        layout.stored.iter().for_each(|&(cell, _)| memory.put(cell, layout.initial[cell]));
        memory
    }

    /// Moves to a stored state.
    pub fn load(&mut self, key: &[u32], meta: &[u32]) {
        let (own_key, own_meta) = self.packed.split_at_mut(key.len());
        own_key.copy_from_slice(key);
        own_meta.copy_from_slice(meta);
        for &(index, cell) in &self.program.layout.stored {
            let bits = (self.packed[cell.word as usize] & cell.mask) >> cell.shift;
            self.cells[index] = cell.min.wrapping_add(bits as i32);
        }
        self.log.clear();
    }

    /// Makes all writes so far final.
    pub fn forget(&mut self) {
        self.log.clear();
    }

    /// A point to come back to with [`Self::undo`].
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    #[inline]
    pub fn undo(&mut self, mark: usize) {
        while self.log.len() > mark
            && let Some((cell, old)) = self.log.pop()
        {
            self.put(cell as usize, old);
        }
    }

    #[inline(always)]
    fn put(&mut self, index: usize, value: i32) {
        self.cells[index] = value;
        let cell = &self.program.layout.cells[index];
        if cell.mask != 0 {
            let word = &mut self.packed[cell.word as usize];
            *word = *word & !cell.mask | (value.wrapping_sub(cell.min) as u32) << cell.shift;
        }
    }

    /// Writes a value that is known to be in range.
    #[inline(always)]
    pub fn set(&mut self, cell: usize, value: i32) {
        if self.program.layout.cells[cell].mask != 0 {
            self.log.push((cell as u32, self.cells[cell]));
        }
        self.put(cell, value);
    }

    #[inline(always)]
    pub(super) fn store(&mut self, cell: usize, value: i64) -> Eval<()> {
        let range = &self.program.layout.cells[cell];
        if value < range.min.into() || value > range.max.into() {
            return Err(self.out_of_range(cell, value));
        }
        self.set(cell, value as i32);
        Ok(())
    }

    #[cold]
    fn out_of_range(&self, cell: usize, value: i64) -> Box<Fault> {
        let layout = &self.program.layout;
        let (name, range) = (layout.name(self.program.network, cell), layout.cells[cell]);
        Fault::error(format!("`{name}` would be {value}, outside its range {} to {}", range.min, range.max))
    }
}
