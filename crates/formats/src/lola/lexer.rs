//! Splits LoLA's format into words and punctuation.

/// Whether `byte` ends a word. Anything else may be part of a name.
#[inline]
pub(super) fn is_delimiter(byte: u8) -> bool {
    // Without branches, so that it vectorises.
    (byte <= b' ')
        | (byte == b',')
        | (byte | 1 == b';')
        | (byte | 1 == b')')
        | (byte == b'{')
        | (byte == b'}')
}

/// A cursor that looks at one token.
pub(super) struct Lexer<'a> {
    text: &'a str,
    /// A word, or one character of punctuation. Empty at the end of the text.
    pub token: &'a str,
    /// Where the token begins.
    pub offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lexer = Self { text, token: "", offset: 0 };
        lexer.advance();
        lexer
    }

    #[inline]
    pub fn at_word(&self) -> bool {
        self.token.bytes().next().is_some_and(|byte| !is_delimiter(byte)) && self.token != "/*"
    }

    /// Moves on if the token is `expected`.
    #[inline]
    pub fn eat(&mut self, expected: &str) -> bool {
        let found = self.token == expected;
        if found {
            self.advance();
        }
        found
    }

    /// Moves to the next token. The start of a comment that is never closed counts as one.
    pub fn advance(&mut self) {
        let bytes = self.text.as_bytes();
        let mut start = self.offset + self.token.len();
        let length = loop {
            match &bytes[start..] {
                [] => break 0,
                [b' ' | b'\n' | b'\r' | b'\t' | b'\x0C', ..] => start += 1,
                [b'{', rest @ ..] => match memchr::memchr(b'}', rest) {
                    Some(end) => start += end + 2,
                    None => break 1,
                },
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(end) => start += end + 4,
                    None => break 2,
                },
                [first, ..] if is_delimiter(*first) => break 1,
                rest => break word_length(rest),
            }
        };
        (self.offset, self.token) = (start, &self.text[start..start + length]);
    }
}

/// Generated nets are mostly long names, so this looks at 16 bytes at a time.
#[inline]
fn word_length(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks::<16>();
    for (number, block) in blocks.iter().enumerate() {
        let delimiters = u128::from_le_bytes(block.map(|byte| u8::from(is_delimiter(byte))));
        if delimiters != 0 {
            return 16 * number + delimiters.trailing_zeros() as usize / 8;
        }
    }
    16 * blocks.len() + tail.iter().take_while(|&&byte| !is_delimiter(byte)).count()
}
