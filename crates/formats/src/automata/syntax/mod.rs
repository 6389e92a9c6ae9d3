//! From text to syntax trees. Words are keywords only where the grammar expects one.

pub(crate) mod ast;
mod declarations;
mod expressions;
mod lexer;
mod queries;
mod statements;
mod templates;

use flowproof_model::words::quoted;

use self::ast::Name;
use self::lexer::Token;
pub(crate) use self::lexer::{Dialect, TokenKind};
use super::flaw::{Flaw, Result};

/// How deeply expressions, statements, types and calls may nest.
pub const MAX_NESTING: usize = 400;

pub(crate) fn too_deep(at: usize) -> Flaw {
    Flaw::new(at, format!("this is nested more deeply than the limit of {MAX_NESTING} levels"))
}

/// A cursor over the tokens of one piece of text.
pub(crate) struct Parser<'a> {
    lexer: lexer::Lexer<'a>,
    token: Token<'a>,
    /// The offset after the last token that was passed.
    passed: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// Parses the whole of `text`, whose first byte has the offset `base`, by `rule`.
    pub fn whole<T>(
        text: &'a str,
        base: usize,
        dialect: Dialect,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut lexer = lexer::Lexer::new(text, base, dialect);
        let mut parser = Self { token: lexer.next(), lexer, passed: base, depth: 0 };
        let parsed = rule(&mut parser)?;
        if parser.at_end() { Ok(parsed) } else { Err(parser.expected("the end")) }
    }

    /// What `rule` parses, unless only comments are left.
    pub fn optional<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.at_end() { Ok(None) } else { rule(self).map(Some) }
    }

    pub fn at_end(&self) -> bool {
        self.token.kind == TokenKind::End
    }

    pub fn at(&self) -> usize {
        self.token.at
    }

    pub fn peek(&self) -> &'a str {
        self.token.text
    }

    pub fn kind(&self) -> TokenKind {
        self.token.kind
    }

    /// The token that is `steps` after the current one.
    fn ahead(&self, steps: usize) -> Token<'a> {
        let mut lexer = self.lexer.clone();
        (0..steps).fold(self.token, |_, _| lexer.next())
    }

    pub fn advance(&mut self) -> &'a str {
        self.passed = self.token.at + self.token.text.len();
        std::mem::replace(&mut self.token, self.lexer.next()).text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Flaw {
        let message = match self.kind() {
            TokenKind::End => format!("expected {what}, but the text ends"),
            TokenKind::Unclosed => "this comment or string is never closed".to_owned(),
            // It may be invisible, or look like a sign of the language.
            TokenKind::Sign if let Some(sign) = self.peek().chars().find(|c| !c.is_ascii_graphic()) => {
                format!(
                    "expected {what}, but found {}, the character U+{:04X}",
                    quoted(self.peek()),
                    u32::from(sign)
                )
            }
            _ => format!("expected {what}, but found {}", quoted(self.peek())),
        };
        Flaw::new(self.at(), message)
    }

    pub fn name(&mut self) -> Result<Name> {
        if self.kind() != TokenKind::Word {
            return Err(self.expected("a name"));
        }
        Ok(Name { at: self.at(), text: self.advance().to_owned() })
    }

    /// One or more of what `rule` parses, with commas between.
    pub fn list<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    /// What `rule` parses, and then `close`.
    pub fn until<T>(&mut self, close: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = rule(self)?;
        self.expect(close)?;
        Ok(parsed)
    }

    /// Runs a rule that can lead back to itself.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(too_deep(self.at()));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    /// Passes over a block in braces, and returns the offsets of what is inside.
    fn skip_block(&mut self) -> Result<std::ops::Range<usize>> {
        let start = self.at() + 1;
        self.expect("{")?;
        let mut open = 1;
        loop {
            match self.peek() {
                "{" => open += 1,
                "}" if open == 1 => return self.until("}", |parser| Ok(start..parser.at())),
                "}" => open -= 1,
                _ if self.at_end() => return Err(self.expected("`}`")),
                _ => {}
            }
            self.advance();
        }
    }
}

/// The tokens of `text`, with one space wherever it has blanks or comments between them.
pub(super) fn one_line(text: &str) -> String {
    let (mut lexer, mut line, mut end) = (lexer::Lexer::new(text, 0, Dialect::Uppaal), String::new(), 0);
    while let token = lexer.next()
        && token.kind != TokenKind::End
    {
        if token.at > end && !line.is_empty() {
            line.push(' ');
        }
        line.push_str(token.text);
        end = token.at + token.text.len();
    }
    line
}

/// The spans of the queries in a `.q` file. A query ends with its line, unless a backslash continues it.
pub(crate) fn query_spans(text: &str) -> Vec<std::ops::Range<usize>> {
    let (mut lexer, mut spans) =
        (lexer::Lexer::new(text, 0, Dialect::Uppaal), Vec::<std::ops::Range<_>>::new());
    while let token = lexer.next()
        && token.kind != TokenKind::End
    {
        let end = token.at + token.text.len();
        match spans.last_mut() {
            Some(last) if !lexer.on_new_line => last.end = end,
            _ => spans.push(token.at..end),
        }
    }
    spans
}
