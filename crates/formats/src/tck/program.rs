//! TChecker's expressions and statements, parsed into the trees of UPPAAL's language.

use flowproof_timed::model::{BinaryOp, UnaryOp};

use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::*;
use crate::automata::syntax::{Parser, TokenKind};

const MAX_MIDDLE: usize = 8;

pub(super) fn formula(parser: &mut Parser<'_>) -> Result<Expr> {
    let mut all = atom(parser)?;
    while parser.eat("&&") {
        all = all.join(true, atom(parser)?)?;
    }
    Ok(all)
}

/// `!` applies to a whole comparison, and `a < b < c` is `a < b && b < c`.
fn atom(parser: &mut Parser<'_>) -> Result<Expr> {
    let at = parser.at();
    if parser.eat("!") {
        return Expr::unary(at, UnaryOp::Not, parser.nested(atom)?);
    }
    let left = term(parser)?;
    let Some(op) = comparison(parser) else { return Ok(left) };
    let middle = term(parser)?;
    let Some(second) = comparison(parser) else { return left.binary(op, middle) };
    // Chains inside the middle of chains would double with each level.
    if middle.height() > MAX_MIDDLE {
        return Err(Flaw::new(
            middle.at,
            "this is too deeply nested for the middle of `a < b < c`; use `&&`",
        ));
    }
    left.binary(op, middle.clone())?.join(true, middle.binary(second, term(parser)?)?)
}

fn comparison(parser: &mut Parser<'_>) -> Option<BinaryOp> {
    operator(parser, &["==", "!=", "<", "<=", ">=", ">"])
}

fn operator(parser: &mut Parser<'_>, signs: &[&str]) -> Option<BinaryOp> {
    signs.contains(&parser.peek()).then(|| Parser::operator(parser.advance()))?
}

fn term(parser: &mut Parser<'_>) -> Result<Expr> {
    let mut sum = product(parser)?;
    while let Some(op) = operator(parser, &["+", "-"]) {
        sum = sum.binary(op, product(parser)?)?;
    }
    Ok(sum)
}

fn product(parser: &mut Parser<'_>) -> Result<Expr> {
    let mut product = parser.nested(factor)?;
    while let Some(op) = operator(parser, &["*", "/", "%"]) {
        product = product.binary(op, parser.nested(factor)?)?;
    }
    Ok(product)
}

fn factor(parser: &mut Parser<'_>) -> Result<Expr> {
    let at = parser.at();
    if parser.eat("-") {
        Expr::unary(at, UnaryOp::Negate, parser.nested(factor)?)
    } else if parser.eat("(") {
        parser.until(")", |parser| {
            if !parser.eat("if") {
                return formula(parser);
            }
            let parts = [parser.until("then", formula)?, parser.until("else", term)?, term(parser)?];
            Expr::new(at, ExprKind::If(Box::new(parts)))
        })
    } else {
        match parser.kind() {
            TokenKind::Integer => parser.integer(),
            TokenKind::Word => variable(parser),
            _ => Err(parser.expected("a number or a variable")),
        }
    }
}

fn variable(parser: &mut Parser<'_>) -> Result<Expr> {
    let Name { text, at } = parser.name()?;
    let whole = Expr::new(at, ExprKind::Name(text))?;
    if !parser.eat("[") {
        return Ok(whole);
    }
    Expr::new(at, ExprKind::Index(Box::new([whole, parser.until("]", term)?])))
}

pub(super) fn statements(parser: &mut Parser<'_>) -> Result<Vec<Statement>> {
    let mut statements = vec![parser.nested(statement)?];
    while parser.eat(";") && !parser.at_end() && !matches!(parser.peek(), "end" | "else") {
        statements.push(parser.nested(statement)?);
    }
    Ok(statements)
}

fn statement(parser: &mut Parser<'_>) -> Result<Statement> {
    if parser.eat("nop") {
        Ok(Statement::Block(Vec::new()))
    } else if parser.eat("if") {
        let (condition, then) = (parser.until("then", formula)?, statements(parser)?);
        let otherwise = if parser.eat("else") { statements(parser)? } else { Vec::new() };
        parser.until("end", |_| Ok(Statement::If(condition, then, otherwise)))
    } else if parser.eat("while") {
        let (condition, body) = (Some(parser.until("do", formula)?), parser.until("end", statements)?);
        Ok(Statement::Loop { condition, at_least_once: false, body, step: Vec::new() })
    } else if parser.eat("local") {
        local(parser)
    } else {
        let sides = [parser.until("=", variable)?, term(parser)?];
        Expr::new(sides[0].at, ExprKind::Assign(None, Box::new(sides))).map(Statement::Do)
    }
}

fn local(parser: &mut Parser<'_>) -> Result<Statement> {
    let name = parser.name()?;
    let bound = |value: i32| Expr::new(name.at, ExprKind::Integer(value.into()));
    let ty = Type::new(name.at, Base::Int(Some(Box::new([bound(i32::MIN)?, bound(i32::MAX)?]))));
    let size = parser.eat("[").then(|| parser.until("]", term)).transpose()?;
    let initial = parser.eat("=").then(|| term(parser)).transpose()?;
    let items =
        vec![Declarator { name, dimensions: size.map(Dimension::Size).into_iter().collect(), initial }];
    Ok(Statement::Declare(Box::new(Declaration::Variables(Variables { ty, items }))))
}
