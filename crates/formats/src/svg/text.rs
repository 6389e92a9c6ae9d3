//! Names broken into lines, and their size. No font is at hand, so widths are generous estimates.

use flowproof_model::name::collapse;

pub(super) const LINE: f64 = 15.0;
/// In the widths of an average letter.
const NAME_WIDTH: f64 = 20.0;
const LABEL_WIDTH: f64 = 30.0;
const LETTER: f64 = 6.7;
/// What is longer is cut off. A tooltip has all of it.
const MAX_LINES: usize = 4;

/// Lines of text, of which the first `main` are the name and the others notes.
#[derive(Default)]
pub(super) struct Block {
    pub lines: Vec<String>,
    pub main: usize,
}

impl Block {
    pub fn named(name: &str, notes: &[String]) -> Self {
        let mut lines = wrap(name, NAME_WIDTH);
        let main = lines.len();
        lines.extend(notes.iter().flat_map(|note| wrap(note, NAME_WIDTH + 4.0)));
        Self { lines, main }
    }

    pub fn label(parts: &[String]) -> Self {
        Self { lines: parts.iter().flat_map(|part| wrap(part, LABEL_WIDTH)).collect(), main: 0 }
    }

    pub fn width(&self) -> f64 {
        self.lines.iter().map(|line| width(line)).fold(0.0, f64::max)
    }

    pub fn height(&self) -> f64 {
        self.lines.len() as f64 * LINE
    }
}

pub(super) fn width(line: &str) -> f64 {
    letters(line) * LETTER
}

fn letters(text: &str) -> f64 {
    text.chars().map(breadth).sum()
}

fn breadth(character: char) -> f64 {
    match character {
        '\u{2E80}'.. => 1.9,
        'm' | 'w' | 'M' | 'W' | '@' => 1.6,
        ' ' | '.' | ',' | 'i' | 'l' | 'j' => 0.6,
        _ if character.is_uppercase() => 1.25,
        _ => 1.0,
    }
}

/// Breaks after a space or the punctuation in an identifier, and inside a word only if that is too long.
fn wrap(text: &str, most: f64) -> Vec<String> {
    let text = collapse(text);
    let (mut lines, mut used) = (Vec::<String>::new(), f64::INFINITY);
    for word in text.split_inclusive([' ', '.', '_', '/', '#', '-']) {
        if used + letters(word.trim_end()) > most {
            used = f64::INFINITY;
        }
        for character in word.chars() {
            if used > most + 4.0 && character != ' ' {
                if lines.len() == MAX_LINES {
                    lines[MAX_LINES - 1].push('…');
                    return lines;
                }
                lines.push(String::new());
                used = 0.0;
            }
            lines.last_mut().into_iter().for_each(|line| line.push(character));
            used += breadth(character);
        }
    }
    lines
}
