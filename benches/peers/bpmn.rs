//! flowproof beside its peers.

/// Runs the benchmark.
pub fn run(_shared: &std::path::Path) {}
