//! Difference bound matrices over instants, in milliseconds.

use flowproof_model::{Duration, Interval};

/// A row of a [`Zone`].
pub(crate) type Var = usize;

/// Names an instant along one run. Later rows get higher numbers.
pub(crate) type Instant = u32;

/// `later - earlier <= most`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub later: Instant,
    pub earlier: Instant,
    pub most: i64,
}

const NONE: i64 = i64::MAX;

fn add(a: i64, b: i64) -> i64 {
    if a == NONE || b == NONE { NONE } else { a.saturating_add(b) }
}

/// Always closed, and never empty.
#[derive(Clone, Debug)]
pub(crate) struct Zone {
    /// In row `x` and column `y`, the most that `x - y` can be.
    pub(super) bounds: Vec<i64>,
    pub instants: Vec<Instant>,
    pub next: Instant,
    /// The constraints since this was last cleared, from which a run gets its times.
    pub log: Vec<Bound>,
}

impl Zone {
    /// The start of a case, alone.
    pub fn new() -> Self {
        Self { bounds: vec![0], instants: vec![0], next: 1, log: Vec::new() }
    }

    fn len(&self) -> usize {
        self.instants.len()
    }

    fn at(&self, x: Var, y: Var) -> i64 {
        self.bounds[x * self.len() + y]
    }

    /// The most that `x - y` can be.
    pub fn most(&self, x: Var, y: Var) -> Option<Duration> {
        Some(self.at(x, y)).filter(|&most| most != NONE).map(Duration::from_millis)
    }

    /// Whether `x` is never after `y`.
    pub fn is_ordered(&self, x: Var, y: Var) -> bool {
        self.at(x, y) <= 0
    }

    fn note(&mut self, later: Var, earlier: Var, most: i64) {
        if most != NONE && later != earlier {
            self.log.push(Bound { later: self.instants[later], earlier: self.instants[earlier], most });
        }
    }

    /// Adds an instant for each of `news`, so long after another, and gives the first of their rows.
    pub fn extend(&mut self, news: &[(Var, Interval)]) -> Var {
        let (old, len) = (self.len(), self.len() + news.len());
        let offsets = (0..old).map(|x| (x, 0, 0));
        let offsets: Vec<_> = offsets
            .chain(
                news.iter().map(|&(x, it)| (x, -it.least.millis(), it.most.map_or(NONE, Duration::millis))),
            )
            .collect();
        let mut bounds = Vec::with_capacity(len * len);
        for (row, &(x, _, up)) in offsets.iter().enumerate() {
            let base = &self.bounds[x * old..][..old];
            bounds.extend(offsets.iter().map(|&(y, down, _)| add(add(up, base[y]), down)));
            bounds[row * len + row] = 0;
        }
        self.bounds = bounds;
        for (new, &(x, down, up)) in offsets.iter().enumerate().skip(old) {
            self.instants.push(self.next);
            self.next += 1;
            self.note(new, x, up);
            self.note(x, new, down);
        }
        old
    }

    /// Demands that `x` is after none of `others`. Changes nothing if it cannot be.
    #[must_use]
    pub fn put_first(&mut self, x: Var, others: &[Var]) -> bool {
        if others.iter().any(|&other| self.at(other, x) < 0) {
            return false;
        }
        let len = self.len();
        let mut row = self.bounds[x * len..][..len].to_vec();
        for &other in others {
            self.note(x, other, 0);
            row.iter_mut().zip(&self.bounds[other * len..]).for_each(|(own, &its)| *own = its.min(*own));
        }
        for bounds in self.bounds.chunks_exact_mut(len) {
            let to_x = bounds[x];
            bounds.iter_mut().zip(&row).for_each(|(bound, &on)| *bound = add(to_x, on).min(*bound));
        }
        true
    }

    /// Lets `x` be as much later as it likes, or as much earlier.
    pub fn loosen(&mut self, x: Var, later: bool) {
        let len = self.len();
        for y in (0..len).filter(|&y| y != x) {
            self.bounds[if later { x * len + y } else { y * len + x }] = NONE;
        }
    }

    /// Whether `x` can be as much later as it likes, or as much earlier.
    pub fn is_loose(&self, x: Var, later: bool) -> bool {
        (0..self.len()).all(|y| y == x || NONE == if later { self.at(x, y) } else { self.at(y, x) })
    }

    /// Adds an instant that is any time from `x` on, or any time up to `x`.
    pub fn beyond(&mut self, x: Var, later: bool) -> Var {
        let new = self.extend(&[(x, Interval::INSTANT)]);
        self.loosen(new, later);
        self.log.remove(self.log.len() - if later { 2 } else { 1 });
        new
    }

    /// Keeps only `rows`, in that order.
    pub fn project(&mut self, rows: &[Var]) {
        let mut bounds = Vec::with_capacity(rows.len() * rows.len());
        rows.iter().for_each(|&x| bounds.extend(rows.iter().map(|&y| self.at(x, y))));
        self.bounds = bounds;
        self.instants = rows.iter().map(|&x| self.instants[x]).collect();
    }

    /// Whether it holds all of `other`, which has the same rows.
    pub fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, its)| own >= its)
    }

    /// Whether it is `other` with every instant further from `origin`, of which only the latest times are known.
    pub fn outgrows(&self, other: &Self, origin: Var) -> bool {
        let grows = |x| self.at(x, origin) > other.at(x, origin) || self.at(x, origin) == NONE;
        self.includes(other) && (0..self.len()).all(|x| x == origin || grows(x))
    }
}
