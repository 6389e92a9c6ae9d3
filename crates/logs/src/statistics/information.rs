//! Mutual information, without the bias of counting.
//!
//! Counted frequencies make any fine division look informative. Grassberger's estimator of entropy (2003) removes
//! nearly all of that, and leaves a cell in which the label is certain without a correction.

use std::f64::consts::LN_2;

use super::{Scale, Tally, View};

const EULER: f64 = 0.577_215_664_901_532_9;

/// The best few views are tried in combination.
const MAX_COMBINED: usize = 8;

/// A smaller part of a combined cell stays with the rest of that cell.
const SMALLEST_CELL: u32 = 8;

/// What the best of all thresholds gains by chance, in nats.
const CHANCE_OF_THRESHOLD: f64 = 3.0;

/// The entropy of a tally as counted, in nats and summed over its units.
pub(crate) fn entropy(tally: Tally) -> f64 {
    let term = |count: u32| f64::from(count) * f64::from(count.max(1)).ln();
    term(tally.all) - term(tally.yes) - term(tally.no())
}

/// What a division tells, in nats and summed over all units.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gain {
    pub nats: f64,
    /// The degrees of freedom.
    pub freedom: usize,
}

impl Gain {
    /// What is left after `deviations` standard deviations of chance.
    fn beyond(self, deviations: f64) -> f64 {
        self.nats - deviations * (self.freedom as f64 / 2.0).sqrt()
    }

    /// Whether chance gives as much less than once in `odds`, by Laurent and Massart's bound on a chi-square.
    pub fn is_rarer_than(self, odds: f64) -> bool {
        self.nats > (self.freedom as f64 * odds.ln()).sqrt() * 1.5 + odds.ln()
    }
}

pub(crate) struct Estimator {
    /// `n G(n)`, which stands in for `n ln n`.
    terms: Vec<f64>,
}

impl Estimator {
    pub fn new(units: usize) -> Self {
        let mut g = -EULER - LN_2;
        let term = |n: usize| {
            g += if n > 0 && n.is_multiple_of(2) { 2.0 / (n - 1) as f64 } else { 0.0 };
            n as f64 * g
        };
        Self { terms: (0..=units).map(term).collect() }
    }

    fn entropy(&self, tally: Tally) -> f64 {
        let term = |count: u32| self.terms[count as usize];
        term(tally.all) - term(tally.yes) - term(tally.no())
    }

    /// What `view` tells at the level at which it tells most clearly, and that level.
    pub fn gain(&self, view: &View, labels: &[bool]) -> (Gain, u8) {
        let tally =
            |cell: std::ops::Range<usize>| Tally::of(view.units[cell].iter().map(|&it| labels[it as usize]));
        let finest: Vec<Tally> = view.cells(view.depth).map(tally).collect();
        let at_level = |level: u8| {
            let (mut cell, mut sum, mut cells) = (Tally::default(), 0.0, 0);
            for (&part, cut) in finest.iter().zip(&view.cuts) {
                cell = cell + part;
                if cut.1 <= level {
                    (sum, cells) = (sum + self.entropy(std::mem::take(&mut cell)), cells + 1);
                }
            }
            (sum, cells)
        };
        let (before, strata) = at_level(0);
        let gains = (1..=view.depth).map(|level| {
            let (after, cells) = at_level(level);
            (Gain { nats: before - after, freedom: cells - strata }, level)
        });
        gains.max_by(|a, b| a.0.beyond(1.5).total_cmp(&b.0.beyond(1.5))).unwrap_or_default()
    }

    /// The indices of `views`, the most telling first.
    pub fn ranking(&self, views: &[View], labels: &[bool]) -> Vec<(usize, Gain)> {
        let mut ranking: Vec<_> = views.iter().map(|view| self.gain(view, labels).0).enumerate().collect();
        ranking.sort_by(|a, b| b.1.beyond(1.5).total_cmp(&a.1.beyond(1.5)));
        ranking
    }

    /// What the best of `views` tell together, in nats and summed over all units.
    pub fn combined(
        &self,
        views: &[View],
        ranking: &[(usize, Gain)],
        labels: &[bool],
        strata: &[u32],
    ) -> f64 {
        let Some(&(best, alone)) = ranking.first() else { return 0.0 };
        let mut most = alone.nats.max(threshold(&views[best], labels));
        let others: Vec<_> = ranking.iter().take(MAX_COMBINED).map(|&(at, _)| &views[at]).collect();
        // Coarse cells leave room for more views, and fine ones lose less of each.
        for level in 1..=views[best].depth.min(2) {
            let (mut total, mut cells) = self.refine(strata, &views[best], level, labels);
            for _ in 1..others.len() {
                let trials =
                    others.iter().flat_map(|view| (1..=view.depth.min(2)).map(move |level| (view, level)));
                let trials = trials.map(|(view, level)| self.refine(&cells, view, level, labels));
                match trials.max_by(|a, b| a.0.beyond(4.0).total_cmp(&b.0.beyond(4.0))) {
                    Some((gain, finer)) if gain.beyond(4.0) > 4.0 => {
                        (total.nats, cells) = (total.nats + gain.nats, finer)
                    }
                    _ => break,
                }
            }
            most = most.max(total.nats);
        }
        most
    }

    /// Divides the cell of each unit further by `view`.
    fn refine(&self, cells: &[u32], view: &View, level: u8, labels: &[bool]) -> (Gain, Vec<u32>) {
        let mut members = Vec::with_capacity(view.units.len());
        for (part, range) in view.cells(level).enumerate() {
            members.extend(view.units[range].iter().map(|&unit| (cells[unit as usize], part as u32, unit)));
        }
        members.sort_by_key(|member| member.0);
        let tally = |members: &[(u32, u32, u32)]| Tally::of(members.iter().map(|it| labels[it.2 as usize]));
        let (mut gain, mut finer) = (Gain::default(), cells.to_vec());
        let mut next = cells.iter().copied().max().unwrap_or(0);
        for cell in members.chunk_by(|a, b| a.0 == b.0) {
            let mut rest = tally(cell);
            gain.nats += self.entropy(rest);
            for part in cell.chunk_by(|a, b| a.1 == b.1) {
                let own = tally(part);
                if own.all >= SMALLEST_CELL && rest.all - own.all >= SMALLEST_CELL {
                    (rest, next) = (rest - own, next + 1);
                    gain = Gain { nats: gain.nats - self.entropy(own), freedom: gain.freedom + 1 };
                    part.iter().for_each(|member| finer[member.2 as usize] = next);
                }
            }
            gain.nats -= self.entropy(rest);
        }
        (gain, finer)
    }
}

/// What the best threshold in each stratum tells. Bins lose some of a leak whose edge lies inside one of them.
fn threshold(view: &View, labels: &[bool]) -> f64 {
    if view.scale == Scale::Category {
        return 0.0;
    }
    let best = |stratum: std::ops::Range<usize>| {
        let labels = view.units[stratum.clone()].iter().map(|&unit| labels[unit as usize]);
        let all = Tally::of(labels.clone());
        let mut below = Tally::default();
        let after = labels.zip(stratum).filter_map(|(label, at)| {
            below = below + Tally::of([label]);
            view.ends_value[at].then(|| entropy(below) + entropy(all - below))
        });
        (entropy(all) - after.fold(f64::INFINITY, f64::min) - CHANCE_OF_THRESHOLD).max(0.0)
    };
    view.cells(0).map(best).sum()
}
