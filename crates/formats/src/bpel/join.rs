//! Join conditions: formulas over the status of links.

use super::ids::LinkId;

/// How deeply the brackets of a condition may nest.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Condition {
    Constant(bool),
    /// May be either.
    Unknown,
    Link(LinkId),
    Not(Box<Self>),
    Equal(Box<[Self; 2]>),
    /// Has the given value as soon as one part has: "or" for true, "and" for false.
    Any(bool, Vec<Self>),
}

impl Condition {
    /// The condition of an activity that has none: one of `links` is true.
    pub fn any_of(links: &[LinkId]) -> Self {
        Self::Any(true, links.iter().copied().map(Self::Link).collect())
    }

    /// Reads XPath over `$link` and `getLinkStatus('link')`. `None` if `text` holds anything else.
    pub fn parse(text: &str, link: &dyn Fn(&str) -> Option<LinkId>) -> Option<Self> {
        let mut parser = Parser { rest: text, link, depth: 0 };
        parser.any(true).filter(|_| parser.rest.trim().is_empty())
    }

    /// What is left of it once `link` is known to have `status`.
    pub fn given(&self, link: LinkId, status: bool) -> Self {
        match self {
            Self::Link(it) if *it == link => Self::Constant(status),
            Self::Constant(_) | Self::Unknown | Self::Link(_) => self.clone(),
            Self::Not(inner) => inner.given(link, status).negated(),
            Self::Equal(sides) => match sides.each_ref().map(|side| side.given(link, status)) {
                [Self::Constant(true), other] | [other, Self::Constant(true)] => other,
                [Self::Constant(false), other] | [other, Self::Constant(false)] => other.negated(),
                sides => Self::Equal(sides.into()),
            },
            &Self::Any(value, ref parts) => {
                let mut left = Vec::new();
                for part in parts {
                    match part.given(link, status) {
                        Self::Constant(it) if it == value => return Self::Constant(value),
                        Self::Constant(_) => {}
                        part => left.push(part),
                    }
                }
                match left.len() {
                    0 => Self::Constant(!value),
                    1 => left.remove(0),
                    _ => Self::Any(value, left),
                }
            }
        }
    }

    /// How many nodes it has.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::Not(inner) => inner.size(),
            Self::Equal(sides) => sides.iter().map(Self::size).sum(),
            Self::Any(_, parts) => parts.iter().map(Self::size).sum(),
            _ => 0,
        }
    }

    fn negated(self) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(!value),
            Self::Not(inner) => *inner,
            other => Self::Not(other.into()),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    link: &'a dyn Fn(&str) -> Option<LinkId>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn any(&mut self, value: bool) -> Option<Condition> {
        let (word, sign) = if value { ("or", "||") } else { ("and", "&&") };
        let mut parts = Vec::new();
        loop {
            parts.push(if value { self.any(false)? } else { self.comparison()? });
            let before = self.rest;
            if !self.eat(sign) && !self.name().eq_ignore_ascii_case(word) {
                self.rest = before;
                return if parts.len() == 1 { parts.pop() } else { Some(Condition::Any(value, parts)) };
            }
        }
    }

    fn comparison(&mut self) -> Option<Condition> {
        let left = self.operand()?;
        let differs = self.eat("!=");
        if !differs && !self.eat("==") && !self.eat("=") {
            return Some(left);
        }
        let equal = Condition::Equal([left, self.operand()?].into());
        Some(if differs { equal.negated() } else { equal })
    }

    fn operand(&mut self) -> Option<Condition> {
        self.depth += 1;
        let operand = if self.depth > MAX_DEPTH {
            None
        } else if self.eat("(") {
            self.any(true).filter(|_| self.eat(")"))
        } else if self.eat("$") {
            (self.link)(self.name()).map(Condition::Link)
        } else if self.eat("!") {
            self.operand().map(Condition::negated)
        } else {
            self.call()
        };
        self.depth -= 1;
        operand
    }

    fn call(&mut self) -> Option<Condition> {
        let name = self.name();
        match name.rsplit(':').next()? {
            "not" => self.operand().map(Condition::negated),
            "boolean" => self.operand(),
            "true" | "false" if !self.eat("(") || self.eat(")") => Some(Condition::Constant(name == "true")),
            "getLinkStatus" if self.eat("(") => {
                let (argument, rest) = self.rest.split_once(')')?;
                self.rest = rest;
                (self.link)(argument.trim().trim_matches(['\'', '"'])).map(Condition::Link)
            }
            _ => (self.link)(name).map(Condition::Link),
        }
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| !c.is_alphanumeric() && !"_-.:".contains(c)).unwrap_or(text.len());
        self.rest = &text[end..];
        &text[..end]
    }
}
