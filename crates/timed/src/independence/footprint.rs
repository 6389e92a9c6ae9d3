//! Which cells a piece of code may read and write. A clock and a process's location count as cells.
//!
//! Only the form of the code is used and no range of values, so copies of a template get like footprints.

use std::ops::Range;

use crate::model::Storage;
use crate::program::{Address, Arc, Base, Code, Pass, Program, Site, Step, Test};
use crate::zone::Clock;

/// A set of cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spans(Vec<Range<usize>>);

impl Spans {
    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten()
    }

    pub fn without(&self, cell: usize) -> Self {
        let halves = self
            .0
            .iter()
            .flat_map(|span| [span.start..span.end.min(cell), span.start.max(cell + 1)..span.end]);
        Self(halves.filter(|span| !span.is_empty()).collect())
    }

    /// Sorts and merges the ranges.
    fn tidy(&mut self) {
        self.0.sort_unstable_by_key(|span| span.start);
        self.0.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
    }

    /// `other` is tidy.
    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().any(|span| {
            let next = other.0.partition_point(|theirs| theirs.end <= span.start);
            other.0.get(next).is_some_and(|theirs| theirs.start < span.end)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Footprint {
    pub reads: Spans,
    pub writes: Spans,
    /// The processes and locations that it asks about.
    pub spots: Vec<(usize, i32)>,
    pub has_clocks: bool,
    /// The reference parameters through which it reads, or with `true` writes.
    pointers: Vec<(usize, bool)>,
}

impl Footprint {
    pub fn union<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self::default();
        parts.into_iter().for_each(|part| whole.absorb(part));
        whole.tidy()
    }

    fn absorb(&mut self, other: &Self) {
        self.reads.0.extend_from_slice(&other.reads.0);
        self.writes.0.extend_from_slice(&other.writes.0);
        self.spots.extend(&other.spots);
        self.has_clocks |= other.has_clocks;
    }

    fn tidy(mut self) -> Self {
        self.reads.tidy();
        self.writes.tidy();
        self.spots.sort_unstable();
        self.spots.dedup();
        self.pointers.sort_unstable();
        self.pointers.dedup();
        self
    }

    pub fn cells(&self) -> impl Iterator<Item = usize> {
        self.reads.cells().chain(self.writes.cells())
    }

    /// Whether the order of the two can matter.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.writes.meets(&other.writes) || self.writes.meets(&other.reads) || self.reads.meets(&other.writes)
    }
}

/// Takes the footprints of one program's code.
pub(crate) struct Footprints<'a> {
    program: &'a Program<'a>,
    functions: Vec<Footprint>,
}

impl<'a> Footprints<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let mut footprints = Self { program, functions: Vec::new() };
        for body in &program.functions {
            let footprint = footprints.take(|walk| walk.block(body));
            footprints.functions.push(footprint);
        }
        footprints
    }

    fn take(&self, visit: impl FnOnce(&mut Walk<'_>)) -> Footprint {
        let mut walk =
            Walk { program: self.program, functions: &self.functions, found: Footprint::default() };
        visit(&mut walk);
        walk.found.tidy()
    }

    pub fn of_test(&self, test: &Test) -> Footprint {
        self.take(|walk| walk.test(test))
    }

    /// What decides whether an edge is enabled, its process's location included.
    pub fn of_guard(&self, arc: &Arc) -> Footprint {
        self.take(|walk| {
            walk.found.reads.0.push(arc.process..arc.process + 1);
            walk.test(&arc.guard);
            arc.channel.iter().for_each(|code| walk.code(code));
        })
    }

    /// What taking an edge does, to its process's location too.
    pub fn of_update(&self, arc: &Arc) -> Footprint {
        self.take(|walk| {
            walk.found.writes.0.push(arc.process..arc.process + 1);
            walk.block(&arc.update);
        })
    }

    pub fn of_arc(&self, arc: &Arc) -> Footprint {
        Footprint::union(&[self.of_guard(arc), self.of_update(arc)])
    }

    pub fn of_invariant(&self, site: &Site) -> Footprint {
        self.take(|walk| {
            site.fixed.iter().for_each(|&constraint| walk.test(&Test::Fixed(constraint)));
            site.invariant.iter().for_each(|test| walk.test(test));
        })
    }
}

struct Walk<'a> {
    program: &'a Program<'a>,
    functions: &'a [Footprint],
    found: Footprint,
}

impl Walk<'_> {
    fn span(&mut self, span: Range<usize>, writes: bool) {
        let Program { network, layout, .. } = self.program;
        let lasts = span.start < network.processes.len()
            || matches!(
                network.variable(layout.variable_at(span.start)).storage,
                Storage::State | Storage::Meta
            );
        if lasts && !span.is_empty() {
            if writes { &mut self.found.writes } else { &mut self.found.reads }.0.push(span);
        }
    }

    /// `length` cells from `address` on.
    fn access(&mut self, address: &Address, length: usize, writes: bool) {
        self.reach(address, Some(length), writes);
    }

    /// Without a length, the whole variable.
    fn reach(&mut self, address: &Address, length: Option<usize>, writes: bool) {
        address.indices.iter().for_each(|index| self.code(&index.value));
        match &address.base {
            Base::Pointer(cell) => self.found.pointers.push((*cell, writes)),
            Base::After(call) => self.code(call),
            Base::Either(either) => {
                self.code(&either.0);
                self.reach(&either.1, None, writes);
                self.reach(&either.2, None, writes);
            }
            Base::Zero => {
                let layout = &self.program.layout;
                // The variable indices must be the last ones for the cells to lie together.
                let together = address.indices.iter().rev().try_fold(length.unwrap_or(0), |length, index| {
                    (index.stride == length).then_some(length * index.length)
                });
                let span = match together.filter(|_| length.is_some()) {
                    Some(length) => address.offset..address.offset + length,
                    None => layout.cells_of(layout.variable_at(address.offset)),
                };
                self.span(span, writes);
            }
        }
    }

    fn clock(&mut self, clock: Clock, writes: bool) {
        self.found.has_clocks = true;
        if let Some(&cell) = self.program.layout.clock_cells.get(clock.index().wrapping_sub(1)) {
            self.span(cell..cell + 1, writes);
        }
    }

    fn clock_code(&mut self, code: &Code, writes: bool) {
        self.found.has_clocks = true;
        match code {
            Code::Const(handle) => self.clock(Clock(*handle as u32), writes),
            Code::LoadAt(address) => self.access(address, 1, writes),
            code => self.code(code),
        }
    }

    fn code(&mut self, code: &Code) {
        match code {
            Code::Const(_) | Code::Unsupported(_) => {}
            &Code::Load(cell) => self.span(cell..cell + 1, false),
            &Code::Within { cell, min, .. } => {
                self.found.spots.extend((cell < self.program.sites.len()).then_some((cell, min)));
                self.span(cell..cell + 1, false);
            }
            Code::LoadAt(address) => self.access(address, 1, false),
            Code::Unary(_, operand) => self.code(operand),
            Code::Binary(_, operands) => operands.iter().for_each(|operand| self.code(operand)),
            Code::All(parts) | Code::Any(parts) | Code::Sum(parts) => {
                parts.iter().for_each(|part| self.code(part))
            }
            Code::If(parts) => parts.iter().for_each(|part| self.code(part)),
            Code::Assign { target, value, .. } => {
                self.access(target, 1, true);
                self.code(value);
            }
            Code::Copy(addresses, length) | Code::Same(addresses, length) => {
                self.access(&addresses[0], *length, matches!(code, Code::Copy(..)));
                self.access(&addresses[1], *length, false);
            }
            Code::SetClock(operands) => {
                self.clock_code(&operands[0], true);
                self.clock_code(&operands[1], false);
                self.code(&operands[2]);
            }
            Code::Call { function, arguments, .. } => self.call(*function, arguments),
        }
    }

    fn call(&mut self, function: usize, arguments: &[(usize, Pass)]) {
        let (body, Program { network, layout, .. }) = (&self.functions[function], self.program);
        self.found.absorb(body);
        for (parameter, pass) in arguments {
            match pass {
                Pass::Value(code) => self.code(code),
                Pass::Cells(address, length) => self.access(address, *length, false),
                Pass::Reference(address) => {
                    let length = network.variable(layout.variable_at(*parameter)).ty.size();
                    self.access(address, length, body.pointers.contains(&(*parameter, true)));
                }
            }
        }
    }

    fn block(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Do(code) => self.code(code),
                Step::Reset(clock) => self.clock(*clock, true),
                Step::If(condition, first, second)
                | Step::Loop { condition, body: first, step: second, .. } => {
                    self.code(condition);
                    self.block(first);
                    self.block(second);
                }
                Step::ForEach(_, body) => self.block(body),
                Step::Initialise(_) | Step::Break | Step::Continue | Step::Return => {}
            }
        }
    }

    fn test(&mut self, test: &Test) {
        match test {
            Test::Data(code) => self.code(code),
            Test::Fixed(constraint) => {
                [constraint.left, constraint.right].into_iter().for_each(|clock| self.clock(clock, false))
            }
            Test::Clock { operands, .. } => {
                self.clock_code(&operands[0], false);
                self.clock_code(&operands[1], false);
                self.code(&operands[2]);
            }
            Test::All(parts) | Test::Any(parts) => parts.iter().for_each(|part| self.test(part)),
            Test::Deadlock(_) => {}
        }
    }
}
