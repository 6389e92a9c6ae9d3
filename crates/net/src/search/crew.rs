//! The threads of one search. They work out a batch of states side by side, and the search takes up the results in
//! order. Batches do not depend on the number of threads, and so nothing does.

use std::sync::{Mutex, PoisonError};
use std::thread;

use flowproof_budget::Exhausted;

use super::Allowance;

/// The later in a search, the less its order suffers from a batch.
const VISITS_PER_BATCHED_STATE: usize = 16;
const LARGEST_BATCH: usize = 8192;
/// A thread takes at most so many states at a time. Fewer are not worth starting one.
const LARGEST_PORTION: usize = 64;

/// A `Worker` is the scratch space of one thread.
pub(crate) struct Crew<'a, Worker> {
    allowance: Allowance<'a>,
    worker: Worker,
    portion: usize,
}

impl<'a, Worker: Clone + Sync> Crew<'a, Worker> {
    pub fn new(worker: Worker, allowance: Allowance<'a>) -> Self {
        Self { allowance, worker, portion: 1 }
    }

    /// How many states the next batch may have.
    pub fn plan(&mut self, visited: usize) -> usize {
        if visited < self.allowance.batches_after {
            return 1;
        }
        let size = (visited / VISITS_PER_BATCHED_STATE).clamp(2, LARGEST_BATCH);
        self.portion = (size / 8).clamp(1, LARGEST_PORTION);
        size
    }

    /// How many threads a batch of so many states gets.
    pub fn threads(&self, states: usize) -> usize {
        match states / self.portion {
            0 | 1 => 1,
            portions => portions.min(self.allowance.threads()),
        }
    }

    pub fn for_each<Job: Send>(
        &mut self,
        jobs: &mut [Job],
        work: impl Fn(&mut Worker, &mut Job) + Sync,
    ) -> Result<(), Exhausted> {
        if let [job] = jobs {
            work(&mut self.worker, job);
            return Ok(());
        }
        let (threads, budget) = (self.threads(jobs.len()), self.allowance.budget);
        let portions = Mutex::new(jobs.chunks_mut(self.portion));
        let next = || portions.lock().unwrap_or_else(PoisonError::into_inner).next();
        let shift = |worker: &mut Worker| -> Result<(), Exhausted> {
            while let Some(portion) = next() {
                portion.iter_mut().for_each(|job| work(worker, job));
                budget.poll(0, 0)?;
            }
            Ok(())
        };
        if threads == 1 {
            return shift(&mut self.worker);
        }
        // A copy that a thread makes itself shares no line of the cache with another.
        let shift = || shift(&mut self.worker.clone());
        thread::scope(|scope| {
            for _ in 1..threads {
                // If a thread cannot be started, the others have more to do.
                _ = thread::Builder::new().spawn_scoped(scope, shift);
            }
            shift()
        })
    }
}
