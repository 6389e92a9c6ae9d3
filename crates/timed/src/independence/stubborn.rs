//! Partial-order reduction in the states in which time stands still.
//!
//! Where time may pass, the order of two transitions shows in the clocks. But suppose that time cannot pass
//! until some process of a set has moved, and that no process outside the set can affect the next moves of those
//! inside. Then a run either has such a move, which can be brought to its front, or takes no time, and any move
//! that the queries do not see can be put before it. So only the moves of the set need to be followed.

use fixedbitset::FixedBitSet;

use super::{Footprint, Footprints, Meeting};
use crate::abstraction::Ranges;
use crate::model::Urgency;
use crate::program::{Arc, Program, Step, Test};
use crate::semantics::{Machine, Move, Moves};
use crate::zone::{Clock, Constraint};

/// What an edge can be in the move that is put first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// It stays in its location.
    Idle,
    /// It leads on in a topological order.
    Forward,
    /// It cannot be taken twice without time passing.
    Tick,
    /// It leads back, so it could be put first forever unless it goes with a tick.
    Back,
    /// The queries see it.
    Visible,
}

pub(crate) struct Stubborn {
    /// By process and location, the processes that can affect its edges. `None` if one of those commits.
    rivals: Vec<Vec<Option<FixedBitSet>>>,
    parts: Vec<Part>,
    /// The senders on channels that are surely urgent.
    hurried: FixedBitSet,
}

impl Stubborn {
    /// `formulas` hold all that the queries look at. There is no reduction if no move can ever be put first.
    pub fn new(program: &Program<'_>, formulas: &[Test]) -> Option<Self> {
        if program.has_priorities || program.has_rates() || formulas.iter().any(Test::denies_deadlock) {
            return None;
        }
        let footprints = Footprints::new(program);
        let seen =
            Footprint::union(&formulas.iter().map(|test| footprints.of_test(test)).collect::<Vec<_>>());
        let only_resets = Ranges::new(program, &[])
            .assignments
            .iter()
            .all(|(&(_, from), &to)| (from, to) == (Clock::ZERO, 0));
        let part = |arc: &Arc| {
            let asked = |location| seen.spots.binary_search(&(arc.process, location)).is_ok();
            let changes = footprints.of_update(arc).writes.without(arc.process);
            let ranks = &program.ranks[arc.process];
            if arc.source != arc.target && (asked(arc.source) || asked(arc.target))
                || changes.meets(&seen.reads)
            {
                Part::Visible
            } else if only_resets && ticks(program, arc) {
                Part::Tick
            } else if arc.source == arc.target {
                Part::Idle
            } else if ranks[arc.source as usize] < ranks[arc.target as usize] {
                Part::Forward
            } else {
                Part::Back
            }
        };
        let parts: Vec<_> = program.arcs.iter().map(part).collect();
        let mut hurried = FixedBitSet::with_capacity(parts.len());
        for urgent in [true, false] {
            let channels = program
                .channels
                .iter()
                .zip(&program.layout.channels)
                .filter(|(_, kind)| kind.urgent == urgent);
            channels
                .flat_map(|(channel, _)| &channel.senders)
                .for_each(|arc| hurried.set(arc.index(), urgent));
        }
        let leads_on = parts.iter().any(|part| matches!(part, Part::Forward | Part::Tick));
        leads_on.then(|| Self { rivals: rivals(program, &footprints), parts, hurried })
    }

    /// Processes whose moves are all that need to be followed. `implied` says what holds in the whole zone.
    pub fn choose(
        &self,
        machine: &mut Machine<'_>,
        moves: &Moves,
        implied: impl Fn(Constraint) -> bool,
    ) -> Option<FixedBitSet> {
        let program = machine.memory.program;
        let mut best: Option<(usize, FixedBitSet)> = None;
        for step in moves.iter().filter(|&step| self.may_go_first(step)) {
            let stops_time = |process: usize| {
                let site = machine.site(process);
                site.urgency != Urgency::Normal
                    || site.fixed.iter().any(|c| {
                        c.is_upper() && implied(Constraint::at_least(c.left, c.bound.value(), false))
                    })
            };
            if !step.arcs.iter().any(|&arc| self.hurried[arc.index()] || stops_time(program.arc(arc).process))
            {
                continue;
            }
            let Some(set) = self.close(machine, program.arc(step.arcs[0]).process) else { continue };
            let size = moves.iter().filter(|other| set[program.arc(other.arcs[0]).process]).count();
            if size < best.as_ref().map_or(moves.len(), |best| best.0)
                && is_surely_enabled(machine, step, &implied)
            {
                best = Some((size, set));
                if size == 1 {
                    break;
                }
            }
        }
        let committed = |process| machine.site(process).urgency == Urgency::Committed;
        best.filter(|_| !(0..program.sites.len()).any(committed)).map(|(_, set)| set)
    }

    fn may_go_first(&self, step: Move<'_>) -> bool {
        let parts = || step.arcs.iter().map(|arc| self.parts[arc.index()]);
        match parts().max() {
            Some(Part::Forward | Part::Tick) => true,
            Some(Part::Back) => parts().any(|part| part == Part::Tick),
            _ => false,
        }
    }

    /// The least set with `process` in it that no other process can affect.
    fn close(&self, machine: &Machine<'_>, process: usize) -> Option<FixedBitSet> {
        let (mut set, mut work) = (FixedBitSet::with_capacity(self.rivals.len()), vec![process]);
        set.insert(process);
        while let Some(member) = work.pop() {
            let rivals = self.rivals[member][machine.memory.cells[member] as usize].as_ref()?;
            work.extend(rivals.difference(&set));
            set.union_with(rivals);
        }
        Some(set)
    }
}

fn is_surely_enabled(
    machine: &mut Machine<'_>,
    step: Move<'_>,
    implied: impl Fn(Constraint) -> bool,
) -> bool {
    let Ok(Some(enabling)) = machine.enabling(step) else { return false };
    // An abstract zone need not keep the upper bounds that its invariants give it.
    let invariants =
        || (0..machine.memory.program.sites.len()).flat_map(|process| &machine.site(process).fixed);
    enabling.into_iter().all(|needed| {
        implied(needed)
            || invariants()
                .any(|c| (c.left, c.right) == (needed.left, needed.right) && c.bound <= needed.bound)
    })
}

/// Whether an edge needs a clock above 0 and resets it. The invariant keeps abstraction from raising the clock.
fn ticks(program: &Program<'_>, arc: &Arc) -> bool {
    let conjuncts = if let Test::All(parts) = &arc.guard { parts } else { std::slice::from_ref(&arc.guard) };
    let site = &program.sites[arc.process][arc.source as usize];
    conjuncts.iter().any(|test| match *test {
        Test::Fixed(lower) if lower.is_lower() && lower.bound.value() < 0 => {
            site.fixed.iter().any(|upper| upper.is_upper() && upper.left == lower.right)
                && arc.update.iter().any(|step| matches!(*step, Step::Reset(clock) if clock == lower.right))
        }
        _ => false,
    })
}

fn rivals(program: &Program<'_>, footprints: &Footprints<'_>) -> Vec<Vec<Option<FixedBitSet>>> {
    let nobody = FixedBitSet::with_capacity(program.sites.len());
    let by_site = |set: &FixedBitSet| -> Vec<Vec<_>> {
        program.sites.iter().map(|sites| vec![set.clone(); sites.len()]).collect()
    };
    // Those that a process may meet from a location, and those that may take it along once it is there.
    let (mut partners, mut callers) = (by_site(&nobody), by_site(&nobody));
    for meeting in Meeting::all(program) {
        let mut members = nobody.clone();
        members.extend(meeting.arcs().map(|arc| program.arc(arc).process));
        for (table, arcs) in [
            (&mut partners, meeting.arcs().collect::<Vec<_>>()),
            (&mut callers, meeting.weak_arcs().collect()),
        ] {
            arcs.into_iter()
                .map(|arc| program.arc(arc))
                .for_each(|arc| table[arc.process][arc.source as usize].union_with(&members));
        }
    }
    let invariants: Vec<Vec<_>> = program
        .sites
        .iter()
        .map(|sites| sites.iter().map(|site| footprints.of_invariant(site)).collect())
        .collect();
    let arcs: Vec<_> = program.arcs.iter().map(|arc| footprints.of_arc(arc)).collect();
    let whole =
        |process: usize| Footprint::union(arcs[program.arcs_of(process)].iter().chain(&invariants[process]));
    let wholes: Vec<_> = (0..program.sites.len()).map(whole).collect();

    let of_process = |(process, partners): (usize, Vec<FixedBitSet>)| {
        let mut rivals: Vec<_> = partners.into_iter().map(Some).collect();
        let mut used: Vec<_> = invariants[process].iter().map(|invariant| vec![invariant]).collect();
        for (arc, footprint) in program.arcs_of(process).map(|at| (&program.arcs[at], &arcs[at])) {
            let (source, target) = (arc.source as usize, arc.target as usize);
            used[source].extend([footprint, &invariants[process][target]]);
            rivals[source].take_if(|_| program.sites[process][target].urgency == Urgency::Committed);
            rivals[source].iter_mut().for_each(|rivals| rivals.union_with(&callers[process][target]));
        }
        for (rivals, used) in rivals.iter_mut().zip(used) {
            let used = Footprint::union(used);
            let conflicting = (0..wholes.len()).filter(|&other| used.conflicts_with(&wholes[other]));
            rivals.iter_mut().for_each(|rivals| rivals.extend(conflicting.clone()));
        }
        rivals
    };
    partners.into_iter().enumerate().map(of_process).collect()
}
