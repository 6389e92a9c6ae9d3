//! TChecker's format.
