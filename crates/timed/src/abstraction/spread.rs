//! Carries the limits of a clock back to where its value comes from: over copies, and over edges that leave it alone.

use super::limits::{Analysis, raise};
use crate::program::{Code, Eval, Step};
use crate::zone::{Clock, ClockLimit};

impl Analysis<'_> {
    /// After `x = y` the tests on `x` are tests on `y`, whichever process makes them.
    pub fn follow_copies(&mut self) -> Eval<()> {
        let assignments =
            self.ranges.assignments.iter().map(|(&(clock, from), &offset)| (clock, from, offset));
        let copies: Vec<_> = assignments.filter(|copy| copy.1 != Clock::ZERO).collect();
        if copies.is_empty() {
            return Ok(());
        }
        self.cuts.close_under(&copies)?;
        for cut in self.cuts.constraints() {
            self.require_diagonal(None, [cut.left, cut.right], cut.bound.value().abs());
        }
        let mut overall = self.overall();
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for &(clock, from, _) in &copies {
                let limit = overall.get(&clock).copied().unwrap_or(ClockLimit::INACTIVE);
                raise(&mut self.everywhere, from, limit);
                grew |= raise(&mut overall, from, limit);
            }
        }
        Ok(())
    }

    /// Carries limits backwards over the edges that do not surely set their clock.
    pub fn propagate(&mut self, process: usize) {
        let program = self.ranges.program;
        let mut incoming = vec![Vec::new(); self.local[process].len()];
        for arc in &program.arcs[program.arcs_of(process)] {
            let mut set = Vec::new();
            self.surely_set(&arc.update, &mut set);
            incoming[arc.target as usize].push((arc.source as usize, set));
        }
        let limits = &mut self.local[process];
        let entries =
            limits.iter().enumerate().flat_map(|(at, limits)| limits.keys().map(move |&clock| (at, clock)));
        let mut work: Vec<_> = entries.collect();
        while let Some((location, clock)) = work.pop() {
            let limit = limits[location][&clock];
            for (source, set) in &incoming[location] {
                if !set.contains(&clock) && raise(&mut limits[*source], clock, limit) {
                    work.push((*source, clock));
                }
            }
        }
    }

    /// Looks at the straight code at the start of an update and of the functions that it calls there.
    fn surely_set(&mut self, steps: &[Step], set: &mut Vec<Clock>) {
        for step in steps {
            match step {
                Step::Reset(clock) => set.push(*clock),
                Step::Do(Code::SetClock(operands)) => {
                    if let [clock] = self.ranges.clocks(&operands[0])[..] {
                        set.push(clock);
                    }
                }
                Step::Do(Code::Call { function, .. }) => {
                    self.surely_set(&self.ranges.program.functions[*function], set);
                }
                step if may_leave(step) => return,
                _ => {}
            }
        }
    }
}

fn may_leave(step: &Step) -> bool {
    match step {
        Step::If(_, then, otherwise) => then.iter().chain(otherwise).any(may_leave),
        Step::Loop { body, .. } | Step::ForEach(_, body) => body.iter().any(may_leave),
        step => matches!(step, Step::Return),
    }
}
