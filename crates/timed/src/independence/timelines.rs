//! The parts of a network that can each keep a time of their own.
//!
//! A transition happens no earlier than the last one on each timeline that it touches, and is unordered with all
//! others. Each process has a timeline, and so have the variables and clocks that the same processes share.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use petgraph::unionfind::UnionFind;

use super::{Footprint, Footprints, Meeting};
use crate::program::{ArcId, Code, Program, Site, Test};

/// Each is a row in every zone.
const MAX_TIMELINES: usize = 256;

pub(crate) struct Timelines {
    /// A cell that nothing writes has none.
    of_cell: Vec<Option<u32>>,
    of_arc: Vec<Vec<u32>>,
    /// One cell of each.
    pub cells: Vec<usize>,
}

impl Timelines {
    /// There are none if the network has features that need one time, or no two timed transitions commute.
    pub fn new(program: &Program<'_>) -> Option<Self> {
        if program.has_priorities || !program.sites.iter().flatten().all(only_limits_the_stay) {
            return None;
        }
        let (footprints, meetings) = (Footprints::new(program), Meeting::all(program));
        let guards: Vec<_> = program.arcs.iter().map(|arc| footprints.of_guard(arc)).collect();
        // Where such a receiver stays out is worked out within one zone, and does not carry over to a larger one.
        if meetings.iter().flat_map(Meeting::weak_arcs).any(|arc| guards[arc.index()].has_clocks) {
            return None;
        }
        let arcs: Vec<_> = program.arcs.iter().map(|arc| footprints.of_arc(arc)).collect();
        let invariants = |sites: &Vec<Site>| {
            Footprint::union(&sites.iter().map(|site| footprints.of_invariant(site)).collect::<Vec<_>>())
        };
        let invariants: Vec<_> = program.sites.iter().map(invariants).collect();

        let parts = parts(program, &arcs, &invariants);
        let mut merged = UnionFind::new(parts.len());
        // Whatever an invariant or an urgent channel reads decides when time stops, so it must be up to date.
        for (process, invariant) in invariants.iter().enumerate() {
            invariant.cells().filter_map(|cell| parts[cell]).for_each(|part| _ = merged.union(process, part));
        }
        let urgent = meetings.iter().filter(|meeting| meeting.urgent).flat_map(Meeting::arcs);
        let mut hurried = urgent.flat_map(|arc| guards[arc.index()].cells()).filter_map(|cell| parts[cell]);
        if let Some(first) = hurried.next() {
            hurried.for_each(|part| _ = merged.union(first, part));
        }

        let (mut numbers, mut cells) = (HashMap::new(), Vec::new());
        let mut number = |part| {
            *numbers.entry(merged.find(part)).or_insert_with(|| {
                cells.push(part);
                cells.len() as u32 - 1
            })
        };
        let of_cell = parts.iter().map(|part| part.map(&mut number)).collect();
        let mut timelines = Self { of_cell, of_arc: Vec::new(), cells };
        timelines.of_arc = arcs.iter().map(|arc| timelines.of_cells(arc.cells())).collect();
        for meeting in &meetings {
            let bystanders =
                timelines.of_cells(meeting.weak_arcs().flat_map(|arc| guards[arc.index()].cells()));
            for arc in meeting.arcs().filter(|_| !bystanders.is_empty()) {
                let touched = &mut timelines.of_arc[arc.index()];
                touched.extend(&bystanders);
                touched.sort_unstable();
                touched.dedup();
            }
        }
        let mut lines = 0..timelines.count() as u32;
        let useful =
            lines.len() <= MAX_TIMELINES && !lines.any(|line| timelines.orders_all(line, &arcs, &meetings));
        useful.then_some(timelines)
    }

    fn of_cells(&self, cells: impl Iterator<Item = usize>) -> Vec<u32> {
        let mut lines: Vec<_> = cells.filter_map(|cell| self.of_cell[cell]).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// Whether every transition that tests or sets a clock touches `line`.
    fn orders_all(&self, line: u32, arcs: &[Footprint], meetings: &[Meeting]) -> bool {
        let touches = |arc: &ArcId| self.of_arc(*arc).contains(&line);
        let mut through_partners = vec![None; arcs.len()];
        for meeting in meetings {
            let surely = meeting.sides.iter().any(|side| !side.weak && side.arcs.iter().all(touches));
            meeting.arcs().for_each(|arc| *through_partners[arc.index()].get_or_insert(true) &= surely);
        }
        let mut all = arcs.iter().zip(&self.of_arc).zip(through_partners);
        all.all(|((arc, lines), partners)| !arc.has_clocks || lines.contains(&line) || partners == Some(true))
    }

    pub fn count(&self) -> usize {
        self.cells.len()
    }

    /// The cell is a process's location, or another that some edge writes.
    #[inline]
    pub fn of_cell(&self, cell: usize) -> usize {
        self.of_cell[cell].expect("the cell is written") as usize
    }

    #[inline]
    pub fn of_arc(&self, arc: ArcId) -> &[u32] {
        &self.of_arc[arc.index()]
    }
}

/// Whether all clocks run, and the invariant bounds them only from above.
fn only_limits_the_stay(site: &Site) -> bool {
    fn is_upper(test: &Test) -> bool {
        match test {
            Test::Data(_) | Test::Deadlock(_) => true,
            Test::Fixed(constraint) => constraint.is_upper(),
            Test::Clock { operands, .. } => matches!(operands[1], Code::Const(0)),
            Test::All(parts) | Test::Any(parts) => parts.iter().all(is_upper),
        }
    }
    site.rates.is_empty() && site.fixed.iter().all(|c| c.is_upper()) && site.invariant.iter().all(is_upper)
}

/// For each cell that is written, the first cell that the same processes use. Locations are parts by themselves.
fn parts(program: &Program<'_>, arcs: &[Footprint], invariants: &[Footprint]) -> Vec<Option<usize>> {
    // A set of processes is the sum of their hashes. A collision would only merge two timelines.
    let hash = |process: usize| BuildHasherDefault::<DefaultHasher>::default().hash_one(process);
    let (mut users, mut written) =
        (vec![0_u64; program.layout.cells.len()], vec![false; program.layout.cells.len()]);
    for (process, invariant) in invariants.iter().enumerate() {
        let whole = Footprint::union(arcs[program.arcs_of(process)].iter().chain([invariant]));
        let mut cells: Vec<_> = whole.cells().collect();
        cells.sort_unstable();
        cells.dedup();
        let member = hash(process);
        cells.into_iter().for_each(|cell| users[cell] = users[cell].wrapping_add(member));
        whole.writes.cells().for_each(|cell| written[cell] = true);
    }
    let mut firsts: HashMap<_, _> = (0..invariants.len()).map(|process| (hash(process), process)).collect();
    let part = |cell: usize| match cell < invariants.len() {
        true => Some(cell),
        false => written[cell].then(|| *firsts.entry(users[cell]).or_insert(cell)),
    };
    (0..users.len()).map(part).collect()
}
