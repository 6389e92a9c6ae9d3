//! Times flowproof beside the peers that are on PATH.

fn main() {}
