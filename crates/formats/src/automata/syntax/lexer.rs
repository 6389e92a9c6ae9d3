//! Tokens. Anything that starts no other token is a sign of its own, which the parser then refuses.

/// Whose language a text is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Uppaal,
    /// Names may hold dots, and `--` is two signs.
    TChecker,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Word,
    Integer,
    /// A floating-point number or a string.
    Real,
    Sign,
    Unclosed,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub at: usize,
}

/// The signs of more than one character, longer ones before their prefixes. TChecker has the first five.
const SIGNS: [&str; 30] = [
    "==", "!=", "<=", ">=", "&&", "-u->", "-->", "<<=", ">>=", "->", ":=", "+=", "-=", "*=", "/=", "%=",
    "|=", "&=", "^=", "<?", ">?", "**", "<<", ">>", "||", "++", "--", "<>", "=<", "=>",
];

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    rest: &'a str,
    /// The offset after the text.
    end: usize,
    dialect: Dialect,
    /// Whether a line ended before the last token, outside a comment and without a backslash.
    pub on_new_line: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, base: usize, dialect: Dialect) -> Self {
        Self { rest: text, end: base + text.len(), dialect, on_new_line: false }
    }

    pub fn next(&mut self) -> Token<'a> {
        let after_last = self.end - self.rest.len();
        self.skip_blanks();
        let rest = self.rest;
        let Some(first) = rest.chars().next() else {
            return Token { kind: TokenKind::End, text: "", at: after_last };
        };
        let (kind, length) = match first {
            '0'..='9' => number(rest),
            '"' => {
                rest[1..].find('"').map_or((TokenKind::Unclosed, rest.len()), |n| (TokenKind::Real, n + 2))
            }
            '/' if rest.starts_with("/*") => (TokenKind::Unclosed, rest.len()),
            _ if first.is_alphabetic() || first == '_' || first == '$' => {
                let extra = if self.dialect == Dialect::TChecker { '.' } else { '#' };
                let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$' || c == extra;
                (TokenKind::Word, rest.find(|c| !in_word(c)).unwrap_or(rest.len()))
            }
            _ => {
                let signs = if self.dialect == Dialect::TChecker { &SIGNS[..5] } else { &SIGNS };
                let sign = signs.iter().find(|&sign| rest.starts_with(sign));
                (TokenKind::Sign, sign.map_or(first.len_utf8(), |sign| sign.len()))
            }
        };
        self.rest = &rest[length..];
        Token { kind, text: &rest[..length], at: self.end - rest.len() }
    }

    fn skip_blanks(&mut self) {
        self.on_new_line = false;
        loop {
            let blanks = self.rest.len() - self.rest.trim_start().len();
            self.on_new_line |= self.rest[..blanks].contains('\n');
            self.rest = &self.rest[blanks..];
            self.rest = if let Some(comment) = self.rest.strip_prefix("//") {
                comment.trim_start_matches(|c| c != '\n')
            } else if let Some((_, after)) = self.rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
                after
            } else if let Some(after) = self.rest.strip_prefix('\\')
                && let Some(after) = after.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n')
            {
                after
            } else {
                return;
            };
        }
    }
}

fn number(text: &str) -> (TokenKind, usize) {
    let digits = |from: usize| text.bytes().skip(from).take_while(u8::is_ascii_digit).count();
    let whole = digits(0);
    let mut length = whole;
    if text[length..].starts_with('.') && digits(length + 1) > 0 {
        length += 1 + digits(length + 1);
    }
    if text[length..].starts_with(['e', 'E']) {
        let exponent = length + 1 + usize::from(text[length + 1..].starts_with(['+', '-']));
        if digits(exponent) > 0 {
            length = exponent + digits(exponent);
        }
    }
    (if length == whole { TokenKind::Integer } else { TokenKind::Real }, length)
}
