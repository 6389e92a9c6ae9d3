//! Which sets of edges can be taken together.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use super::{Everywhere, Machine, Piece};
use crate::model::Urgency;
use crate::program::{ArcId, Eval, Fault};
use crate::zone::{Constraint, Valuations, subtract};

const MAX_MOVES: usize = 1 << 22;

/// Edges that are taken together, in the order of their updates, and what the clocks must satisfy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Move<'a> {
    pub arcs: &'a [ArcId],
    pub guard: &'a [Constraint],
    /// How much of `guard` is there whatever the zone. The rest keeps it apart from other moves.
    own: usize,
}

impl Move<'_> {
    pub fn own_guard(&self) -> &[Constraint] {
        &self.guard[..self.own]
    }

    /// Recognises the move when a path is followed again. It is even.
    #[inline]
    pub fn fingerprint(&self) -> u32 {
        FxBuildHasher.hash_one((self.arcs, self.own_guard())) as u32 & !1
    }

    /// Whether `mark` is its fingerprint or its [`likeness`].
    pub fn answers_to(&self, mark: u32) -> bool {
        mark == self.fingerprint()
            || mark == likeness(self.arcs.iter().copied(), self.own_guard().iter().copied())
    }
}

/// Like a fingerprint, for a move whose parts are not known in their order. It is odd.
pub(crate) fn likeness(arcs: impl Iterator<Item = ArcId>, guard: impl Iterator<Item = Constraint>) -> u32 {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let hashes =
        arcs.map(|arc| hasher.hash_one(arc)).chain(guard.map(|constraint| hasher.hash_one(constraint)));
    hashes.fold(0, u64::wrapping_add) as u32 | 1
}

#[derive(Clone, Debug)]
struct Listed {
    arcs: Range<usize>,
    guard: Range<usize>,
    own: usize,
    /// Of the channel.
    priority: i32,
}

/// The moves of one state, in buffers that are used again for the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moves {
    listed: Vec<Listed>,
    arcs: Vec<ArcId>,
    guards: Vec<Constraint>,
}

impl Moves {
    pub fn len(&self) -> usize {
        self.listed.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Move<'_>> {
        self.listed.iter().map(|listed| Move {
            arcs: &self.arcs[listed.arcs.clone()],
            guard: &self.guards[listed.guard.clone()],
            own: listed.own,
        })
    }

    #[inline(always)]
    fn push(&mut self, arcs: &[ArcId], [own, rest]: [&[Constraint]; 2], priority: i32) -> Eval<()> {
        if self.listed.len() == MAX_MOVES {
            return Err(Fault::unsupported(format!("a state with more than {MAX_MOVES} transitions")));
        }
        let (first_arc, first_constraint) = (self.arcs.len(), self.guards.len());
        arcs.iter().for_each(|&arc| self.arcs.push(arc));
        own.iter().chain(rest).for_each(|&constraint| self.guards.push(constraint));
        let (arcs, guard) = (first_arc..self.arcs.len(), first_constraint..self.guards.len());
        self.listed.push(Listed { arcs, guard, own: own.len(), priority });
        Ok(())
    }
}

/// Offers of which a move takes one. From a weak group it takes none where none is enabled.
#[derive(Clone, Debug)]
struct Group {
    offers: Range<usize>,
    weak: bool,
}

/// Combines the edges on offer into moves. Handshakes, broadcasts and vectors differ only in their groups.
#[derive(Clone, Debug, Default)]
pub(super) struct Join {
    /// Edges whose guards hold as far as the variables go, with what is left for the clocks.
    offers: Vec<(ArcId, Range<usize>)>,
    constraints: Vec<Constraint>,
    groups: Vec<Group>,
    arcs: Vec<ArcId>,
    guard: Vec<Constraint>,
    /// Rules out that a weak participant is enabled.
    absences: Vec<Constraint>,
    /// Whether a move must leave a committed location.
    committed: bool,
    priority: i32,
}

impl Join {
    fn clear(&mut self) {
        self.offers.clear();
        self.constraints.clear();
        self.groups.clear();
        self.priority = 0;
    }

    /// Makes a group of the offers since the last one. Returns `false` if a strong group would be empty.
    fn close_group(&mut self, weak: bool) -> bool {
        let offers = self.groups.last().map_or(0, |group| group.offers.end)..self.offers.len();
        if offers.is_empty() {
            return weak;
        }
        self.groups.push(Group { offers, weak });
        true
    }

    fn all_constraints(&self) -> Piece {
        [&self.guard[..], &self.absences].concat()
    }
}

impl Machine<'_> {
    /// Lists the moves whose guards can hold. Some that no valuation in `within` enables are left out.
    pub fn moves(&mut self, within: &dyn Valuations, out: &mut Moves) -> Eval<()> {
        out.listed.clear();
        out.arcs.clear();
        out.guards.clear();
        let program = self.memory.program;
        self.join.committed =
            program.constrained.iter().any(|&process| self.site(process).urgency == Urgency::Committed);
        for process in 0..program.sites.len() {
            let site = self.site(process);
            if !site.internal.is_empty() && (!self.join.committed || site.urgency == Urgency::Committed) {
                self.join.clear();
                site.internal.iter().try_for_each(|&arc| self.offer(arc).map(drop))?;
                for (arc, guard) in &self.join.offers {
                    out.push(&[*arc], [&self.join.constraints[guard.clone()], &[]], 0)?;
                }
            }
            site.sends.iter().try_for_each(|&sender| self.send(sender, within, out))?;
            site.leads.iter().try_for_each(|&vector| self.vector(vector, within, out))?;
        }
        program.leaderless.iter().try_for_each(|&vector| self.vector(vector, within, out))?;
        if program.has_priorities {
            *out = self.unblocked(out, within)?;
        }
        Ok(())
    }

    /// Offers an edge once for each convex part of its guard. Returns whether there is any.
    #[inline(always)]
    fn offer(&mut self, id: ArcId) -> Eval<bool> {
        let arc = self.memory.program.arc(id);
        if !arc.convex {
            return self.offer_cases(id);
        }
        let start = self.join.constraints.len();
        let holds = self.memory.gather(&arc.guard, &mut self.join.constraints).map_err(|f| f.on(arc.edge))?;
        if holds {
            self.join.offers.push((id, start..self.join.constraints.len()));
        }
        Ok(holds)
    }

    fn offer_cases(&mut self, id: ArcId) -> Eval<bool> {
        let arc = self.memory.program.arc(id);
        let cases = self.cases(&arc.guard, &Everywhere).map_err(|fault| fault.on(arc.edge))?;
        for case in &cases {
            let start = self.join.constraints.len();
            self.join.constraints.extend(case);
            self.join.offers.push((id, start..self.join.constraints.len()));
        }
        Ok(!cases.is_empty())
    }

    fn send(&mut self, sender: ArcId, within: &dyn Valuations, out: &mut Moves) -> Eval<()> {
        let program = self.memory.program;
        self.join.clear();
        if !self.offer(sender)? {
            return Ok(());
        }
        self.join.close_group(false);
        let number = self.channel_of(sender)?;
        let channel = &program.channels[number];
        self.join.priority = channel.priority;
        let sending = program.arc(sender).process;
        let mut process = sending;
        for &receiver in &channel.receivers {
            if !self.listens(receiver, sending) {
                continue;
            }
            if channel.broadcast && program.arc(receiver).process != process {
                process = program.arc(receiver).process;
                self.join.close_group(true);
            }
            // The guard comes first, since it may be what keeps the channel's index in range.
            let before = self.join.offers.len();
            if self.offer(receiver)? && self.channel_of(receiver)? != number {
                self.join.offers.truncate(before);
            }
        }
        if self.join.close_group(channel.broadcast) { self.combine(0, within, out) } else { Ok(()) }
    }

    fn vector(&mut self, vector: usize, within: &dyn Valuations, out: &mut Moves) -> Eval<()> {
        let parts = &self.memory.program.vectors[vector];
        let cells = &self.memory.cells;
        if parts.iter().any(|part| !part.weak && part.arcs[cells[part.process] as usize].is_empty()) {
            return Ok(());
        }
        self.join.clear();
        for part in parts {
            let arcs = &part.arcs[self.memory.cells[part.process] as usize];
            arcs.iter().try_for_each(|&arc| self.offer(arc).map(drop))?;
            if !self.join.close_group(part.weak) {
                return Ok(());
            }
        }
        self.combine(0, within, out)
    }

    /// Lists every way to choose from the groups from `next` on.
    fn combine(&mut self, next: usize, within: &dyn Valuations, out: &mut Moves) -> Eval<()> {
        let join = &self.join;
        let Some(group) = join.groups.get(next).cloned() else {
            let allowed = |&arc| !join.committed || self.memory.program.arc(arc).leaves_committed;
            if join.arcs.iter().any(allowed) {
                out.push(&join.arcs, [&join.guard, &join.absences], join.priority)?;
            }
            return Ok(());
        };
        // Without pruning, many participants with clock guards would give exponentially many empty moves.
        let branches = join.groups.len() > 2 && (group.weak || group.offers.len() > 1);
        let length = join.guard.len();
        for offer in group.offers.clone() {
            let join = &mut self.join;
            let (arc, guard) = join.offers[offer].clone();
            join.arcs.push(arc);
            join.constraints[guard].iter().for_each(|&constraint| join.guard.push(constraint));
            let pruned = branches && join.guard.len() > length && !within.admits(&join.all_constraints());
            let listed = if pruned { Ok(()) } else { self.combine(next + 1, within, out) };
            self.join.arcs.pop();
            self.join.guard.truncate(length);
            listed?;
        }
        if group.weak && self.join.offers[group.offers.clone()].iter().all(|(_, guard)| !guard.is_empty()) {
            let mut pieces = vec![self.join.all_constraints()];
            let (known, absences) = (pieces[0].len(), self.join.absences.len());
            for (_, guard) in &self.join.offers[group.offers] {
                subtract(&mut pieces, &self.join.constraints[guard.clone()], within);
            }
            for piece in pieces {
                self.join.absences.extend(&piece[known..]);
                let listed = self.combine(next + 1, within, out);
                self.join.absences.truncate(absences);
                listed?;
            }
        }
        Ok(())
    }

    /// Confines each move to the valuations in which no move of a higher priority exists.
    fn unblocked(&mut self, moves: &Moves, within: &dyn Valuations) -> Eval<Moves> {
        let program = self.memory.program;
        let of_process = |&arc: &ArcId| program.network.processes[program.arc(arc).process].priority;
        let rank =
            |(listed, step): (&Listed, Move<'_>)| (listed.priority, step.arcs.iter().map(of_process).max());
        let mut ranked: Vec<_> =
            moves.listed.iter().zip(moves.iter()).map(|pair| (rank(pair), pair.1)).collect();
        ranked.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
        let (mut result, mut blockers) = (Moves::default(), Vec::<Piece>::new());
        let mut levels = ranked.chunk_by(|a, b| a.0 == b.0).peekable();
        while let Some(level) = levels.next() {
            let higher = blockers.len();
            for &((priority, _), step) in level.iter().filter(|(_, step)| within.admits(step.guard)) {
                let mut pieces = vec![step.guard.to_vec()];
                blockers[..higher].iter().for_each(|blocker| subtract(&mut pieces, blocker, within));
                for piece in &pieces {
                    result.push(step.arcs, [&piece[..step.own], &piece[step.own..]], priority)?;
                }
                if let (Some(piece), Some(_)) = (pieces.first(), levels.peek()) {
                    blockers.extend(self.enabling(step).map_err(|mut fault| {
                        fault.guard.clone_from(piece);
                        fault
                    })?);
                }
            }
        }
        Ok(result)
    }
}
