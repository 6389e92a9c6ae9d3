//! What a code review shows about each rule.

use serde_json::{Value, json};

use crate::rules;

/// The results that are no findings, and so have no page in the manual: the id, what it means, and what to do.
const OTHERS: &[(&str, &str, &str)] = &[
    (
        "impasse",
        "A task is labelled public and cannot be outsourced.",
        "Keep the task in house, or change what a provider would learn from it.",
    ),
    (
        "disclosure",
        "A party can learn something about another.",
        "If it must not, state that as a secret in the policy, and `flowproof check` enforces it.",
    ),
    ("query", "A query is violated.", "Step through the run with `flowproof serve`."),
    (
        "undecided",
        "A question has no answer.",
        "This is no pass. Raise --timeout or --max-memory, or supply what the message asks for.",
    ),
    ("bad-input", "A file could not be read.", "Correct the file at the line that is named."),
];

/// The `reportingDescriptor` of the rule `id`.
pub(super) fn descriptor(id: &str) -> Value {
    let page = rules::find(id).map(|page| {
        // The last line links to the manual, which a review does not have at hand.
        (page.summary(), page.markdown.split("\nSee [").next().unwrap_or_default())
    });
    match page.or_else(|| OTHERS.iter().find(|it| it.0 == id).map(|it| (it.1, it.2))) {
        Some((summary, help)) => json!({
            "id": id,
            "shortDescription": {"text": summary},
            "fullDescription": {"text": summary},
            "help": {"text": help, "markdown": help},
        }),
        None => json!({"id": id}),
    }
}
