//! Security levels and their order.

use std::fmt;

use flowproof_index::{Id, IdVec, id_type};

id_type!(
    /// A level of a [`Lattice`]. Ids ascend with the order: the bottom is first, the top last.
    pub Level
);

/// A finite lattice of security levels. Information may flow upwards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lattice {
    names: IdVec<Level, String>,
    /// The join and the meet of each pair, row by row.
    bounds: Vec<(Level, Level)>,
}

/// Why some chains do not form a lattice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LatticeError {
    /// There are fewer than two levels, or more than [`Lattice::MAX_LEVELS`].
    Size(usize),
    /// This level is below itself.
    Cycle(String),
    /// These levels have no least level above both.
    NoJoin(String, String),
    /// These levels have no greatest level below both.
    NoMeet(String, String),
}

impl fmt::Display for LatticeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size(count) => write!(f, "there must be 2 to {} levels, not {count}", Lattice::MAX_LEVELS),
            Self::Cycle(name) => write!(f, "the level \"{name}\" is below itself"),
            Self::NoJoin(a, b) => {
                write!(f, "the levels \"{a}\" and \"{b}\" need one lowest level above both")
            }
            Self::NoMeet(a, b) => {
                write!(f, "the levels \"{a}\" and \"{b}\" need one highest level below both")
            }
        }
    }
}

impl std::error::Error for LatticeError {}

impl Lattice {
    /// The most levels that a lattice may have.
    pub const MAX_LEVELS: usize = 256;

    /// The lattice in which each of `chains` ascends.
    pub fn from_chains(chains: &[Vec<&str>]) -> Result<Self, LatticeError> {
        let mut names: Vec<&str> = Vec::new();
        for &name in chains.iter().flatten() {
            if names.len() <= Self::MAX_LEVELS && !names.contains(&name) {
                names.push(name);
            }
        }
        let n = names.len();
        if !(2..=Self::MAX_LEVELS).contains(&n) {
            return Err(LatticeError::Size(n));
        }
        Self::from_order(&names, &strict_order(&names, chains))
    }

    /// The smallest lattice that holds the partial order `leq` on `names` (Dedekind and MacNeille), and the
    /// level of each name. Of names that are each below the other, the first stands for all.
    pub fn completing(
        names: &[String],
        leq: impl Fn(usize, usize) -> bool,
    ) -> Result<(Self, Vec<Level>), LatticeError> {
        // A level is the set of the names at or below it.
        let ideal = |upper| (0..names.len()).map(|lower| leq(lower, upper)).collect::<Vec<_>>();
        let ideals: Vec<_> = (0..names.len()).map(ideal).collect();
        let mut cuts = vec![vec![true; names.len()]];
        for ideal in &ideals {
            for at in 0..cuts.len() {
                let meet: Vec<_> = cuts[at].iter().zip(ideal).map(|(a, b)| a & b).collect();
                if !cuts.contains(&meet) {
                    cuts.push(meet);
                }
            }
            if cuts.len() > Self::MAX_LEVELS {
                return Err(LatticeError::Size(cuts.len()));
            }
        }
        // Ascending already, so that `from_order` keeps this numbering.
        let is_below = |a: &[bool], b: &[bool]| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
        let all = cuts.clone();
        cuts.sort_by_cached_key(|cut| all.iter().filter(|other| is_below(other, cut)).count());
        let name = |(at, cut): (usize, &Vec<bool>)| match ideals.iter().position(|ideal| ideal == cut) {
            Some(known) => names[known].clone(),
            None => format!("derived level {at}"),
        };
        let names: Vec<_> = cuts.iter().enumerate().map(name).collect();
        let below: Vec<Vec<_>> = cuts.iter().map(|a| cuts.iter().map(|b| is_below(a, b)).collect()).collect();
        let level = |ideal| cuts.iter().position(|cut| cut == ideal).map(Level::from_index);
        Ok((Self::from_order(&names, &below)?, ideals.iter().filter_map(level).collect()))
    }

    /// `below[a][b]` says that `names[a]` is strictly below `names[b]`, and is transitive.
    fn from_order(names: &[impl AsRef<str>], below: &[Vec<bool>]) -> Result<Self, LatticeError> {
        let n = names.len();
        if let Some(level) = (0..n).find(|&level| below[level][level]) {
            return Err(LatticeError::Cycle(names[level].as_ref().to_owned()));
        }
        let mut order: Vec<usize> = (0..n).collect();
        order.sort_by_cached_key(|&level| below.iter().filter(|row| row[level]).count());
        let leq = |a: usize, b: usize| a == b || below[order[a]][order[b]];
        let name = |level: usize| names[order[level]].as_ref().to_owned();

        let mut bounds = Vec::with_capacity(n * n);
        for (a, b) in (0..n).flat_map(|a| (0..n).map(move |b| (a, b))) {
            let mut upper = (0..n).filter(|&c| leq(a, c) && leq(b, c));
            let join = upper.next().filter(|&least| upper.all(|c| leq(least, c)));
            let mut lower = (0..n).rev().filter(|&c| leq(c, a) && leq(c, b));
            let meet = lower.next().filter(|&greatest| lower.all(|c| leq(c, greatest)));
            bounds.push((
                Level::from_index(join.ok_or_else(|| LatticeError::NoJoin(name(a), name(b)))?),
                Level::from_index(meet.ok_or_else(|| LatticeError::NoMeet(name(a), name(b)))?),
            ));
        }
        Ok(Self { names: (0..n).map(name).collect(), bounds })
    }

    /// All levels, each after those below it.
    pub fn levels(&self) -> impl DoubleEndedIterator<Item = Level> + ExactSizeIterator + Clone + use<> {
        self.names.ids()
    }

    /// The user's name for `level`.
    pub fn name(&self, level: Level) -> &str {
        &self.names[level]
    }

    /// The lowest level: public.
    pub fn bottom(&self) -> Level {
        Level::from_index(0)
    }

    /// The highest level.
    pub fn top(&self) -> Level {
        Level::from_index(self.names.len() - 1)
    }

    /// The least level above both.
    pub fn join(&self, a: Level, b: Level) -> Level {
        self.bounds[a.index() * self.names.len() + b.index()].0
    }

    /// The greatest level below both.
    pub fn meet(&self, a: Level, b: Level) -> Level {
        self.bounds[a.index() * self.names.len() + b.index()].1
    }

    /// Whether information may flow from `a` to `b`.
    pub fn leq(&self, a: Level, b: Level) -> bool {
        self.join(a, b) == b
    }
}

/// `low < high`.
impl Default for Lattice {
    fn default() -> Self {
        Self::from_chains(&[vec!["low", "high"]]).expect("a chain is a lattice")
    }
}

/// The transitive closure of `chains`: `[a][b]` says that `names[a]` is below `names[b]`.
fn strict_order(names: &[&str], chains: &[Vec<&str>]) -> Vec<Vec<bool>> {
    let index = |name| names.iter().position(|&known| known == name).expect("all names were collected");
    let mut below = vec![vec![false; names.len()]; names.len()];
    for pair in chains.iter().flat_map(|chain| chain.windows(2)) {
        below[index(pair[0])][index(pair[1])] = true;
    }
    for via in 0..names.len() {
        let above_via = below[via].clone();
        for row in below.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&above_via).for_each(|(cell, above)| *cell |= above);
        }
    }
    below
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diamond_has_joins_and_meets() {
        let lattice =
            Lattice::from_chains(&[vec!["hr", "all"], vec!["none", "it", "all"], vec!["none", "hr"]])
                .unwrap();
        let level = |name| lattice.levels().find(|&level| lattice.name(level) == name).unwrap();
        assert_eq!((lattice.bottom(), lattice.top()), (level("none"), level("all")));
        assert_eq!(lattice.join(level("hr"), level("it")), level("all"));
        assert_eq!(lattice.meet(level("hr"), level("it")), level("none"));
        assert!(!lattice.leq(level("hr"), level("it")) && lattice.leq(level("none"), level("all")));
    }

    #[test]
    fn a_partial_order_gains_only_the_bounds_that_it_lacks() {
        let sets = [0b0001, 0b0010, 0b0111, 0b1011, 0b0001];
        let names = ["a", "b", "c", "d", "a again"].map(String::from);
        let leq = |a: usize, b: usize| sets[a] & !sets[b] == 0;
        let (lattice, levels) = Lattice::completing(&names, leq).unwrap();
        assert_eq!((lattice.levels().len(), lattice.name(levels[4])), (7, "a"));
        for (a, b) in (0..5).flat_map(|a| (0..5).map(move |b| (a, b))) {
            assert_eq!(lattice.leq(levels[a], levels[b]), leq(a, b));
        }
    }

    #[test]
    fn other_orders_are_refused_with_the_levels_at_fault() {
        let error = |chains: &[Vec<&str>]| Lattice::from_chains(chains).unwrap_err();
        assert_eq!(error(&[vec!["a"]]), LatticeError::Size(1));
        assert_eq!(error(&[vec!["a", "b", "a"]]), LatticeError::Cycle("a".into()));
        assert_eq!(error(&[vec!["a", "b"], vec!["a", "c"]]), LatticeError::NoJoin("b".into(), "c".into()));
        assert_eq!(error(&[vec!["b", "a"], vec!["c", "a"]]), LatticeError::NoMeet("b".into(), "c".into()));
    }
}
