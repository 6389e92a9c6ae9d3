//! The permutation test: would labels that are dealt out at random stand out as much in any of the views?
//!
//! The statistic is the greatest of the views' standardised G statistics, so trying many views needs no further
//! correction. Permutations are scored in batches, one in each lane of an array.

use flowproof_budget::{Budget, Exhausted};

use super::{Tally, View};

const LANES: usize = 32;

/// The test goes on until chance has done as well this often, or could have at the level of significance.
const MATCHES: usize = 5;

/// With more samples than this it settles for one match, which takes a fifth of the permutations.
const MANY_SAMPLES: usize = 1_000_000;

type Labels = [u8; LANES];
type Scores = [f64; LANES];

/// The terms of a test.
#[derive(Clone, Copy)]
pub(crate) struct Chance<'c> {
    /// The greatest p-value that counts as significant.
    pub level: f64,
    pub seed: u64,
    pub budget: &'c Budget,
}

/// The probability that labels, permuted within their strata, stand out at least as much as the real ones.
/// Above the level of significance it is a rough estimate (Besag and Clifford's sequential test).
pub(crate) fn p_value(
    views: &[View],
    labels: &[bool],
    strata: &[u32],
    chance: Chance<'_>,
) -> Result<f64, Exhausted> {
    if views.is_empty() {
        return Ok(1.0);
    }
    let terms: Vec<f64> = (0..=labels.len()).map(|n| n as f64 * (n.max(1) as f64).ln()).collect();
    let mut dealer = Dealer::new(labels, strata, chance.seed);
    let real = scores(views, &dealer.lanes, &terms);
    // The mean under chance stands in for the degrees of freedom, which sparse cells do not use up.
    let pilot = scores(views, dealer.deal(), &terms);
    let means: Vec<f64> =
        pilot.iter().map(|lanes| (lanes.iter().sum::<f64>() / LANES as f64).max(0.5)).collect();
    let greatest = |scores: &[Scores], lane: usize| {
        scores
            .iter()
            .zip(&means)
            .map(|(score, &mean)| standardised(score[lane], mean))
            .fold(f64::MIN, f64::max)
    };
    let to_match = greatest(&real, 0) - 1e-6;
    let samples: usize = views.iter().map(|view| view.units.len()).sum();
    let enough = if samples > MANY_SAMPLES { 1 } else { MATCHES };
    let (mut matches, mut trials) = (0, 0);
    while matches < enough && (trials as f64) * chance.level < enough as f64 {
        chance.budget.poll(LANES as u64, 0)?;
        let batch = scores(views, dealer.deal(), &terms);
        matches += (0..LANES).filter(|&lane| greatest(&batch, lane) >= to_match).count();
        trials += LANES;
    }
    Ok((matches + 1) as f64 / (trials + 1) as f64)
}

/// Wilson and Hilferty's normal form of a chi-square with this mean.
fn standardised(score: f64, mean: f64) -> f64 {
    let variance = 2.0 / (9.0 * mean);
    ((score / mean).cbrt() - 1.0 + variance) / variance.sqrt()
}

/// The G statistic of each level of each view.
fn scores(views: &[View], labels: &[Labels], terms: &[f64]) -> Vec<Scores> {
    let mut scores = Vec::new();
    for view in views {
        // For each level: where its open cell starts, the labels up to there, and the entropy of its cells so far.
        let mut levels = vec![(0, [0u32; LANES], [0.0; LANES]); usize::from(view.depth) + 1];
        let (mut start, mut sums) = (0, [0u32; LANES]);
        for &(end, level) in &view.cuts {
            for units in view.units[start..end as usize].chunks(u8::MAX.into()) {
                let mut few: Labels = [0; LANES];
                for &unit in units {
                    few.iter_mut()
                        .zip(&labels[unit as usize])
                        .for_each(|(sum, label)| *sum = sum.wrapping_add(*label));
                }
                sums.iter_mut().zip(few).for_each(|(sum, few)| *sum += u32::from(few));
            }
            start = end as usize;
            for (from, before, entropy) in &mut levels[level.into()..] {
                let all = start - *from;
                for lane in 0..LANES {
                    let yes = (sums[lane] - before[lane]) as usize;
                    entropy[lane] += terms[all] - terms[yes] - terms[all - yes];
                }
                (*from, *before) = (start, sums);
            }
        }
        let score = |entropy: &Scores| {
            std::array::from_fn(|lane| (2.0 * (levels[0].2[lane] - entropy[lane])).max(0.0))
        };
        scores.extend(levels[1..].iter().map(|level| score(&level.2)));
    }
    scores
}

/// Deals out the labels of each stratum anew.
struct Dealer {
    lanes: Vec<Labels>,
    /// The units of each stratum that has both labels.
    strata: Vec<(Vec<u32>, Tally)>,
    random: fastrand::Rng,
}

impl Dealer {
    /// Until the first deal every lane holds the real labels.
    fn new(labels: &[bool], strata: &[u32], seed: u64) -> Self {
        let mut units: Vec<u32> = (0..labels.len() as u32).collect();
        units.sort_by_key(|&unit| strata[unit as usize]);
        let strata = units.chunk_by(|&a, &b| strata[a as usize] == strata[b as usize]);
        let strata =
            strata.map(|units| (units.to_vec(), Tally::of(units.iter().map(|&it| labels[it as usize]))));
        Self {
            lanes: labels.iter().map(|&label| [label.into(); LANES]).collect(),
            strata: strata.filter(|(_, tally)| !tally.is_pure()).collect(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    fn deal(&mut self) -> &[Labels] {
        for (units, tally) in &mut self.strata {
            let rare = u8::from(tally.yes < tally.no());
            units.iter().for_each(|&unit| self.lanes[unit as usize] = [1 - rare; LANES]);
            for lane in 0..LANES {
                for at in 0..tally.yes.min(tally.no()) as usize {
                    let drawn = self.random.usize(at..units.len());
                    units.swap(at, drawn);
                    self.lanes[units[at] as usize][lane] = rare;
                }
            }
        }
        &self.lanes
    }
}
