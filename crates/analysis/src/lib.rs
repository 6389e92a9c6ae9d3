//! A module per question. No I/O.
