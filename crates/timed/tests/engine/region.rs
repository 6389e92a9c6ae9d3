//! Clock regions after Alur and Dill. With whole-number time they are just the valuations without fractions.

/// The greatest constant in a toy, and the greatest that a clock is set to.
pub const GREATEST: i32 = 3;
pub const GREATEST_RESET: i32 = 1;

/// Values are in halves: `2n` is `n`, and `2n + 1` is anything between `n` and `n + 1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub values: Vec<i8>,
    /// The order of the fractions, from 1. It is 0 for a whole number and beyond the ceiling.
    ranks: Vec<u8>,
    /// Each clock minus each other one, if diagonal constraints need them.
    differences: Vec<i8>,
}

/// How finely regions tell valuations apart.
#[derive(Clone, Debug)]
pub struct Grain {
    /// For each clock the odd value that stands for all greater ones.
    pub ceilings: Vec<i8>,
    pub diagonals: bool,
    pub whole_numbers: bool,
}

fn clamped(difference: i128) -> i8 {
    let most = i128::from(2 * GREATEST + 1);
    difference.clamp(-most, most) as i8
}

impl Grain {
    /// The region of the valuation `numerators / denominator`.
    pub fn region(&self, numerators: &[i128], denominator: i128) -> Region {
        let halves = |value: i128| 2 * value.div_euclid(denominator) + i128::from(value % denominator != 0);
        let values =
            numerators.iter().zip(&self.ceilings).map(|(&n, &most)| halves(n).min(most.into()) as i8);
        let rank =
            |n: &i128| 1 + numerators.iter().filter(|&m| m % denominator < n % denominator).count() as u8;
        let pairs =
            numerators.iter().filter(|_| self.diagonals).flat_map(|a| numerators.iter().map(move |b| a - b));
        let differences = pairs.map(|difference| clamped(halves(difference))).collect();
        self.tidy(Region {
            values: values.collect(),
            ranks: numerators.iter().map(rank).collect(),
            differences,
        })
    }

    fn tidy(&self, mut region: Region) -> Region {
        for (clock, value) in region.values.iter_mut().enumerate() {
            *value = self.ceilings[clock].min(*value);
            if *value % 2 == 0 || *value == self.ceilings[clock] {
                region.ranks[clock] = 0;
            }
        }
        let used = region.ranks.iter().fold(0_u32, |used, rank| used | 1 << rank) & !1;
        region.ranks.iter_mut().for_each(|rank| *rank = (used & ((2 << *rank) - 1)).count_ones() as u8);
        region
    }

    /// The region that time leads to next. That is the same one if all clocks are beyond their ceilings.
    pub fn later(&self, region: &Region) -> Region {
        let mut next = region.clone();
        let any_whole = region.values.iter().any(|value| value % 2 == 0);
        let last = region.ranks.iter().copied().max().unwrap_or(0);
        for (value, rank) in next.values.iter_mut().zip(&mut next.ranks) {
            if self.whole_numbers {
                *value += 2;
            } else if any_whole {
                (*value, *rank) = (*value | 1, *rank + 1);
            } else if *rank == last {
                *value += 1;
            }
        }
        self.tidy(next)
    }

    pub fn set(&self, region: &Region, clock: usize, value: i32) -> Region {
        let mut next = region.clone();
        next.values[clock] = 2 * value as i8;
        next.relate(clock, |other| clamped((2 * value as i8 - region.values[other]).into()));
        self.tidy(next)
    }

    /// Both clocks have the same ceiling.
    pub fn copy(&self, region: &Region, clock: usize, from: usize) -> Region {
        let mut next = region.clone();
        (next.values[clock], next.ranks[clock]) = (region.values[from], region.ranks[from]);
        next.relate(clock, |other| region.difference(from, other));
        self.tidy(next)
    }
}

impl Region {
    pub fn difference(&self, clock: usize, minus: usize) -> i8 {
        self.differences[clock * self.values.len() + minus]
    }

    fn relate(&mut self, clock: usize, difference: impl Fn(usize) -> i8) {
        let clocks = self.values.len();
        for other in (0..clocks).filter(|&other| other != clock && clocks > 1) {
            if !self.differences.is_empty() {
                self.differences[clock * clocks + other] = difference(other);
                self.differences[other * clocks + clock] = -difference(other);
            }
        }
    }
}
