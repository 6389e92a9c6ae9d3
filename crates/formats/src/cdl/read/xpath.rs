//! The syntax of XPath 1.0 expressions, with the C-like operators that people type by mistake.

/// How deeply an expression may nest. A deeper one is not evaluated.
const MAX_DEPTH: usize = 48;

#[derive(Debug, PartialEq)]
pub enum Syntax<'t> {
    Literal(&'t str),
    /// A bare name, without its prefix or `$`.
    Name(&'t str),
    /// A function, without its prefix.
    Call(&'t str, Vec<Syntax<'t>>),
    /// An operator in XPath's spelling. `and` and `or` have any number of operands, the others two.
    Operator(&'static str, Vec<Syntax<'t>>),
    /// A location path or something that is not XPath: its text, and the expressions found in it.
    Other(&'t str, Vec<Syntax<'t>>),
}

/// Operators from the loosest to the tightest, each with its meaning.
const LEVELS: [&[(&str, &str)]; 6] = [
    &[("or", "or"), ("||", "or")],
    &[("and", "and"), ("&&", "and")],
    &[("==", "="), ("=", "="), ("!=", "!=")],
    &[("<=", "<="), (">=", ">="), ("<", "<"), (">", ">")],
    &[("+", "+"), ("-", "-")],
    &[("*", "*"), ("div", "div"), ("mod", "mod")],
];

pub fn parse(text: &str) -> Syntax<'_> {
    let mut parser = Parser { rest: text };
    parser.level(0, 0).filter(|_| parser.rest.trim().is_empty()).unwrap_or_else(|| {
        // What it reads still matters for data flow.
        let mentions = text.match_indices("getVariable").filter_map(|(at, _)| {
            let end = text[at..].bytes().take(1000).position(|byte| byte == b')')?;
            Parser { rest: &text[at..=at + end] }.primary(MAX_DEPTH - 4)
        });
        Syntax::Other(text, mentions.collect())
    })
}

/// `name` without its namespace prefix.
pub fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name).trim()
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || "_-.:".contains(c)
}

struct Parser<'t> {
    rest: &'t str,
}

impl<'t> Parser<'t> {
    fn eat(&mut self, token: &str) -> bool {
        let is_word = token.starts_with(char::is_alphabetic);
        let rest = self.rest.trim_start().strip_prefix(token);
        rest.filter(|rest| !(is_word && rest.starts_with(is_name_part)))
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn level(&mut self, level: usize, mut depth: usize) -> Option<Syntax<'t>> {
        let Some(operators) = LEVELS.get(level) else { return self.unary(depth) };
        let mut left = self.level(level + 1, depth)?;
        while let Some(&(_, meaning)) = operators.iter().find(|(token, _)| self.eat(token)) {
            let right = self.level(level + 1, depth + 1)?;
            match &mut left {
                Syntax::Operator(same @ ("and" | "or"), operands) if *same == meaning => operands.push(right),
                _ => {
                    depth += 1;
                    left = Syntax::Operator(meaning, vec![left, right]);
                }
            }
        }
        Some(left)
    }

    fn unary(&mut self, depth: usize) -> Option<Syntax<'t>> {
        if depth > MAX_DEPTH {
            None
        } else if self.eat("-") {
            Some(Syntax::Operator("-", vec![Syntax::Literal("0"), self.unary(depth + 1)?]))
        } else if self.eat("!") {
            Some(Syntax::Call("not", vec![self.unary(depth + 1)?]))
        } else {
            self.path(depth)
        }
    }

    fn path(&mut self, depth: usize) -> Option<Syntax<'t>> {
        let start = self.rest.trim_start();
        let mut inner = if start.starts_with(['/', '@']) { Vec::new() } else { vec![self.primary(depth)?] };
        let plain = self.rest.len();
        loop {
            if self.eat("[") {
                inner.push(self.level(0, depth + 1)?);
                self.eat("]").then_some(())?;
            } else if self.eat("/") || self.eat("@") {
                self.take_while(|c| is_name_part(c) || c == '*');
                self.eat("()");
            } else if self.rest.len() == plain {
                return inner.pop();
            } else {
                return Some(Syntax::Other(&start[..start.len() - self.rest.len()], inner));
            }
        }
    }

    fn primary(&mut self, depth: usize) -> Option<Syntax<'t>> {
        if self.eat("(") {
            return self.level(0, depth + 1).filter(|_| self.eat(")"));
        }
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) {
            let literal;
            (literal, self.rest) = self.rest.split_once(quote)?;
            return Some(Syntax::Literal(literal));
        }
        self.rest = self.rest.trim_start();
        if self.rest.starts_with(|c: char| c.is_ascii_digit()) {
            return Some(Syntax::Literal(self.take_while(|c| c.is_ascii_digit() || c == '.')));
        }
        self.eat("$");
        let name = Some(local(self.take_while(is_name_part))).filter(|name| !name.is_empty())?;
        if !self.eat("(") {
            return Some(Syntax::Name(name));
        }
        let mut arguments = Vec::new();
        while !self.eat(")") {
            (arguments.is_empty() || self.eat(",")).then_some(())?;
            arguments.push(self.level(0, depth + 1)?);
        }
        Some(Syntax::Call(name, arguments))
    }
}
