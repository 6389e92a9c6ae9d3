//! Exact amounts of time.

use std::fmt;
use std::ops::{Add, Sub};

use num_rational::Ratio;

/// A delay or a clock value, as an exact fraction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(Ratio<i128>);

impl Time {
    /// No time.
    pub const ZERO: Self = Self(Ratio::new_raw(0, 1));

    /// The fraction `numerator / denominator`. The denominator is not 0.
    pub fn new(numerator: i128, denominator: i128) -> Self {
        Self(Ratio::new(numerator, denominator))
    }

    /// The numerator and the positive denominator, in lowest terms.
    pub fn fraction(self) -> (i128, i128) {
        self.0.into_raw()
    }

    /// The nearest floating-point number.
    pub fn to_f64(self) -> f64 {
        *self.0.numer() as f64 / *self.0.denom() as f64
    }
}

impl From<i64> for Time {
    fn from(whole: i64) -> Self {
        Self(Ratio::from_integer(whole.into()))
    }
}

impl Add for Time {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Time {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

/// A decimal number where that is exact, else a fraction.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (numerator, denominator) = self.fraction();
        let text = match (1..=12).find(|&digits| 10_i128.pow(digits) % denominator == 0) {
            Some(digits) if denominator > 1 && numerator > 0 => {
                let decimals = numerator % denominator * (10_i128.pow(digits) / denominator);
                format!("{}.{decimals:0width$}", numerator / denominator, width = digits as usize)
            }
            _ => self.0.to_string(),
        };
        f.pad(&text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_shown_exactly() {
        let shown = [(4, 2), (21, 2), (201, 200), (1, 3)].map(|(n, d)| Time::new(n, d).to_string());
        assert_eq!(shown, ["2", "10.5", "1.005", "1/3"]);
    }
}
