//! Bad input of every format, input of great size, and output that cannot be written.

#[path = "../common/mod.rs"]
mod common;

mod damage;
mod exercise;
mod limits;
mod mutation;
#[cfg(target_os = "linux")]
mod output;
mod spellings;
