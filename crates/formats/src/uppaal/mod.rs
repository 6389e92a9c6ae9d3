//! UPPAAL's formats.
