//! The price of keeping a task in house.

use std::fmt;

/// What keeping a task in house costs beyond outsourcing it, in millionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost(i128);

impl Cost {
    const UNIT: i128 = 1_000_000;
    /// The cost of a task that the policy does not price.
    pub const DEFAULT: Self = Self(Self::UNIT);
    /// The largest amount that one task may cost or save.
    pub const MAX_AMOUNT: f64 = 1e12;

    /// `amount` to six decimal places, unless it is no number or beyond [`Self::MAX_AMOUNT`].
    pub fn new(amount: f64) -> Option<Self> {
        let fraction = (amount.fract() * Self::UNIT as f64).round();
        (amount.abs() <= Self::MAX_AMOUNT).then(|| Self(amount as i128 * Self::UNIT + fraction as i128))
    }

    /// The amount in millionths.
    pub fn millionths(self) -> i128 {
        self.0
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        Self(costs.map(Self::millionths).sum())
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let (whole, fraction) = (self.0.abs() / Self::UNIT, self.0.abs() % Self::UNIT);
        match fraction {
            0 => write!(f, "{sign}{whole}"),
            _ => write!(f, "{sign}{whole}.{}", format!("{fraction:06}").trim_end_matches('0')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_add_exactly_and_print_plainly() {
        let sum = |amounts: &[f64]| amounts.iter().map(|&a| Cost::new(a).unwrap()).sum::<Cost>().to_string();
        assert_eq!(sum(&[0.1, 0.2]), "0.3");
        assert_eq!(sum(&[120.0, 1e12]), "1000000000120");
        assert_eq!(sum(&[-0.75, 0.25]), "-0.5");
        assert_eq!(Cost::new(f64::NAN), None);
    }
}
