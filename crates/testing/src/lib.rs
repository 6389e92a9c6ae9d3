//! What the tests and benchmarks of several crates share: generators of models, and brute-force oracles.

pub mod nets;
pub mod oracle;
pub mod sketch;

/// The seeds of a test that takes `cases` in CI. `FLOWPROOF_SOAK=100` takes a hundred times as many.
pub fn seeds(cases: u64) -> std::ops::Range<u64> {
    0..cases * std::env::var("FLOWPROOF_SOAK").map_or(1, |factor| factor.parse().expect("a factor"))
}
