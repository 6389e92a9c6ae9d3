//! Scopes, handlers and cancellation, for every format that has them.
