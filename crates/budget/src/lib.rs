//! Limits on time, memory and threads, and the counter that progress bars read.
//!
//! Every engine polls a [`Budget`]. Running out is a value, [`Exhausted`], which ends in the verdict
//! "unknown" and never in a pass.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

/// The stack of every thread that does flowproof's work. Readers and decision diagrams recurse, and their limits
/// are set for this much, which is what a main thread usually has.
pub const STACK_BYTES: usize = 8 << 20;

/// What the work on one model may use. `None` sets no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// Wall-clock time.
    pub time: Option<Duration>,
    /// Bytes in the tables of a search.
    pub memory: Option<usize>,
}

/// The limit that stopped the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exhausted {
    /// This much time has passed.
    Time(Duration),
    /// More than this many bytes were needed.
    Memory(usize),
    /// More than this many states were needed, where [`Budget::at_most`] has set a limit.
    States(u64),
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Time(limit) => write!(f, "the time limit of {} s was reached", limit.as_secs_f64()),
            Self::Memory(bytes) if bytes >= 1 << 20 => {
                write!(f, "the memory limit of {} MiB was reached", bytes >> 20)
            }
            Self::Memory(bytes) => write!(f, "the memory limit of {bytes} bytes was reached"),
            Self::States(count) => write!(f, "the limit of {count} states was reached"),
        }
    }
}

impl std::error::Error for Exhausted {}

/// A count of visited states that another thread can watch.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<AtomicU64>);

impl Progress {
    /// The states visited so far under all budgets that report here.
    pub fn states(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// [`Limits`] whose clock is running.
#[derive(Clone, Debug)]
pub struct Budget {
    limits: Limits,
    started: Instant,
    /// How long after the start the time is up. For a share that is sooner than the limit says.
    ends: Option<Duration>,
    progress: Progress,
    threads: Option<NonZeroUsize>,
    /// The most states, and those that have been counted against them.
    states: Option<(u64, Progress)>,
}

impl Budget {
    /// Starts the clock.
    pub fn start(limits: Limits) -> Self {
        Self {
            limits,
            started: Instant::now(),
            ends: limits.time,
            progress: Progress::default(),
            threads: None,
            states: None,
        }
    }

    /// A budget that never runs out.
    pub fn unlimited() -> Self {
        Self::start(Limits::default())
    }

    /// Counts visited states in `progress`.
    #[must_use]
    pub fn reporting_to(self, progress: &Progress) -> Self {
        Self { progress: progress.clone(), ..self }
    }

    /// A budget for a part of the work, which has at most `time` of what is left. It names the same limits.
    #[must_use]
    pub fn share(&self, time: Duration) -> Self {
        let ends = self.ends.map(|ends| ends.min(self.started.elapsed().saturating_add(time)));
        Self { ends, ..self.clone() }
    }

    /// A budget for a part of the work that may be left undone, which also ends after `states` or above `bytes`.
    /// Unlike the clock, that is the same point on every machine.
    #[must_use]
    pub fn at_most(&self, states: u64, bytes: usize) -> Self {
        let memory = Some(self.limits.memory.map_or(bytes, |limit| limit.min(bytes)));
        Self {
            limits: Limits { memory, ..self.limits },
            // What other threads visit ahead of time would count too.
            threads: Some(NonZeroUsize::MIN),
            states: Some((states, Progress::default())),
            ..self.clone()
        }
    }

    /// Lets one search use this many threads, and not one for each core. That changes no result.
    #[must_use]
    pub fn with_threads(self, threads: Option<NonZeroUsize>) -> Self {
        Self { threads, ..self }
    }

    /// How many threads one search may use.
    pub fn threads(&self) -> usize {
        // Asking the system takes longer than most searches.
        static CORES: LazyLock<usize> =
            LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
        self.threads.map_or_else(|| *CORES, usize::from)
    }

    /// The time that is left, if time is limited.
    pub fn time_left(&self) -> Option<Duration> {
        self.ends.map(|ends| ends.saturating_sub(self.started.elapsed()))
    }

    /// Reports `new_states` visited since the last poll and `bytes` now in use, and says whether to go on.
    ///
    /// This reads the clock, so hot loops call it every few hundred states.
    pub fn poll(&self, new_states: u64, bytes: usize) -> Result<(), Exhausted> {
        self.progress.0.fetch_add(new_states, Ordering::Relaxed);
        if let Some((limit, counted)) = &self.states {
            // Work that visits no states must end too, so each of its polls counts as one.
            let work = new_states.max(1);
            if counted.0.fetch_add(work, Ordering::Relaxed) + work > *limit {
                return Err(Exhausted::States(*limit));
            }
        }
        match self.limits {
            Limits { memory: Some(limit), .. } if bytes > limit => Err(Exhausted::Memory(limit)),
            Limits { time: Some(limit), .. } if self.time_left() == Some(Duration::ZERO) => {
                Err(Exhausted::Time(limit))
            }
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_named_when_it_is_passed() {
        let memory = Budget::start(Limits { time: None, memory: Some(100) });
        assert_eq!(memory.poll(1, 100), Ok(()));
        assert_eq!(memory.poll(1, 101), Err(Exhausted::Memory(100)));
        let time = Budget::start(Limits { time: Some(Duration::ZERO), memory: None });
        assert_eq!(time.poll(1, 0), Err(Exhausted::Time(Duration::ZERO)));
    }

    #[test]
    fn a_share_ends_sooner_and_names_the_whole_limit() {
        let hour = Duration::from_secs(3600);
        let whole = Budget::start(Limits { time: Some(hour), memory: None });
        assert_eq!(whole.share(Duration::ZERO).poll(0, 0), Err(Exhausted::Time(hour)));
        assert!(whole.share(2 * hour).time_left() <= Some(hour));
        assert_eq!(whole.poll(0, 0), Ok(()));
    }

    #[test]
    fn a_part_ends_after_its_states_and_keeps_lower_limits() {
        let whole = Budget::start(Limits { time: None, memory: Some(100) });
        let part = whole.at_most(10, 1000);
        assert_eq!(part.poll(5, 101), Err(Exhausted::Memory(100)));
        assert_eq!([part.poll(5, 0), part.poll(0, 0)], [Ok(()), Err(Exhausted::States(10))]);
        assert_eq!(whole.poll(1, 0), Ok(()));
    }

    #[test]
    fn budgets_add_to_one_counter() {
        let progress = Progress::default();
        for states in [3, 4] {
            Budget::unlimited().reporting_to(&progress).poll(states, 0).unwrap();
        }
        assert_eq!(progress.states(), 7);
    }
}
