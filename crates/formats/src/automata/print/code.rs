//! Types, declarations and the bodies of functions as UPPAAL's text.

use flowproof_model::name::Taken;
use flowproof_timed::model::*;

use super::printer::Printer;
use crate::automata::elaborate::scalar_places;
use crate::automata::identifier;

/// The names that were given to types.
#[derive(Default)]
pub(super) struct Typedefs {
    named: Vec<(Type, String)>,
    pub text: String,
}

impl Typedefs {
    /// `ty name[dimensions]`.
    pub fn declarator(&mut self, mut ty: &Type, name: &str, taken: &mut Taken) -> String {
        let mut dimensions = String::new();
        while let Type::Array { element, first, length } = ty {
            dimensions += &match first {
                0 => format!("[{length}]"),
                _ => format!("[int[{first},{}]]", i64::from(*first) + *length as i64 - 1),
            };
            ty = element;
        }
        format!("{} {name}{dimensions}", self.word(ty, taken))
    }

    /// The type without a declarator.
    pub fn word(&mut self, ty: &Type, taken: &mut Taken) -> String {
        match ty {
            Type::Int(-32768, 32767) => "int".into(),
            Type::Int(min, max) => format!("int[{min},{max}]"),
            Type::Bool => "bool".into(),
            Type::Clock => "clock".into(),
            Type::Channel(ChannelKind { broadcast, urgent }) => {
                format!(
                    "{}{}chan",
                    if *urgent { "urgent " } else { "" },
                    if *broadcast { "broadcast " } else { "" }
                )
            }
            Type::Record(fields) if fields.is_empty() => "double".into(),
            _ if let Some((_, name)) = self.named.iter().find(|(known, _)| known == ty) => name.clone(),
            _ => {
                let name = taken.fresh("data_t".into(), &[]);
                let definition = match ty {
                    Type::Record(fields) => {
                        let field = |(name, ty): &(String, Type)| {
                            self.declarator(ty, &identifier(name), taken) + "; "
                        };
                        format!("struct {{ {}}} {name}", fields.iter().map(field).collect::<String>())
                    }
                    _ => self.declarator(ty, &name, taken),
                };
                self.text += &format!("typedef {definition};\n");
                self.named.push((ty.clone(), name.clone()));
                name
            }
        }
    }

    pub fn variable(&mut self, variable: &Variable, name: &str, taken: &mut Taken) -> String {
        let prefix = match variable.storage {
            Storage::Constant => "const ",
            Storage::Meta => "meta ",
            _ => "",
        };
        let (declarator, values) = (self.declarator(&variable.ty, name, taken), variable.initial_values());
        if variable.storage != Storage::Constant && values.iter().all(|&value| value == 0) {
            return format!("{prefix}{declarator};\n");
        }
        format!("{prefix}{declarator} = {};\n", initialiser(&variable.ty, &mut values.into_iter()))
    }
}

fn initialiser(ty: &Type, values: &mut impl Iterator<Item = i32>) -> String {
    let parts: Vec<_> = match ty {
        Type::Record(fields) if fields.is_empty() => return "0.0".into(),
        Type::Record(fields) => fields.iter().map(|(_, field)| initialiser(field, values)).collect(),
        Type::Array { element, length, .. } => (0..*length).map(|_| initialiser(element, values)).collect(),
        Type::Bool => return (values.next() != Some(0)).to_string(),
        _ => return values.next().unwrap_or(0).to_string(),
    };
    format!("{{ {} }}", parts.join(", "))
}

/// The assignments that give a local its initial value again.
pub(crate) fn initialisation(network: &Network, id: VariableId) -> impl Iterator<Item = Statement> {
    let variable = network.variable(id);
    let places = scalar_places(&variable.ty, id.into()).into_iter().zip(variable.initial_values());
    places.map(|(place, value)| Statement::assign(place, Expr::Const(value.into())))
}

impl Printer<'_> {
    /// Statements on lines of their own, indented `depth` times.
    pub fn block(&self, block: &[Statement], depth: usize) -> String {
        block.iter().map(|statement| self.statement(statement, depth)).collect()
    }

    fn statement(&self, statement: &Statement, depth: usize) -> String {
        let indent = "    ".repeat(depth);
        let braced = |block: &[Statement]| format!("{{\n{}{indent}}}", self.block(block, depth + 1));
        let text = match statement {
            Statement::Do(expr) => self.expr(expr) + ";",
            Statement::Initialise(id) => {
                return self.block(&initialisation(self.network, *id).collect::<Vec<_>>(), depth);
            }
            Statement::If(test, then, otherwise) if otherwise.is_empty() => {
                format!("if ({}) {}", self.expr(test), braced(then))
            }
            Statement::If(test, then, otherwise) => {
                format!("if ({}) {} else {}", self.expr(test), braced(then), braced(otherwise))
            }
            Statement::Loop { condition, at_least_once, body, step } => {
                let (test, body) = (self.expr(condition), braced(body));
                let step = step.iter().map(|expr| self.expr(expr)).collect::<Vec<_>>().join(", ");
                match (at_least_once, step.is_empty()) {
                    (false, true) => format!("while ({test}) {body}"),
                    (false, false) => format!("for (0; {test}; {step}) {body}"),
                    (true, true) => format!("do {body} while ({test});"),
                    (true, false) => format!("do {body} while ({step}, {test});"),
                }
            }
            Statement::ForEach(id, body) => {
                let (min, max) = self.network.variable(*id).ty.range();
                format!("for ({} : int[{min},{max}]) {}", self.place(&(*id).into()), braced(body))
            }
            Statement::Break => "break;".into(),
            Statement::Continue => "continue;".into(),
            Statement::Return(None) => "return;".into(),
            Statement::Return(Some(operand)) => format!("return {};", self.operand(operand)),
        };
        format!("{indent}{text}\n")
    }
}
