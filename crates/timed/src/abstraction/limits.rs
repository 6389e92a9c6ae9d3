//! The limits L and U of each clock in each location: the constants that it can meet before it is set again.

use std::collections::BTreeMap;

use super::diagonals::Cuts;
use super::ranges::Interval;
use super::{Diagonal, Ranges};
use crate::Optimisations;
use crate::program::{Code, Eval, Fault, Program, Step, Test};
use crate::zone::{Bound, Clock, ClockLimit, Constraint};

/// What an abstraction must preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// What can be reached. L and U may differ, and a stored valuation simulates those it stands for.
    Reachability,
    /// Also what cannot be done, as deadlocks and liveness need. With L equal to U they are bisimilar.
    Bisimulation,
}

/// The narrowest matrix entries that no sum of bounds overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Bits16,
    Bits32,
    Bits64,
}

type Limits = BTreeMap<Clock, ClockLimit>;

/// Returns whether the limit grew.
fn raise(limits: &mut Limits, clock: Clock, limit: ClockLimit) -> bool {
    let known = limits.entry(clock).or_insert(ClockLimit::INACTIVE);
    let old = std::mem::replace(known, known.max(limit));
    old != *known
}

pub(crate) struct Abstraction {
    /// What holds in every state, by clock.
    everywhere: Vec<ClockLimit>,
    /// By process and location. A state's limits are the greatest of its locations'.
    local: Vec<Vec<Vec<(Clock, ClockLimit)>>>,
    /// The processes that have any.
    timed: Vec<usize>,
    pub diagonals: Vec<Diagonal>,
    pub precision: Precision,
    pub width: Width,
    /// The greatest constant that a clock meets.
    pub greatest: i64,
    /// No constraint or assignment relates two clocks, which might be on different timelines.
    pub allows_local_time: bool,
}

impl Abstraction {
    /// An abstraction under which `formulas` can be evaluated too.
    pub fn new(
        program: &Program<'_>,
        formulas: &[&Test],
        precision: Precision,
        on: &Optimisations,
    ) -> Eval<Self> {
        let mut analysis = Analysis {
            ranges: Ranges::new(program, formulas),
            // Under priorities, that a transition is disabled enables another.
            symmetric: precision == Precision::Bisimulation || program.has_priorities || !on.lower_upper,
            everywhere: Limits::new(),
            local: program.sites.iter().map(|sites| vec![Limits::new(); sites.len()]).collect(),
            cuts: Cuts::default(),
            greatest: 0,
        };
        analysis.collect()?;
        formulas.iter().try_for_each(|formula| analysis.formula(formula, None))?;
        analysis.follow_copies()?;
        (0..program.sites.len()).for_each(|process| analysis.propagate(process));
        if !on.local_bounds {
            analysis.everywhere = analysis.overall();
        }
        analysis.finish(precision, on)
    }

    /// Whether the limits are the same after processes and clocks have been renamed.
    pub fn is_kept_by(&self, process: impl Fn(usize) -> usize, clock: impl Fn(Clock) -> Clock) -> bool {
        let same = |ours: &Vec<(Clock, ClockLimit)>, theirs: &Vec<_>| {
            ours.len() == theirs.len()
                && ours.iter().all(|&(own, limit)| theirs.contains(&(clock(own), limit)))
        };
        (0..).zip(&self.everywhere).all(|(own, limit)| self.everywhere[clock(Clock(own)).index()] == *limit)
            && (self.local.iter().enumerate())
                .all(|(own, ours)| ours.iter().zip(&self.local[process(own)]).all(|(a, b)| same(a, b)))
    }

    /// The limits in the state whose locations `cells` starts with.
    #[inline]
    pub fn limits(&self, cells: &[i32], limits: &mut Vec<ClockLimit>) {
        limits.clone_from(&self.everywhere);
        for &process in &self.timed {
            for &(clock, limit) in &self.local[process][cells[process] as usize] {
                limits[clock.index()] = limits[clock.index()].max(limit);
            }
        }
    }
}

/// A process and one of its locations.
type Spot = (usize, usize);

struct Analysis<'a> {
    ranges: Ranges<'a>,
    symmetric: bool,
    everywhere: Limits,
    local: Vec<Vec<Limits>>,
    cuts: Cuts,
    greatest: i64,
}

impl Analysis<'_> {
    fn collect(&mut self) -> Eval<()> {
        let program = self.ranges.program;
        for (process, sites) in program.sites.iter().enumerate() {
            for (location, site) in sites.iter().enumerate() {
                let fixed = site.fixed.iter().map(|&constraint| Test::Fixed(constraint));
                for test in fixed.chain(site.invariant.clone()) {
                    self.test(&test, Some((process, location)), false)?;
                }
            }
        }
        // A participant that must join if it can stays out only where its guard is false.
        let listeners =
            program.channels.iter().filter(|channel| channel.broadcast).map(|channel| &channel.receivers);
        let weak = program.vectors.iter().flatten().filter(|part| part.weak).flat_map(|part| &part.arcs);
        let negated = listeners.chain(weak).flatten().map(|&id| (program.arc(id), true));
        for (arc, negated) in program.arcs.iter().map(|arc| (arc, false)).chain(negated) {
            self.test(&arc.guard, Some((arc.process, arc.source as usize)), negated)?;
        }
        Ok(())
    }

    /// In `P.a && x > 5` the constant matters only on the way to `P.a`.
    fn formula(&mut self, test: &Test, spot: Option<Spot>) -> Eval<()> {
        match test {
            Test::All(parts) => {
                let named =
                    if let Some(Test::Data(code)) = parts.first() { self.required_spot(code) } else { None };
                parts.iter().try_for_each(|part| self.formula(part, spot.or(named)))
            }
            Test::Any(parts) => parts.iter().try_for_each(|part| self.formula(part, spot)),
            atom => self.test(atom, spot, false),
        }
    }

    fn required_spot(&self, code: &Code) -> Option<Spot> {
        match *code {
            Code::Within { cell, min, max, inside: true } if cell < self.local.len() && min == max => {
                Some((cell, min as usize))
            }
            Code::All(ref parts) => parts.iter().find_map(|part| self.required_spot(part)),
            _ => None,
        }
    }

    fn test(&mut self, test: &Test, spot: Option<Spot>, negated: bool) -> Eval<()> {
        match test {
            Test::Data(_) | Test::Deadlock(_) => Ok(()),
            Test::All(parts) | Test::Any(parts) => {
                parts.iter().try_for_each(|part| self.test(part, spot, negated))
            }
            &Test::Fixed(Constraint { left, right, bound }) => {
                self.atom([left, right], Interval::point(bound.value()), bound.is_strict(), spot, negated)
            }
            Test::Clock { operands, strict } => {
                let (rights, values) = (self.ranges.clocks(&operands[1]), self.ranges.value(&operands[2]));
                for left in self.ranges.clocks(&operands[0]) {
                    rights
                        .iter()
                        .try_for_each(|&right| self.atom([left, right], values, *strict, spot, negated))?;
                }
                Ok(())
            }
        }
    }

    fn atom(
        &mut self,
        [left, right]: [Clock; 2],
        values: Interval,
        strict: bool,
        spot: Option<Spot>,
        negated: bool,
    ) -> Eval<()> {
        self.note(values.magnitude())?;
        let both = |limit| ClockLimit { lower: limit, upper: limit };
        let one_sided = !(negated || self.symmetric);
        if right == Clock::ZERO {
            let upper = values.max.max(0);
            self.require(
                spot,
                left,
                if one_sided { ClockLimit { upper, ..ClockLimit::INACTIVE } } else { both(upper) },
            );
        } else if left == Clock::ZERO {
            let lower = (-values.min).max(0);
            self.require(
                spot,
                right,
                if one_sided { ClockLimit { lower, ..ClockLimit::INACTIVE } } else { both(lower) },
            );
        } else {
            // A clock minus itself cuts nothing, however many values its bound has.
            for value in (values.min..=values.max).take_while(|_| left != right) {
                self.cuts.insert(Constraint { left, right, bound: Bound::new(value, strict) })?;
            }
            self.require_diagonal(spot, [left, right], values.magnitude());
        }
        Ok(())
    }

    /// Once one clock is set to a number, a diagonal constraint compares the other one with a constant.
    fn require_diagonal(&mut self, spot: Option<Spot>, clocks: [Clock; 2], magnitude: i64) {
        // Offsets add up where a transition copies a clock that it has just set.
        let assignments = self.ranges.assignments.iter();
        let (set, copied): (Vec<_>, Vec<_>) = assignments.partition(|((_, from), _)| *from == Clock::ZERO);
        let relevant = set.iter().filter(|((clock, _), _)| !copied.is_empty() || clocks.contains(clock));
        let offset = relevant.map(|(_, offset)| **offset).max().unwrap_or(0);
        let limit =
            copied.iter().fold(magnitude.saturating_add(offset), |sum, (_, o)| sum.saturating_add(**o));
        for clock in clocks {
            self.require(spot, clock, ClockLimit { lower: limit, upper: limit });
        }
    }

    fn require(&mut self, spot: Option<Spot>, clock: Clock, limit: ClockLimit) {
        let limits =
            spot.map_or(&mut self.everywhere, |(process, location)| &mut self.local[process][location]);
        raise(limits, clock, limit);
    }

    fn note(&mut self, constant: i64) -> Eval<()> {
        self.greatest = self.greatest.max(constant);
        if constant > Bound::MAX_CONSTANT {
            return Err(Fault::unsupported(format!("a clock bound that can exceed {}", Bound::MAX_CONSTANT)));
        }
        Ok(())
    }

    /// Each clock's greatest limits anywhere.
    fn overall(&self) -> Limits {
        let mut overall = self.everywhere.clone();
        self.local
            .iter()
            .flatten()
            .flatten()
            .for_each(|(&clock, &limit)| _ = raise(&mut overall, clock, limit));
        overall
    }

    /// After `x = y` the tests on `x` are tests on `y`, whichever process makes them.
    fn follow_copies(&mut self) -> Eval<()> {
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
    fn propagate(&mut self, process: usize) {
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

    fn finish(mut self, precision: Precision, on: &Optimisations) -> Eval<Abstraction> {
        let offsets = |copied| {
            let assignments = self.ranges.assignments.iter();
            assignments
                .filter(move |((_, from), _)| (*from != Clock::ZERO) == copied)
                .map(|(_, &offset)| offset)
        };
        let copies = offsets(true).next().is_some();
        let offset = offsets(true).fold(offsets(false).max().unwrap_or(0), i64::saturating_add);
        let overall = self.overall();
        self.note(overall.values().fold(offset, |most, limit| most.max(limit.lower).max(limit.upper)))?;
        let diagonals = self.cuts.finish();
        // A lower bound is the sum of a few constants, unless diagonal constraints chain one to each clock.
        // Upper bounds that overflow are too large to matter, and saturate.
        let chained = !diagonals.is_empty() || precision == Precision::Bisimulation;
        let terms = 16 + if chained { 4 * overall.len() as i64 } else { 0 };
        let width = match terms.saturating_mul(self.greatest + 1) {
            // One update can add to a copy any number of times.
            _ if copies || !on.narrow_bounds => Width::Bits64,
            ..=0x7fff => Width::Bits16,
            0x8000..=0x7fff_ffff => Width::Bits32,
            _ => Width::Bits64,
        };
        let mut everywhere = vec![ClockLimit::INACTIVE; self.ranges.program.layout.clocks()];
        everywhere[0] = ClockLimit { lower: 0, upper: 0 };
        self.everywhere.iter().for_each(|(clock, &limit)| everywhere[clock.index()] = limit);
        let flatten =
            |locations: Vec<Limits>| locations.into_iter().map(|l| l.into_iter().collect()).collect();
        let timed = (0..self.local.len())
            .filter(|&process| !self.local[process].iter().all(Limits::is_empty))
            .collect();
        let local = self.local.into_iter().map(flatten).collect();
        let allows_local_time = diagonals.is_empty() && !copies;
        Ok(Abstraction {
            everywhere,
            local,
            timed,
            diagonals,
            precision,
            width,
            greatest: self.greatest,
            allows_local_time,
        })
    }
}

fn may_leave(step: &Step) -> bool {
    match step {
        Step::If(_, then, otherwise) => then.iter().chain(otherwise).any(may_leave),
        Step::Loop { body, .. } | Step::ForEach(_, body) => body.iter().any(may_leave),
        step => matches!(step, Step::Return),
    }
}
