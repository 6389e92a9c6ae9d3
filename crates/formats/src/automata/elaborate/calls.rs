//! Functions and their calls.

use flowproof_model::words::count;
use flowproof_timed::model::{
    Expr, Function, FunctionId, Operand, Place, Root, Storage, Type, UnaryOp, VariableId,
};

use super::arithmetic::library;
use super::scope::Symbol;
use super::types::{fits, is_data, noun, same_shape};
use super::value::{REALS, Value};
use super::{Context, Elaborator};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, Base, Name};

/// What a caller must know of a function.
#[derive(Clone, Debug)]
pub(super) struct Signature {
    parameters: Vec<Parameter>,
    /// A floating-point result is left out of the function, but not of its signature.
    returns_real: bool,
    reads_state: bool,
    writes_state: bool,
    depth: usize,
}

#[derive(Clone, Copy, Debug)]
struct Parameter {
    id: VariableId,
    constant: bool,
    written: bool,
}

impl Elaborator<'_> {
    pub(super) fn function(&mut self, function: &ast::Function) -> Result<()> {
        let name = &function.name;
        let result = match function.result.base {
            Base::Void => None,
            _ => {
                let ty = self.declared(&function.result, &[])?.ty;
                if !is_data(&ty) {
                    return Err(Flaw::new(
                        function.result.at,
                        "a function cannot return a clock or a channel",
                    ));
                }
                if !returns(&function.body) {
                    return Err(Flaw::new(name.at, format!("`{}` can end without a `return`", name.text)));
                }
                Some(self.declare(
                    &Name { text: format!("{}()", name.text), ..*name },
                    ty,
                    Storage::Local,
                    vec![],
                )?)
            }
        };
        (self.context, self.deepest) = (Context::Function(result), 0);
        let ((mut parameters, body), effects) = self.watched(|this| {
            this.scoped(|this| {
                let parameters = function.parameters.iter().map(|it| this.parameter(it));
                Ok((parameters.collect::<Result<Vec<_>>>()?, this.block(&function.body)?))
            })
        })?;
        self.context = Context::Model;
        if matches!(name.text.as_str(), "__ON_CONSTRUCT__" | "__ON_BEGIN__") && effects.writes_state.is_some()
        {
            return Err(Flaw::unsupported(name.at, &format!("a `{}` that changes variables", name.text)));
        }
        for parameter in &mut parameters {
            parameter.written = effects.references.contains(&parameter.id);
            let variable = &mut self.network.variables[parameter.id.index()];
            // If nothing can change it meanwhile, a copy is as good, and then any number can be passed.
            let unchanged = effects.writes_state.is_none() && effects.references.is_empty();
            if parameter.constant && unchanged && variable.ty.is_number() {
                variable.storage = Storage::Local;
            }
        }
        let has_room = |id: &VariableId| self.network.variable(*id).ty.size() > 0;
        let lowered = Function {
            name: name.text.clone(),
            owner: self.owner,
            parameters: parameters.iter().map(|parameter| parameter.id).filter(has_room).collect(),
            result: result.filter(has_room),
            body,
        };
        self.names.signatures.push(Signature {
            parameters,
            returns_real: result != lowered.result,
            reads_state: effects.reads_state,
            writes_state: effects.writes_state.is_some(),
            depth: self.deepest + 2,
        });
        self.network.functions.push(lowered);
        self.define(name, Symbol::Function(FunctionId::new(self.network.functions.len() - 1)))
    }

    fn parameter(&mut self, parameter: &ast::Parameter) -> Result<Parameter> {
        let declared = self.declared(&parameter.ty, &parameter.dimensions)?;
        let by_reference = parameter.reference || !is_data(&declared.ty);
        let storage = if by_reference { Storage::Reference } else { Storage::Local };
        let id = self.declare(&parameter.name, declared.ty, storage, Vec::new())?;
        self.define(&parameter.name, Symbol::Place(id.into(), !declared.constant))?;
        Ok(Parameter { id, constant: declared.constant, written: false })
    }

    /// `known` is the function, if the name is not to be looked up.
    pub(super) fn call(
        &mut self,
        name: &Name,
        arguments: &[ast::Expr],
        known: Option<FunctionId>,
    ) -> Result<Value> {
        let id = match (known, self.find(&name.text)) {
            (Some(id), _) | (None, Some(&Symbol::Function(id))) => id,
            (None, Some(_)) => return Err(Flaw::new(name.at, format!("`{}` is not a function", name.text))),
            (None, None) => return self.library_call(name, arguments),
        };
        let signature = self.names.signatures[id.index()].clone();
        count_arguments(name, signature.parameters.len(), arguments.len())?;
        self.reach(name.at, signature.depth)?;
        let (mut operands, mut lost) = (Vec::new(), false);
        for (&parameter, argument) in signature.parameters.iter().zip(arguments) {
            let writes = self.effects.writes;
            let value = self.value(argument)?;
            if self.network.variable(parameter.id).ty.size() > 0 {
                operands.push(self.operand(parameter, value, argument.at)?);
            } else {
                lost |= self.effects.writes != writes;
            }
        }
        self.effects.reads_state |= signature.reads_state;
        if signature.writes_state {
            self.effects.writes += 1;
            self.effects.writes_state.get_or_insert(name.at);
        }
        Ok(match self.network.functions[id.index()].result.map(|result| &self.network.variable(result).ty) {
            _ if lost => Value::Number(Expr::Unsupported(REALS.into())),
            _ if signature.returns_real => Value::Real(None),
            None => Value::Effect(Expr::Call(id, operands)),
            Some(ty) if ty.is_number() => Value::Number(Expr::Call(id, operands)),
            Some(_) => Value::Place(Place { root: Root::Result(id, operands), path: Vec::new() }, false),
        })
    }

    fn operand(&mut self, parameter: Parameter, value: Value, at: usize) -> Result<Operand> {
        let variable = self.network.variable(parameter.id);
        if variable.storage == Storage::Local {
            return self.copied(&variable.ty, value, at);
        }
        let within = |wide: &Type, narrow: &Type| {
            wide.range().0 <= narrow.range().0 && narrow.range().1 <= wide.range().1
        };
        match value {
            Value::Place(_, false) if parameter.written => Err(Flaw::new(
                at,
                format!("the function changes `{}`, but this is a constant", variable.name),
            )),
            Value::Place(place, _) if fits(&variable.ty, self.network.type_of(&place), &within) => {
                if parameter.written {
                    self.note_write(&place, at);
                }
                Ok(Operand::Place(place))
            }
            value if parameter.constant && self.context != Context::Query => {
                let (name, ty) = (Name { text: variable.name.clone(), at }, variable.ty.clone());
                let varying = super::effects::Effects { reads_state: true, ..Default::default() };
                let scalars = self.scalars_of(&ty, value, &varying, at)?;
                Ok(Operand::Place(self.declare(&name, ty, Storage::Constant, scalars)?.into()))
            }
            other => Err(self.mismatch(&format!("a variable that is {}", noun(&variable.ty)), &other, at)),
        }
    }

    /// What is passed or returned by value as a `ty`.
    pub(super) fn copied(&self, ty: &Type, value: Value, at: usize) -> Result<Operand> {
        match value {
            value if ty.is_number() => self.stored(ty, value, at).map(Operand::Value),
            Value::Place(place, _) if same_shape(ty, self.network.type_of(&place)) => {
                Ok(Operand::Place(place))
            }
            other => Err(self.mismatch(&noun(ty), &other, at)),
        }
    }

    fn library_call(&mut self, name: &Name, arguments: &[ast::Expr]) -> Result<Value> {
        if matches!(name.text.as_str(), "exit" | "numOf") {
            return Err(Flaw::unsupported(name.at, "dynamic processes, a statistical feature"));
        }
        let values = arguments.iter().map(|argument| self.value(argument).map(|value| self.load(value)));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        if let ("abs", [Value::Number(number)]) = (name.text.as_str(), &mut values[..]) {
            return Ok(Value::Number(Expr::unary(UnaryOp::Abs, std::mem::replace(number, Expr::Const(0)))));
        }
        library(&name.text, &values.iter().map(Value::as_real).collect::<Vec<_>>()).ok_or_else(|| {
            let flaw = self.unknown(&name.text, name.at);
            match self.context {
                Context::Function(Some(result))
                    if self.network.variable(result).name == name.text.clone() + "()" =>
                {
                    flaw.with_help(Some("a function cannot call itself"))
                }
                _ => flaw,
            }
        })
    }
}

pub(super) fn count_arguments(name: &Name, wanted: usize, given: usize) -> Result<()> {
    if wanted == given {
        return Ok(());
    }
    Err(Flaw::new(
        name.at,
        format!("`{}` takes {}, but is given {given}", name.text, count(wanted, "argument")),
    ))
}

/// Whether a block cannot be left at its end.
fn returns(block: &[ast::Statement]) -> bool {
    block.iter().any(|statement| match statement {
        ast::Statement::Return(..) => true,
        ast::Statement::Block(inner) => returns(inner),
        ast::Statement::If(_, then, otherwise) => returns(then) && returns(otherwise),
        ast::Statement::Loop { condition, at_least_once, body, .. } => {
            let endless = condition.as_ref().is_none_or(|it| matches!(it.kind, ast::ExprKind::Integer(1..)));
            (endless || *at_least_once && returns(body)) && !jumps(body)
        }
        _ => false,
    })
}

/// Whether the body of a loop has a `break` or a `continue` of its own.
fn jumps(block: &[ast::Statement]) -> bool {
    block.iter().any(|statement| match statement {
        ast::Statement::Break(_) | ast::Statement::Continue(_) => true,
        ast::Statement::Block(inner) => jumps(inner),
        ast::Statement::If(_, then, otherwise) => jumps(then) || jumps(otherwise),
        _ => false,
    })
}
