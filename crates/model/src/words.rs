//! Names, lists and numbers in sentences.

/// A longer name is cut short in a message.
pub const LONGEST_NAME: usize = 120;
/// A list in a sentence names at most this many things.
const MAX_LISTED: usize = 5;

/// `name` in quotes, on one line.
pub fn quoted(name: &str) -> String {
    let shown: String =
        name.chars().take(LONGEST_NAME).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("\"{shown}{}\"", if name.chars().nth(LONGEST_NAME).is_some() { "..." } else { "" })
}

/// `1 task`, `2 tasks`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`; a long list ends in `and 7 more`.
pub fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    join(items, " and ", MAX_LISTED)
}

/// `items` with commas between them, and `last` before the last. Of more than `most`, the rest are counted.
pub fn join(items: impl ExactSizeIterator<Item = String>, last: &str, most: usize) -> String {
    let all = items.len();
    let parts: Vec<String> = items.take(if all > most { most - 1 } else { all }).collect();
    match parts.split_last() {
        _ if all > most => format!("{} and {} more", parts.join(", "), all - parts.len()),
        Some((end, others @ [_, ..])) => format!("{}{last}{end}", others.join(", ")),
        _ => parts.concat(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_read_as_english() {
        let list = |count: usize| super::list((1..count + 1).map(|n| n.to_string()));
        assert_eq!([list(0), list(1), list(2)], ["", "1", "1 and 2"]);
        assert_eq!([list(5), list(6)], ["1, 2, 3, 4 and 5", "1, 2, 3, 4 and 2 more"]);
    }
}
