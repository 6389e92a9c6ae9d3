//! Statements.

use flowproof_timed::model::{Expr, Statement, Storage, Type};

use super::effects::statements;
use super::scope::Symbol;
use super::{Context, Elaborator};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, Name};

impl Elaborator<'_> {
    /// Statements in a scope of their own.
    pub fn block(&mut self, block: &[ast::Statement]) -> Result<Vec<Statement>> {
        let mut out = Vec::new();
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        self.scoped(|this| block.iter().try_for_each(|statement| this.statement(statement, &mut out)))?;
        self.depth -= 1;
        Ok(out)
    }

    pub(super) fn perform(&mut self, expr: &ast::Expr, out: &mut Vec<Statement>) -> Result<()> {
        self.effect(expr)?.into_iter().for_each(|effect| statements(effect, out));
        Ok(())
    }

    fn statement(&mut self, statement: &ast::Statement, out: &mut Vec<Statement>) -> Result<()> {
        // A template's empty statements are walked for each of its processes too.
        self.fuel = self.fuel.saturating_sub(1);
        match statement {
            ast::Statement::Declare(declaration) => self.local_declaration(declaration, out),
            ast::Statement::Do(expr) => self.perform(expr, out),
            ast::Statement::Block(inner) => self.block(inner).map(|inner| out.extend(inner)),
            ast::Statement::If(condition, then, otherwise) => self.branch(condition, then, otherwise, out),
            ast::Statement::Loop { condition, at_least_once, body, step } => {
                self.repetition(condition.as_ref(), *at_least_once, body, step).map(|it| out.push(it))
            }
            ast::Statement::ForEach(binder, body) => self.iteration(binder, body).map(|it| out.extend(it)),
            ast::Statement::Break(at) | ast::Statement::Continue(at) if !self.in_loop => {
                Err(Flaw::new(*at, "this is not inside a loop"))
            }
            ast::Statement::Break(_) | ast::Statement::Continue(_) => {
                let leaves = matches!(statement, ast::Statement::Break(_));
                out.push(if leaves { Statement::Break } else { Statement::Continue });
                Ok(())
            }
            ast::Statement::Return(at, value) => self.leave(*at, value.as_ref(), out),
            ast::Statement::Assert(claim) => self.assertion(claim).map(|it| out.push(it)),
        }
    }

    fn branch(
        &mut self,
        condition: &ast::Expr,
        then: &[ast::Statement],
        otherwise: &[ast::Statement],
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let writes = self.effects.writes;
        let condition = self.number(condition)?;
        let (then, otherwise) = (self.block(then)?, self.block(otherwise)?);
        match condition {
            Expr::Const(value) => out.extend(if value != 0 { then } else { otherwise }),
            // A choice between floating-point values.
            Expr::Unsupported(_)
                if then.is_empty() && otherwise.is_empty() && self.effects.writes == writes => {}
            condition => out.push(Statement::If(condition, then, otherwise)),
        }
        Ok(())
    }

    fn loop_body(&mut self, body: &[ast::Statement]) -> Result<Vec<Statement>> {
        let outer = std::mem::replace(&mut self.in_loop, true);
        let body = self.block(body);
        self.in_loop = outer;
        body
    }

    fn repetition(
        &mut self,
        condition: Option<&ast::Expr>,
        at_least_once: bool,
        body: &[ast::Statement],
        step: &[ast::Expr],
    ) -> Result<Statement> {
        Ok(Statement::Loop {
            condition: condition.map_or(Ok(Expr::Const(1)), |condition| self.number(condition))?,
            at_least_once,
            step: step.iter().filter_map(|expr| self.effect(expr).transpose()).collect::<Result<_>>()?,
            body: self.loop_body(body)?,
        })
    }

    fn iteration(&mut self, binder: &ast::Binder, body: &[ast::Statement]) -> Result<Option<Statement>> {
        let (min, max) = self.range(&binder.ty)?;
        if min > max {
            return Ok(None);
        }
        let id = self.declare(&binder.name, Type::Int(min, max), Storage::Local, Vec::new())?;
        self.scoped(|this| {
            this.define(&binder.name, Symbol::Place(id.into(), true))?;
            Ok(Some(Statement::ForEach(id, this.loop_body(body)?)))
        })
    }

    fn leave(&mut self, at: usize, value: Option<&ast::Expr>, out: &mut Vec<Statement>) -> Result<()> {
        let Context::Function(result) = self.context else { unreachable!("only a function has a `return`") };
        let operand = match (result, value) {
            (None, None) => None,
            (Some(result), Some(value)) if self.network.variable(result).ty.size() == 0 => {
                self.perform(value, out)?;
                None
            }
            (Some(result), Some(expr)) => {
                let value = self.value(expr)?;
                Some(self.copied(&self.network.variable(result).ty, value, expr.at)?)
            }
            (None, Some(value)) => return Err(Flaw::new(value.at, "a `void` function returns no value")),
            (Some(_), None) => return Err(Flaw::new(at, "this function must return a value")),
        };
        out.push(Statement::Return(operand));
        Ok(())
    }

    /// An assignment to a local that can only hold `true`.
    fn assertion(&mut self, claim: &ast::Expr) -> Result<Statement> {
        let name = Name { text: "assertion".into(), at: claim.at };
        let id = self.declare(&name, Type::Int(1, 1), Storage::Local, Vec::new())?;
        Ok(Statement::assign(id, self.number(claim)?.truth()))
    }
}
