//! Expressions, by precedence climbing.

use flowproof_timed::model::{BinaryOp, Comparison, UnaryOp};

use super::ast::{Binder, Expr, ExprKind, Quantifier};
use super::{Parser, TokenKind};
use crate::automata::flaw::{Flaw, Result};

#[derive(Clone, Copy)]
enum Infix {
    Assign(Option<BinaryOp>),
    Choose,
    Or,
    Imply,
    Xor,
    And,
    Binary(BinaryOp),
}

const ASSIGNMENT: u8 = 1;
const PREFIX: u8 = 15;

/// What a sign between two operands does, and how tightly it binds.
fn infix(sign: &str) -> Option<(Infix, u8)> {
    use BinaryOp::*;
    let binary = |op, level| Some((Infix::Binary(op), level));
    match sign {
        "=" | ":=" => Some((Infix::Assign(None), ASSIGNMENT)),
        "+=" | "-=" | "*=" | "/=" | "%=" | "|=" | "&=" | "^=" | "<<=" | ">>=" => {
            Some((Infix::Assign(Parser::operator(&sign[..sign.len() - 1])), ASSIGNMENT))
        }
        "?" => Some((Infix::Choose, 2)),
        "||" | "or" => Some((Infix::Or, 3)),
        "imply" => Some((Infix::Imply, 3)),
        "xor" => Some((Infix::Xor, 3)),
        "&&" | "and" => Some((Infix::And, 4)),
        "|" => binary(BitOr, 5),
        "^" => binary(BitXor, 6),
        "&" => binary(BitAnd, 7),
        "==" => binary(Compare(Comparison::Eq), 8),
        "!=" => binary(Compare(Comparison::Ne), 8),
        "<" => binary(Compare(Comparison::Lt), 9),
        "<=" | "=<" => binary(Compare(Comparison::Le), 9),
        ">=" | "=>" => binary(Compare(Comparison::Ge), 9),
        ">" => binary(Compare(Comparison::Gt), 9),
        "<?" => binary(Min, 10),
        ">?" => binary(Max, 10),
        "<<" => binary(Shl, 11),
        ">>" => binary(Shr, 11),
        "+" => binary(Add, 12),
        "-" => binary(Sub, 12),
        "*" => binary(Mul, 13),
        "/" => binary(Div, 13),
        "%" => binary(Rem, 13),
        "**" => binary(Pow, 14),
        _ => None,
    }
}

impl Parser<'_> {
    /// The operator on two numbers that `sign` stands for.
    pub fn operator(sign: &str) -> Option<BinaryOp> {
        if let Some((Infix::Binary(op), _)) = infix(sign) { Some(op) } else { None }
    }

    pub fn expression(&mut self) -> Result<Expr> {
        self.binding(ASSIGNMENT)
    }

    /// A guard or an invariant, in which UPPAAL 3 wrote a comma for `&&`.
    pub fn conjunction(&mut self) -> Result<Expr> {
        let mut all = self.expression()?;
        while self.eat(",") {
            all = all.join(true, self.expression()?)?;
        }
        Ok(all)
    }

    /// An expression whose operators bind at least as tightly as `level`.
    fn binding(&mut self, level: u8) -> Result<Expr> {
        self.nested(|parser| {
            let mut left = parser.prefixed()?;
            while let Some((op, own)) = infix(parser.peek()).filter(|&(_, own)| own >= level) {
                parser.advance();
                let right = parser.binding(if own <= 2 { ASSIGNMENT } else { own + 1 })?;
                left = parser.combine(left, op, right)?;
            }
            Ok(left)
        })
    }

    fn combine(&mut self, left: Expr, op: Infix, right: Expr) -> Result<Expr> {
        let at = left.at;
        let not = |operand: Expr| Expr::unary(operand.at, UnaryOp::Not, operand);
        match op {
            Infix::Assign(op) => Expr::new(at, ExprKind::Assign(op, Box::new([left, right]))),
            Infix::Choose => {
                self.expect(":")?;
                Expr::new(at, ExprKind::If(Box::new([left, right, self.expression()?])))
            }
            Infix::Or => left.join(false, right),
            Infix::And => left.join(true, right),
            Infix::Imply => not(left)?.join(false, right),
            Infix::Xor => not(left)?.binary(BinaryOp::Compare(Comparison::Ne), not(right)?),
            Infix::Binary(op) => left.binary(op, right),
        }
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let (at, sign) = (self.at(), self.peek());
        if !matches!(sign, "!" | "not" | "-" | "+" | "++" | "--") {
            return self.postfixed();
        }
        self.advance();
        let operand = self.binding(PREFIX)?;
        match sign {
            "+" => Ok(operand),
            "-" => Expr::unary(at, UnaryOp::Negate, operand),
            "++" | "--" => {
                let one = Expr::new(at, ExprKind::Integer(1))?;
                Expr::new(at, ExprKind::Assign(Self::operator(&sign[1..]), Box::new([operand, one])))
            }
            _ => Expr::unary(at, UnaryOp::Not, operand),
        }
    }

    /// An operand with its indices and fields.
    pub(super) fn postfixed(&mut self) -> Result<Expr> {
        let mut expr = if self.eat("(") { self.until(")", Self::expression)? } else { self.primary()? };
        while matches!(self.peek(), "[" | "." | "'" | "++" | "--") {
            let at = expr.at;
            let kind = match self.advance() {
                "[" => ExprKind::Index(Box::new([expr, self.until("]", Self::expression)?])),
                "." if self.ahead(1).text == "(" => {
                    ExprKind::Method(Box::new(expr), self.name()?, self.arguments()?)
                }
                "." => ExprKind::Member(Box::new(expr), self.name()?),
                "'" => ExprKind::Rate(Box::new(expr)),
                sign => ExprKind::PostAdd(Box::new(expr), if sign == "++" { 1 } else { -1 }),
            };
            expr = Expr::new(at, kind)?;
        }
        Ok(expr)
    }

    fn primary(&mut self) -> Result<Expr> {
        let at = self.at();
        let kind = match (self.kind(), self.peek()) {
            (TokenKind::Integer, _) => return self.integer(),
            (TokenKind::Real, _) => ExprKind::Real(self.advance().parse().ok()),
            (_, "true" | "false") => ExprKind::Integer((self.advance() == "true").into()),
            (_, "forall" | "exists" | "sum") if self.ahead(1).text == "(" && self.ahead(3).text == ":" => {
                let quantifier = match self.advance() {
                    "forall" => Quantifier::Forall,
                    "exists" => Quantifier::Exists,
                    _ => Quantifier::Sum,
                };
                self.advance();
                let binder = self.until(")", Self::binder)?;
                ExprKind::Quantified(quantifier, Box::new(binder), Box::new(self.expression()?))
            }
            (TokenKind::Word, word) if infix(word).is_none() => {
                let name = self.name()?;
                match self.peek() {
                    "(" => ExprKind::Call(name, self.arguments()?),
                    _ if word == "deadlock" => ExprKind::Deadlock,
                    _ => ExprKind::Name(name.text),
                }
            }
            _ => return Err(self.expected("an expression")),
        };
        Expr::new(at, kind)
    }

    /// The current token, which is a whole number.
    pub fn integer(&mut self) -> Result<Expr> {
        let at = self.at();
        // One more than the greatest, which the least has after its sign.
        let value = self.advance().parse().ok().filter(|&value: &i64| value <= 1 << 31);
        let value = value.ok_or_else(|| Flaw::new(at, "this number does not fit in 32 bits"))?;
        Expr::new(at, ExprKind::Integer(value))
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect("(")?;
        if self.eat(")") { Ok(Vec::new()) } else { self.until(")", |parser| parser.list(Self::expression)) }
    }

    pub fn binder(&mut self) -> Result<Binder> {
        let name = self.until(":", Self::name)?;
        if self.peek() == "struct" {
            return Err(self.expected("a range of integers"));
        }
        Ok(Binder { name, ty: self.ty()? })
    }
}
