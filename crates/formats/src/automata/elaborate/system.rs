//! The top level: templates, their instances, the `system` line and priorities.

use flowproof_timed::model::{Action, Expr, Process, ProcessId, Statement, Type};
use hashbrown::HashMap;

use super::calls::count_arguments;
use super::edges::{Origin, combinations, count};
use super::effects::Effects;
use super::scope::{Family, Scope, Symbol};
use super::types::{Declared, INT, REAL, contains, is_data, noun, same_shape};
use super::value::Value;
use super::{Elaborator, ITEM, MAX_PROCESSES};
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{self, Item, Name};
use crate::names::nearest;

/// What a name on the `system` line can stand for.
#[derive(Clone, Copy)]
enum Blueprint<'t> {
    Template(&'t ast::Template),
    /// With the position of the blueprint that it instantiates.
    Instance(&'t ast::Instance, usize),
}

impl<'t> Blueprint<'t> {
    fn parameters(self) -> &'t [ast::Parameter] {
        match self {
            Self::Template(template) => &template.parameters,
            Self::Instance(instance, _) => &instance.parameters,
        }
    }
}

/// What `before_update` and `after_update` do.
#[derive(Default)]
struct Hooks {
    before: Vec<Statement>,
    after: Vec<Statement>,
    at: usize,
}

struct Argument {
    value: Value,
    effects: Effects,
    at: usize,
}

impl Elaborator<'_> {
    /// Builds the network, and returns the origins of each process's edges. `end` is where the text ends.
    pub fn system(&mut self, items: &[Item], end: usize) -> Result<Vec<Vec<Origin>>> {
        let (mut blueprints, mut positions) = (Vec::<Blueprint<'_>>::new(), HashMap::new());
        let position = |positions: &HashMap<&str, usize>, name: &Name| {
            positions.get(name.text.as_str()).copied().ok_or_else(|| {
                Flaw::new(name.at, format!("there is no template or process `{}`", name.text))
                    .with_help(nearest(&name.text, positions.keys().copied()))
            })
        };
        let (mut system, mut hooks) = (None, Hooks::default());
        for item in items {
            let (name, blueprint) = match item {
                Item::Template(template) => (&template.name, Blueprint::Template(template)),
                Item::Instance(instance) => {
                    let inner = position(&positions, &instance.template)?;
                    let wanted = blueprints[inner].parameters().len();
                    count_arguments(&instance.template, wanted, instance.arguments.len())?;
                    (&instance.name, Blueprint::Instance(instance, inner))
                }
                Item::System(levels, _) if system.replace(levels).is_some() => {
                    return Err(Flaw::new(levels[0][0].at, "there is a second `system` line"));
                }
                Item::Declare(declaration) => {
                    self.declaration(declaration)?;
                    continue;
                }
                Item::Priorities(levels) => {
                    self.priorities(levels)?;
                    continue;
                }
                Item::Hook(before, update) => {
                    let hook = if *before { &mut hooks.before } else { &mut hooks.after };
                    update.iter().try_for_each(|expr| self.perform(expr, hook))?;
                    hooks.at = update[0].at;
                    continue;
                }
                Item::System(..) | Item::Query { .. } => continue,
            };
            let earlier = positions.insert(name.text.as_str(), blueprints.len());
            // An instance may take the name of its template.
            if earlier.is_some()
                && !matches!(blueprint, Blueprint::Instance(_, inner) if earlier == Some(inner))
            {
                return Err(Flaw::new(name.at, format!("`{}` is declared twice", name.text)));
            }
            blueprints.push(blueprint);
        }
        let levels =
            system.ok_or_else(|| Flaw::new(end, "there is no `system` line that lists the processes"))?;
        let mut origins = Vec::new();
        for (level, priority) in levels.iter().zip(0..) {
            for name in level {
                self.family(name, &blueprints, position(&positions, name)?, priority, &mut origins)?;
            }
        }
        if origins.is_empty() {
            return Err(Flaw::new(levels[0][0].at, "the system has no process"));
        }
        self.add_hooks(&hooks)?;
        Ok(origins)
    }

    /// A transition starts with its sender's update and ends with its receiver's.
    fn add_hooks(&mut self, hooks: &Hooks) -> Result<()> {
        let mut processes = std::mem::take(&mut self.network.processes);
        let size = hooks.before.len() + hooks.after.len();
        for edge in processes.iter_mut().flat_map(|process| &mut process.edges).filter(|_| size > 0) {
            self.spend(hooks.at, ITEM * size)?;
            if let Action::Send(channel) = &edge.action
                && matches!(self.network.type_of(channel), Type::Channel(kind) if kind.broadcast)
                && !hooks.after.is_empty()
            {
                return Err(Flaw::unsupported(hooks.at, "`after_update` in a model with broadcasts"));
            }
            if !matches!(edge.action, Action::Receive(_)) {
                edge.update.splice(..0, hooks.before.iter().cloned());
            }
            if !matches!(edge.action, Action::Send(_)) {
                edge.update.extend_from_slice(&hooks.after);
            }
        }
        self.network.processes = processes;
        Ok(())
    }

    fn family(
        &mut self,
        name: &Name,
        blueprints: &[Blueprint<'_>],
        position: usize,
        priority: i32,
        origins: &mut Vec<Vec<Origin>>,
    ) -> Result<()> {
        let free = blueprints[position].parameters();
        let ranges =
            free.iter().map(|parameter| self.free_range(parameter, name)).collect::<Result<Vec<_>>>()?;
        let first = self.network.processes.len();
        if count(&ranges) > MAX_PROCESSES - first {
            return Err(Flaw::new(
                name.at,
                format!("there are more than the limit of {MAX_PROCESSES} processes"),
            ));
        }
        for values in combinations(&ranges) {
            let list = values.iter().map(i32::to_string).collect::<Vec<_>>().join(",");
            let own = if list.is_empty() { name.text.clone() } else { format!("{}({list})", name.text) };
            let argument = |value: i32| Argument {
                value: Value::Number(Expr::Const(value.into())),
                effects: Effects::default(),
                at: name.at,
            };
            let mut process = Process { name: own, priority, ..Process::default() };
            let built =
                self.process(blueprints, position, values.into_iter().map(argument).collect(), &mut process);
            origins.push(built.map_err(|flaw| flaw.in_process(&process.name))?);
            self.network.processes.push(process);
        }
        match self.names.families.insert(name.text.clone(), Family { first, ranges }) {
            Some(_) => Err(Flaw::new(name.at, format!("`{}` is on the `system` line twice", name.text))),
            None => Ok(()),
        }
    }

    fn free_range(&mut self, parameter: &ast::Parameter, family: &Name) -> Result<(i32, i32)> {
        let ty = self.declared(&parameter.ty, &parameter.dimensions)?.ty;
        if ty.is_number() && !parameter.reference && ty != INT && ty != Type::Int(i32::MIN, i32::MAX) {
            return Ok(ty.range());
        }
        let message = format!("the parameter `{}` of `{}` has no value", parameter.name.text, family.text);
        let help = "instantiate the template, or give the parameter a bounded type such as `const int[0,3]`";
        Err(Flaw::new(family.at, message).with_help(Some(help)))
    }

    fn process(
        &mut self,
        blueprints: &[Blueprint<'_>],
        mut position: usize,
        mut arguments: Vec<Argument>,
        process: &mut Process,
    ) -> Result<Vec<Origin>> {
        let id = ProcessId::new(self.network.processes.len());
        self.owner = Some(id);
        let template = loop {
            let blueprint = blueprints[position];
            self.scopes = vec![Scope::default()];
            for (parameter, argument) in blueprint.parameters().iter().zip(arguments) {
                self.bind(parameter, argument, matches!(blueprint, Blueprint::Instance(..)))?;
            }
            let (instance, inner) = match blueprint {
                Blueprint::Template(template) => break template,
                Blueprint::Instance(instance, inner) => (instance, inner),
            };
            self.spend(instance.name.at, 1)?;
            let argument = |expr: &ast::Expr| {
                let (value, effects) = self.watched(|this| this.value(expr))?;
                Ok(Argument { value, effects, at: expr.at })
            };
            (position, arguments) = (inner, instance.arguments.iter().map(argument).collect::<Result<_>>()?);
        };
        template.declarations.iter().try_for_each(|declaration| self.declaration(declaration))?;
        let origins = self.automaton(template, process)?;
        self.name_locations(template, id)?;
        self.names.members.extend(self.scopes.pop());
        self.owner = None;
        Ok(origins)
    }

    /// The parameter of a partial instance only hands its value on, so it needs no variable.
    fn bind(&mut self, parameter: &ast::Parameter, argument: Argument, hands_on: bool) -> Result<()> {
        let declared = self.declared(&parameter.ty, &parameter.dimensions)?;
        let Argument { value, effects, at } = argument;
        let by_reference = parameter.reference || !is_data(&declared.ty);
        match value {
            Value::Place(place, writable)
                if by_reference && same_shape(&declared.ty, self.network.type_of(&place)) =>
            {
                let symbol = Symbol::Place(self.fixed(place, at)?, writable && !declared.constant);
                self.define(&parameter.name, symbol)
            }
            value if declared.ty == REAL && declared.constant => {
                self.define(&parameter.name, Symbol::Real(value.as_real()))
            }
            value if by_reference && !(declared.constant && is_data(&declared.ty)) => {
                Err(self.mismatch(&format!("a variable that is {}", noun(&declared.ty)), &value, at))
            }
            value => {
                let scalars = self.scalars_of(&declared.ty, value, &effects, at)?;
                self.define_value(
                    &parameter.name,
                    Declared { constant: declared.constant || hands_on, ..declared },
                    scalars,
                )
            }
        }
    }

    /// The levels count from that of `default`, which lies below all others unless it is listed.
    fn priorities(&mut self, levels: &[Vec<Option<ast::Expr>>]) -> Result<()> {
        let default = levels.iter().position(|level| level.iter().any(Option::is_none));
        let lowest = default.map_or(1, |default| -(default as i32));
        for (level, priority) in levels.iter().zip(lowest..) {
            for channel in level.iter().flatten() {
                let is_channel = |ty: &Type| matches!(ty, Type::Channel(_));
                let place = match self.value(channel)? {
                    Value::Place(place, _) if contains(self.network.type_of(&place), &is_channel) => place,
                    other => return Err(self.mismatch("a channel", &other, channel.at)),
                };
                let place = self.fixed(place, channel.at)?;
                self.network.channel_priorities.push((place, priority));
            }
        }
        Ok(())
    }
}
