//! One observed quantity, as a division of the units into cells.

use std::ops::Range;

use fixedbitset::FixedBitSet;

/// How many bins a quantity has at each level of detail, if there are enough units.
const BINS: [usize; 3] = [2, 8, 64];

/// The fewest units in a bin.
const SMALLEST_BIN: usize = 10;

/// What was observed of one unit, such as a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sample {
    /// Units are compared only with those of the same stratum.
    pub stratum: u32,
    pub value: i64,
    pub unit: u32,
}

/// Whether values have an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    Category,
    Quantity,
}

/// Cells at nested levels of detail. Level 0 has the strata.
#[derive(PartialEq, Eq)]
pub(crate) struct View {
    /// Cell after cell.
    pub units: Vec<u32>,
    /// Where each cell ends in `units`, and the coarsest level at which it does.
    pub cuts: Vec<(u32, u8)>,
    /// Whether each of `units` is the last of its value.
    pub ends_value: FixedBitSet,
    /// The finest level.
    pub depth: u8,
    pub scale: Scale,
}

impl View {
    /// `None` if the values tell no units apart.
    pub fn new(mut samples: Vec<Sample>, scale: Scale) -> Option<Self> {
        samples.sort_unstable_by_key(|sample| (sample.stratum, sample.value));
        let (mut units, mut cuts) = (Vec::with_capacity(samples.len()), Vec::new());
        let mut ends_value = FixedBitSet::with_capacity(samples.len());
        for stratum in samples.chunk_by(|a, b| a.stratum == b.stratum) {
            let mut inner = match scale {
                Scale::Category => (1..stratum.len())
                    .filter(|&at| stratum[at - 1].value != stratum[at].value)
                    .map(|at| (at, 1))
                    .collect(),
                Scale::Quantity => quantiles(stratum),
            };
            if !inner.is_empty() {
                inner.push((stratum.len(), 0));
                cuts.extend(inner.into_iter().map(|(at, level)| ((units.len() + at) as u32, level)));
                for equal in stratum.chunk_by(|a, b| a.value == b.value) {
                    units.extend(equal.iter().map(|sample| sample.unit));
                    ends_value.insert(units.len() - 1);
                }
            }
        }
        Some(Self { depth: cuts.iter().map(|cut| cut.1).max()?, units, cuts, ends_value, scale })
    }

    /// The cells at `level`, as ranges of `units`.
    pub fn cells(&self, level: u8) -> impl Iterator<Item = Range<usize>> {
        let ends = self.cuts.iter().filter(move |cut| cut.1 <= level).map(|cut| cut.0 as usize);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
    }
}

/// Cuts that divide sorted `samples` evenly, and more finely at both ends. Equal values stay together.
fn quantiles(samples: &[Sample]) -> Vec<(usize, u8)> {
    let count = samples.len();
    let mut wishes = Vec::new();
    let mut bins = 1;
    for (level, most) in (1..).zip(BINS) {
        let coarser = bins;
        while bins < most && (bins == 1 || count / (2 * bins) >= SMALLEST_BIN) {
            bins *= 2;
        }
        if bins > coarser {
            wishes.extend((1..bins).map(|bin| (count * bin / bins, level)));
        }
    }
    let tails = std::iter::successors(Some(SMALLEST_BIN), |size| Some(2 * size));
    for size in tails.take_while(|size| 2 * size <= count / bins) {
        wishes.extend([size, count - size].map(|at| (at, BINS.len() as u8)));
    }
    let mut cuts = Vec::new();
    for (wish, level) in wishes {
        let value = samples[wish].value;
        let around =
            [samples.partition_point(|it| it.value < value), samples.partition_point(|it| it.value <= value)];
        let nearest =
            around.into_iter().filter(|at| (1..count).contains(at)).min_by_key(|at| at.abs_diff(wish));
        cuts.extend(nearest.map(|at| (at, level)));
    }
    cuts.sort_unstable();
    cuts.dedup_by_key(|cut| cut.0);
    cuts
}
