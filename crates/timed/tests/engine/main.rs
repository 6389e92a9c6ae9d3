//! The engine against oracles that share none of its code, and on models with known answers.

mod classics;
mod generate;
mod oracle;
mod properties;
mod reductions;
mod region;
mod rules;
mod runs;
mod toy;

/// The seeds for `cases` toys, or for as many times more as `FLOWPROOF_SOAK` says.
fn seeds(cases: u64) -> std::ops::Range<u64> {
    0..cases * std::env::var("FLOWPROOF_SOAK").map_or(1, |factor| factor.parse().expect("a number"))
}
