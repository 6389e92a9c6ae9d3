//! A verifier for business processes.
