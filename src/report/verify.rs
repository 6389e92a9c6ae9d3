//! The answers of `verify`.
