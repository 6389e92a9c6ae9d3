//! Types, variables, parameters and functions.

use super::ast::*;
use super::{Parser, TokenKind};
use crate::automata::flaw::{Flaw, Result};

const TYPE_WORDS: [&str; 14] = [
    "const",
    "meta",
    "urgent",
    "broadcast",
    "hybrid",
    "int",
    "bool",
    "clock",
    "chan",
    "double",
    "void",
    "scalar",
    "struct",
    "typedef",
];

/// Words that mean something else in an expression.
const RESERVED: [&str; 10] =
    ["true", "false", "not", "and", "or", "xor", "imply", "forall", "exists", "deadlock"];

impl Parser<'_> {
    pub(super) fn at_declaration(&self) -> bool {
        let is_name = |kind, text| kind == TokenKind::Word && !RESERVED.contains(&text);
        let next = self.ahead(1);
        TYPE_WORDS.contains(&self.peek())
            || is_name(self.kind(), self.peek()) && is_name(next.kind, next.text)
    }

    /// Everything up to the end.
    pub fn declarations(&mut self) -> Result<Vec<Declaration>> {
        let mut declarations = Vec::new();
        while !self.at_end() {
            if !self.eat(";") {
                declarations.push(self.declaration()?);
            }
        }
        Ok(declarations)
    }

    pub(super) fn declaration(&mut self) -> Result<Declaration> {
        if self.eat("typedef") {
            let ty = self.ty()?;
            return self.declarators(ty, false).map(Declaration::Types);
        }
        if self.at_untyped_constant() {
            return self.untyped_constants().map(Declaration::Variables);
        }
        let ty = self.ty()?;
        if self.ahead(1).text != "(" {
            return self.declarators(ty, true).map(Declaration::Variables);
        }
        let name = self.new_name()?;
        let parameters = self.parameters_in_parentheses()?;
        Ok(Declaration::Function(Function { result: ty, name, parameters, body: self.block()? }))
    }

    /// UPPAAL 3 has `const N 3`, with neither a type nor `=`.
    fn at_untyped_constant(&self) -> bool {
        self.peek() == "const" && !TYPE_WORDS.contains(&self.ahead(1).text) && {
            let after = self.ahead(2);
            after.kind != TokenKind::Word && !matches!(after.text, "&" | "=" | ":=")
        }
    }

    fn untyped_constant(&mut self) -> Type {
        let ty = Type { constant: true, ..Type::new(self.at(), Base::Int(None)) };
        self.advance();
        ty
    }

    fn untyped_constants(&mut self) -> Result<Variables> {
        let ty = self.untyped_constant();
        let items = self.list(|parser| {
            let (name, dimensions) = (parser.new_name()?, parser.dimensions()?);
            Ok(Declarator { name, dimensions, initial: Some(parser.initialiser()?) })
        })?;
        self.expect(";")?;
        Ok(Variables { ty, items })
    }

    fn new_name(&mut self) -> Result<Name> {
        if RESERVED.contains(&self.peek()) || TYPE_WORDS.contains(&self.peek()) {
            return Err(Flaw::new(
                self.at(),
                format!("`{}` is a keyword, and cannot be a name", self.peek()),
            ));
        }
        self.name()
    }

    fn declarators(&mut self, ty: Type, initialised: bool) -> Result<Variables> {
        let items = self.list(|parser| {
            let (name, dimensions) = (parser.new_name()?, parser.dimensions()?);
            let has_value = initialised && (parser.eat("=") || parser.eat(":="));
            Ok(Declarator { name, dimensions, initial: has_value.then(|| parser.initialiser()).transpose()? })
        })?;
        self.expect(";")?;
        Ok(Variables { ty, items })
    }

    fn initialiser(&mut self) -> Result<Expr> {
        let at = self.at();
        if !self.eat("{") {
            return self.expression();
        }
        let parts = self.nested(|parser| parser.list(Self::initialiser))?;
        self.expect("}")?;
        Expr::new(at, ExprKind::List(parts))
    }

    fn dimensions(&mut self) -> Result<Vec<Dimension>> {
        let mut dimensions = Vec::new();
        while self.eat("[") {
            dimensions.push(match TYPE_WORDS.contains(&self.peek()) {
                true => Dimension::Range(self.ty()?),
                false => Dimension::Size(self.expression()?),
            });
            self.expect("]")?;
        }
        Ok(dimensions)
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        let mut ty = Type::new(self.at(), Base::Void);
        loop {
            match self.peek() {
                "const" => ty.constant = true,
                "meta" => ty.meta = true,
                "urgent" => ty.channel.urgent = true,
                "broadcast" => ty.channel.broadcast = true,
                _ => return Ok(Type { base: self.nested(Self::base)?, ..ty }),
            }
            self.advance();
        }
    }

    fn base(&mut self) -> Result<Base> {
        if self.kind() != TokenKind::Word {
            return Err(self.expected("a type"));
        }
        Ok(match self.advance() {
            "int" if self.eat("[") => {
                let bounds = [self.until(",", Self::expression)?, self.until("]", Self::expression)?];
                Base::Int(Some(Box::new(bounds)))
            }
            "int" => Base::Int(None),
            "scalar" if self.eat("[") => Base::Scalar(Box::new(self.until("]", Self::expression)?)),
            "bool" => Base::Bool,
            "clock" => Base::Clock,
            "chan" => Base::Channel,
            "void" => Base::Void,
            "double" => Base::Real,
            "hybrid" => self.until("clock", |_| Ok(Base::Real))?,
            "struct" => {
                self.expect("{")?;
                let mut fields = Vec::new();
                while fields.is_empty() || !self.eat("}") {
                    let ty = self.ty()?;
                    fields.push(self.declarators(ty, false)?);
                }
                Base::Record(fields)
            }
            name => Base::Named(name.to_owned()),
        })
    }

    pub(super) fn parameters_in_parentheses(&mut self) -> Result<Vec<Parameter>> {
        self.expect("(")?;
        if self.eat(")") { Ok(Vec::new()) } else { self.until(")", Self::parameters) }
    }

    /// One or more. UPPAAL 3 wrote `clock x, y; const k`, and passed all but constants by reference.
    pub fn parameters(&mut self) -> Result<Vec<Parameter>> {
        let (mut parameters, mut old) = (Vec::<Parameter>::new(), false);
        loop {
            let name_only = !self.at_declaration() && self.ahead(1).text != "&";
            let ty = match parameters.last() {
                Some(last) if name_only && !matches!(last.ty.base, Base::Record(_) | Base::Named(_)) => {
                    old = true;
                    last.ty.clone()
                }
                _ if self.at_untyped_constant() => {
                    old = true;
                    self.untyped_constant()
                }
                _ => self.ty()?,
            };
            let reference = self.eat("&");
            parameters.push(Parameter {
                ty,
                reference,
                name: self.new_name()?,
                dimensions: self.dimensions()?,
            });
            old |= self.peek() == ";";
            if !self.eat(",") && !self.eat(";") {
                parameters
                    .iter_mut()
                    .for_each(|parameter| parameter.reference |= old && !parameter.ty.constant);
                return Ok(parameters);
            }
        }
    }
}
