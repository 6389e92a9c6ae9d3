//! Seeded damage to a file: to its words and lines and, in XML, to its elements and references.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: [&str; 10] =
    ["0", "-1", "17", "1.5", "1e308", "999999999", "2147483647", "4294967295", "9223372036854775807", "NaN"];
const ODD_WORDS: [&str; 7] = ["", " ", "é", "\u{FEFF}", "İß𝄞", "*", "&#0;"];

/// `text` with one to three faults.
pub fn mutant(text: &str, random: &mut Rng) -> String {
    let is_xml = text.starts_with('<');
    (0..random.usize(1..4)).fold(text.to_owned(), |text, _| {
        let changed = match random.u8(..if is_xml { 12 } else { 5 }) {
            0 => rearrange(&text, &runs(&text, |a, _| a != '\n'), random),
            1 => rearrange(&text, &words(&text), random),
            2 => {
                let numbers = words_where(&text, |word| word.starts_with(|c: char| c.is_ascii_digit()));
                overwrite(&text, &numbers, &NUMBERS, random)
            }
            3 => overwrite(&text, &names(&text), &[&NUMBERS[..], &ODD_WORDS].concat(), random),
            4 => confuse(&text, &names(&text), random),
            5..=7 => rearrange(&text, &elements(&text), random),
            8 => rename(&text, random),
            _ => confuse(&text, &values(&text), random),
        };
        changed.unwrap_or(text)
    })
}

type Span = Range<usize>;

/// The pieces of `text` in which each character `joins` the next.
fn runs(text: &str, joins: impl Fn(char, char) -> bool) -> Vec<Span> {
    let characters = Vec::from_iter(text.char_indices());
    let starts = Vec::from_iter(characters.chunk_by(|a, b| joins(a.1, b.1)).map(|run| run[0].0));
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts.iter().zip(ends).map(|(&start, end)| start..end).collect()
}

fn words(text: &str) -> Vec<Span> {
    runs(text, |a, b| [a, b].iter().all(|&c| c.is_alphanumeric() || c == '_'))
}

fn words_where(text: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Span> {
    words(text).into_iter().filter(|word| is_wanted(&text[word.clone()])).collect()
}

fn names(text: &str) -> Vec<Span> {
    words_where(text, |word| word.starts_with(char::is_alphanumeric))
}

/// The values of attributes, and the texts of elements.
fn values(text: &str) -> Vec<Span> {
    let until = |start: usize, end: char| Some(start..start + text[start..].find(end)?);
    let attributes = text.match_indices("=\"").filter_map(|(at, _)| until(at + 2, '"'));
    let texts = text.match_indices('>').filter_map(|(at, _)| until(at + 1, '<'));
    attributes.chain(texts).filter(|span| !text[span.clone()].trim().is_empty()).collect()
}

/// The elements, but for those that only draw a diagram.
fn elements(text: &str) -> Vec<Span> {
    let (mut open, mut elements) = (Vec::new(), Vec::new());
    for (start, _) in text.match_indices('<') {
        let Some(end) = text[start..].find('>').map(|length| start + length + 1) else { break };
        match text.as_bytes()[start..end] {
            [_, b'?' | b'!', ..] => {}
            [_, b'/', ..] => elements.extend(open.pop().map(|start| start..end)),
            [.., b'/', _] => elements.push(start..end),
            _ => open.push(start),
        }
    }
    elements.retain(|it| !["di:", "dc:"].iter().any(|prefix| tag(&text[it.clone()]).contains(prefix)));
    elements
}

fn tag(element: &str) -> &str {
    element[1..].split([' ', '\n', '/', '>']).next().unwrap_or_default()
}

fn splice(text: &str, span: &Span, new: &str) -> String {
    [&text[..span.start], new, &text[span.end..]].concat()
}

fn overwrite(text: &str, spans: &[Span], choices: &[&str], random: &mut Rng) -> Option<String> {
    Some(splice(text, random.choice(spans)?, random.choice(choices)?))
}

/// One piece takes the text of another, which makes references dangle, repeat or go round in a circle.
fn confuse(text: &str, spans: &[Span], random: &mut Rng) -> Option<String> {
    overwrite(text, spans, &Vec::from_iter(spans.iter().map(|span| &text[span.clone()])), random)
}

/// Drops, repeats, replaces, moves or swaps a piece.
fn rearrange(text: &str, spans: &[Span], random: &mut Rng) -> Option<String> {
    let (one, other) = (random.choice(spans)?, random.choice(spans)?);
    let (first, second) = if one.start <= other.start { (one, other) } else { (other, one) };
    let piece = |span: &Span| &text[span.clone()];
    let both = |early: &str, late: &str| splice(&splice(text, second, late), first, early);
    Some(match random.u8(..if first.end <= second.start { 6 } else { 3 }) {
        0 => splice(text, one, ""),
        1 => splice(text, one, &piece(one).repeat(2)),
        2 => splice(text, one, piece(other)),
        3 => both(piece(second), piece(first)),
        4 => both("", &[piece(first), piece(second)].concat()),
        _ => both(&[piece(second), piece(first)].concat(), ""),
    })
}

/// One element becomes of the kind of another.
fn rename(text: &str, random: &mut Rng) -> Option<String> {
    let elements = elements(text);
    let (span, new) = (random.choice(&elements)?, tag(&text[random.choice(&elements)?.clone()]));
    let old = tag(&text[span.clone()]);
    let rest = &text[span.start + 1 + old.len()..span.end];
    let renamed = match rest.strip_suffix(&format!("</{old}>")) {
        Some(inside) => format!("<{new}{inside}</{new}>"),
        None => format!("<{new}{rest}"),
    };
    Some(splice(text, span, &renamed))
}
