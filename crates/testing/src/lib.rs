//! What the tests and benchmarks of several crates share: generators of models, and brute-force oracles.

pub mod nets;
pub mod oracle;
pub mod sketch;

/// How many times the usual number of cases a test is to take: `FLOWPROOF_SOAK`, or 1.
pub fn soak() -> u64 {
    std::env::var("FLOWPROOF_SOAK").map_or(1, |factor| factor.parse().expect("a factor"))
}

/// The seeds of a test that usually takes `cases`.
pub fn seeds(cases: u64) -> std::ops::Range<u64> {
    0..cases * soak()
}
