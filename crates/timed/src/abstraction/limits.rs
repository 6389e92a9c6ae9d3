//! The limits L and U of each clock in each location: the constants that it can meet before it is set again.

use std::collections::BTreeMap;

use super::diagonals::Cuts;
use super::ranges::Interval;
use super::{Abstraction, Precision, Ranges, Width};
use crate::Optimisations;
use crate::program::{Eval, Fault, Program, Test};
use crate::zone::{Bound, Clock, ClockLimit, Constraint};

type Limits = BTreeMap<Clock, ClockLimit>;

/// Returns whether the limit grew.
pub(super) fn raise(limits: &mut Limits, clock: Clock, limit: ClockLimit) -> bool {
    let known = limits.entry(clock).or_insert(ClockLimit::INACTIVE);
    let old = std::mem::replace(known, known.max(limit));
    old != *known
}

/// A process and one of its locations.
type Spot = (usize, usize);

pub(super) struct Analysis<'a> {
    pub ranges: Ranges<'a>,
    symmetric: bool,
    pub everywhere: Limits,
    pub local: Vec<Vec<Limits>>,
    pub cuts: Cuts,
    greatest: i64,
}

impl<'a> Analysis<'a> {
    pub fn new(
        program: &'a Program<'a>,
        formulas: &[&Test],
        precision: Precision,
        on: &Optimisations,
    ) -> Eval<Self> {
        let mut analysis = Self {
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
        Ok(analysis)
    }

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
                let named = test.required_spot(self.local.len());
                parts.iter().try_for_each(|part| self.formula(part, spot.or(named)))
            }
            Test::Any(parts) => parts.iter().try_for_each(|part| self.formula(part, spot)),
            atom => self.test(atom, spot, false),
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
    pub fn require_diagonal(&mut self, spot: Option<Spot>, clocks: [Clock; 2], magnitude: i64) {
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
    pub fn overall(&self) -> Limits {
        let mut overall = self.everywhere.clone();
        self.local
            .iter()
            .flatten()
            .flatten()
            .for_each(|(&clock, &limit)| _ = raise(&mut overall, clock, limit));
        overall
    }

    pub fn finish(mut self, precision: Precision, on: &Optimisations) -> Eval<Abstraction> {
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
