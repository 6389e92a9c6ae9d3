//! The statements of functions.

use super::Parser;
use super::ast::{Expr, Statement};
use crate::automata::flaw::Result;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Result<Vec<Statement>> {
        self.expect("{")?;
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.at_end() {
                return Err(self.expected("`}`"));
            }
            statements.push(self.nested(Self::statement)?);
        }
        Ok(statements)
    }

    /// A branch or the body of a loop.
    fn body(&mut self) -> Result<Vec<Statement>> {
        if self.peek() == "{" { self.block() } else { Ok(vec![self.nested(Self::statement)?]) }
    }

    fn statement(&mut self) -> Result<Statement> {
        match self.peek() {
            "{" => self.block().map(Statement::Block),
            "if" => {
                self.advance();
                let (condition, then) = (self.condition()?, self.body()?);
                Ok(Statement::If(condition, then, if self.eat("else") { self.body()? } else { Vec::new() }))
            }
            "while" | "do" => self.while_loop(),
            "for" => self.for_loop(),
            "return" | "assert" | "break" | "continue" | ";" => self.until(";", Self::simple_statement),
            "else" => Err(self.expected("a statement")),
            _ if self.at_declaration() => self.declaration().map(|it| Statement::Declare(Box::new(it))),
            _ => self.effects(";"),
        }
    }

    fn simple_statement(&mut self) -> Result<Statement> {
        let at = self.at();
        if self.peek() == ";" {
            return Ok(Statement::Block(Vec::new()));
        }
        Ok(match self.advance() {
            "break" => Statement::Break(at),
            "continue" => Statement::Continue(at),
            "assert" => Statement::Assert(self.expression()?),
            _ => Statement::Return(at, (self.peek() != ";").then(|| self.expression()).transpose()?),
        })
    }

    fn condition(&mut self) -> Result<Expr> {
        self.expect("(")?;
        self.until(")", Self::expression)
    }

    fn while_loop(&mut self) -> Result<Statement> {
        let at_least_once = self.advance() == "do";
        let (condition, body) = if at_least_once {
            let body = self.until("while", Self::body)?;
            (self.until(";", Self::condition)?, body)
        } else {
            (self.condition()?, self.body()?)
        };
        Ok(Statement::Loop { condition: Some(condition), at_least_once, body, step: Vec::new() })
    }

    fn for_loop(&mut self) -> Result<Statement> {
        self.advance();
        self.expect("(")?;
        if self.ahead(1).text == ":" {
            return Ok(Statement::ForEach(Box::new(self.until(")", Self::binder)?), self.body()?));
        }
        let start = match self.at_declaration() {
            true => Statement::Declare(Box::new(self.declaration()?)),
            false => self.effects(";")?,
        };
        let condition = (self.peek() != ";").then(|| self.expression()).transpose()?;
        self.expect(";")?;
        let step = self.expressions_until(")")?;
        let repeat = Statement::Loop { condition, at_least_once: false, body: self.body()?, step };
        Ok(Statement::Block(vec![start, repeat]))
    }

    fn effects(&mut self, close: &str) -> Result<Statement> {
        let mut effects: Vec<_> = self.expressions_until(close)?.into_iter().map(Statement::Do).collect();
        Ok(if effects.len() == 1 { effects.remove(0) } else { Statement::Block(effects) })
    }

    fn expressions_until(&mut self, close: &str) -> Result<Vec<Expr>> {
        if self.eat(close) {
            Ok(Vec::new())
        } else {
            self.until(close, |parser| parser.list(Self::expression))
        }
    }
}
