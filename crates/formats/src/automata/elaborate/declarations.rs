//! Variables, constants and type names.

use flowproof_timed::model::{Place, Statement, Storage, Type, Variable, VariableId};

use super::constants::selectors_for;
use super::scope::Symbol;
use super::types::{Declared, REAL, contains, inhabited, is_data};
use super::value::{REALS, Value};
use super::{Elaborator, ITEM, MAX_CLOCKS};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, Declaration, Declarator, ExprKind, Name};

impl Elaborator<'_> {
    /// A declaration outside a function.
    pub(super) fn declaration(&mut self, declaration: &Declaration) -> Result<()> {
        match declaration {
            Declaration::Function(function) => self.function(function),
            Declaration::Types(types) => types.items.iter().try_for_each(|item| {
                let declared = self.declared(&types.ty, &item.dimensions)?;
                self.define(&item.name, Symbol::Type(declared))
            }),
            Declaration::Variables(variables) => variables.items.iter().try_for_each(|item| {
                let declared = self.declared(&variables.ty, &item.dimensions)?;
                self.variable(declared, item)
            }),
        }
    }

    fn variable(&mut self, declared: Declared, Declarator { name, initial, .. }: &Declarator) -> Result<()> {
        let scalars = match initial {
            Some(initial) if declared.constant && declared.ty == REAL => {
                let value = self.value(initial)?;
                return self.define(name, Symbol::Real(self.load(value).as_real()));
            }
            Some(initial) => self.initial(&declared.ty, initial)?,
            None if declared.constant && is_data(&declared.ty) => {
                return Err(Flaw::new(name.at, format!("the constant `{}` needs a value", name.text)));
            }
            None => Vec::new(),
        };
        self.define_value(name, declared, scalars)
    }

    /// Gives `name` to a constant, or to a variable of the state, that starts with `scalars`.
    pub(super) fn define_value(&mut self, name: &Name, declared: Declared, scalars: Vec<i32>) -> Result<()> {
        let Declared { ty, constant, meta } = declared;
        let storage = match (constant, meta) {
            (true, _) if ty.is_number() => return self.define(name, Symbol::Constant(scalars[0].into())),
            _ if !is_data(&ty) && meta => {
                return Err(Flaw::new(name.at, "a clock or a channel cannot be `meta`"));
            }
            (true, _) if is_data(&ty) => Storage::Constant,
            (_, true) => Storage::Meta,
            _ => Storage::State,
        };
        let id = self.declare(name, ty, storage, scalars)?;
        self.define(name, Symbol::Place(id.into(), !constant))
    }

    /// Declares a global variable for a reader of another language.
    pub fn global(&mut self, name: &Name, element: Type, length: usize, start: i32) -> Result<()> {
        if !(1..=super::MAX_ELEMENTS).contains(&length) {
            return Err(Flaw::new(name.at, format!("a size must be from 1 to {}", super::MAX_ELEMENTS)));
        }
        let ty = if length == 1 { element } else { Type::array(element, length) };
        let scalars = super::constants::in_range(&ty, vec![start.into(); length], name.at)?;
        self.define_value(name, ty.into(), scalars)
    }

    pub(super) fn declare(
        &mut self,
        name: &Name,
        ty: Type,
        storage: Storage,
        initial: Vec<i32>,
    ) -> Result<VariableId> {
        self.spend(name.at, ITEM + ty.size())?;
        inhabited(&ty, name.at)?;
        self.dropped_reals |= contains(&ty, &|part| *part == REAL);
        if storage == Storage::State {
            ty.for_each_scalar(&mut |scalar| self.clocks += usize::from(*scalar == Type::Clock));
        }
        if self.clocks > MAX_CLOCKS {
            return Err(Flaw::new(name.at, format!("there are more than the limit of {MAX_CLOCKS} clocks")));
        }
        Ok(self.network.declare(Variable {
            name: name.text.clone(),
            owner: self.owner,
            ty,
            storage,
            initial,
        }))
    }

    /// A declaration among statements, with those that give its variables their values.
    pub(super) fn local_declaration(
        &mut self,
        declaration: &Declaration,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let variables = match declaration {
            Declaration::Variables(variables) => variables,
            Declaration::Types(_) => return self.declaration(declaration),
            Declaration::Function(inner) => {
                return Err(Flaw::new(inner.name.at, "functions cannot be nested"));
            }
        };
        for item in &variables.items {
            let declared = self.declared(&variables.ty, &item.dimensions)?;
            if !is_data(&declared.ty) {
                return Err(Flaw::new(item.name.at, "a function cannot declare a clock or a channel"));
            }
            if declared.constant && self.is_constant(item.initial.as_ref())? {
                self.variable(declared, item)?;
                continue;
            }
            let id = self.declare(&item.name, declared.ty, Storage::Local, Vec::new())?;
            if item.initial.as_ref().is_none_or(|initial| matches!(initial.kind, ExprKind::List(_))) {
                out.push(Statement::Initialise(id));
            }
            item.initial.iter().try_for_each(|initial| self.initialise(id.into(), initial, out))?;
            self.define(&item.name, Symbol::Place(id.into(), !declared.constant))?;
        }
        Ok(())
    }

    fn is_constant(&mut self, initial: Option<&ast::Expr>) -> Result<bool> {
        match initial {
            Some(ast::Expr { kind: ExprKind::List(parts), .. }) => {
                parts.iter().try_fold(true, |all, part| Ok(all && self.is_constant(Some(part))?))
            }
            Some(initial) => Ok(self.watched(|this| this.value(initial))?.1.are_none()),
            None => Ok(true),
        }
    }

    fn initialise(&mut self, place: Place, initial: &ast::Expr, out: &mut Vec<Statement>) -> Result<()> {
        if let ExprKind::List(parts) = &initial.kind {
            let selectors = selectors_for(self.network.type_of(&place), parts.len(), initial.at)?;
            let mut parts = selectors.into_iter().zip(parts);
            return parts
                .try_for_each(|(selector, part)| self.initialise(place.clone().select(selector), part, out));
        }
        let writes = self.effects.writes;
        let value = self.value(initial)?;
        match self.store(place, None, value, initial.at)? {
            Value::Number(effect) | Value::Effect(effect) => out.push(Statement::Do(effect)),
            _ if self.effects.writes == writes => {}
            _ => out.push(Statement::Do(flowproof_timed::model::Expr::Unsupported(REALS.into()))),
        }
        Ok(())
    }
}
