//! How much some observations tell about a yes-or-no label: in bits, against chance, and as a plain rule.

mod information;
mod permutation;
mod rule;
mod view;

pub(crate) use information::{Estimator, Gain, entropy};
pub(crate) use permutation::{Chance, p_value};
pub(crate) use rule::{Condition, Split, histogram};
pub(crate) use view::{Sample, Scale, View};

/// How many units there are, and how many of them have the label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them.
    pub all: u32,
    /// Those with the label.
    pub yes: u32,
}

impl Tally {
    pub(crate) fn of(labels: impl IntoIterator<Item = bool>) -> Self {
        labels.into_iter().fold(Self::default(), |sum, label| sum + Self { all: 1, yes: label.into() })
    }

    /// Those without the label.
    pub fn no(self) -> u32 {
        self.all - self.yes
    }

    /// The share that has the label.
    pub fn share(self) -> f64 {
        f64::from(self.yes) / f64::from(self.all.max(1))
    }

    /// Whether all have the label, or none.
    pub fn is_pure(self) -> bool {
        self.yes == 0 || self.yes == self.all
    }
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { all: self.all + other.all, yes: self.yes + other.yes }
    }
}

impl std::ops::Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { all: self.all - other.all, yes: self.yes - other.yes }
    }
}
