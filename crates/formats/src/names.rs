//! Advice on the user's names.

use flowproof_model::words::{LONGEST_NAME, join, quoted};

/// The first few of `names` in quotes, and how many more there are.
pub(crate) fn list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    enumerate(names.map(quoted))
}

/// The first few of `items`, and how many more there are.
pub(crate) fn enumerate(items: impl ExactSizeIterator<Item = String>) -> String {
    join(items, ", ", 10)
}

/// Advice that names those of `known` which are most like `name`. `None` if nothing is known.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let comparable =
        |name: &str| name.chars().take(LONGEST_NAME).flat_map(char::to_lowercase).collect::<String>();
    let name = comparable(name);
    let likeness = |other: &str| {
        let other = comparable(other);
        let is_part = other.contains(&name) || name.contains(&other);
        strsim::normalized_damerau_levenshtein(&name, &other) + if is_part { 0.25 } else { 0.0 }
    };
    let mut ranked: Vec<_> = known.into_iter().map(|other| (likeness(other), other)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.dedup_by_key(|&mut (_, other)| other);
    let best = ranked.first()?.0;
    ranked.truncate(3);
    ranked.retain(|&(likeness, _)| likeness >= best - 0.25);
    let names: Vec<_> = ranked.iter().map(|&(_, other)| quoted(other)).collect();
    Some(match best >= 0.5 {
        true => format!("did you mean {}?", names.join(" or ")),
        false => format!("the nearest names are {}", names.join(", ")),
    })
}
