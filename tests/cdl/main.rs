//! WS-CDL choreographies, as workflows and as timed automata.

mod airline;
#[path = "../common/mod.rs"]
mod common;
mod constructs;
mod data;
mod exceptions;
mod input;
mod interpreter;
mod policies;
mod random;
mod runs;
mod time;
mod write;
