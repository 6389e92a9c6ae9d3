//! The engine against oracles that share none of its code, and on models with known answers.

mod generate;
mod oracle;
mod properties;
mod region;
mod rules;
mod toy;
