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
mod twins;

use flowproof_testing::seeds;
