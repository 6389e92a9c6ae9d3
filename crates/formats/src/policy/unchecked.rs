//! The sections for which there is no analysis. They make a verdict "unknown".

use flowproof_model::Diagnostic;

use super::parse::Parser;

/// Each with the keys of its records, or none if it is a table from names to values.
const UNCHECKED: &[(&str, &[&str])] = &[
    // Inference.
    ("secret", &["task", "from", "accept"]),
];

/// Those that ask for anything.
pub(super) fn parse(parser: &Parser<'_>) -> Result<Vec<&'static str>, Diagnostic> {
    let mut asking = Vec::new();
    for &(section, keys) in UNCHECKED {
        let entries = match keys {
            [] => parser.section(section, |_| Ok(()))?.len(),
            _ => parser.records(section, keys, |_| Ok(()))?.len(),
        };
        asking.extend((entries > 0).then_some(section));
    }
    Ok(asking)
}
