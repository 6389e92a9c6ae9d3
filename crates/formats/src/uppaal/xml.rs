//! The XML format. Its elements hold pieces of the same language as an `.xta` file.

use flowproof_model::Position;
use flowproof_model::words::quoted;
use flowproof_timed::model::Urgency;
use hashbrown::HashSet;

use super::build;
use crate::automata::flaw::{Flaw, Result};
use crate::automata::syntax::ast::{Edge, Item, Location, Name, Template};
use crate::automata::syntax::{Dialect, Parser};
use crate::automata::{Model, StoredQuery};
use crate::xml::Node;
use crate::{ReadError, Source};

pub(super) fn read(source: &Source) -> std::result::Result<Model, ReadError> {
    let document = source.xml()?;
    let root = document.root();
    let mut pieces = Pieces::default();
    let items = pieces.items(root).map_err(|flaw| flaw.locate(|at| pieces.position(at)))?;
    let end = pieces.offset_of(root.child("system").unwrap_or(root));
    let mut model = build(&items, end, |at| pieces.position(at))?;
    for query in root.children_named("queries").flat_map(|queries| queries.children_named("query")) {
        let text = |name| query.child(name).map(Node::text).unwrap_or_default();
        let position = query.child("formula").map(|formula| formula.text_position(0));
        model
            .queries
            .push(StoredQuery { position, ..StoredQuery::new(text("formula"), text("comment").trim()) });
    }
    Ok(model)
}

/// Lays the elements and their texts end to end, so that one offset points into any of them.
#[derive(Default)]
struct Pieces<'d> {
    /// The offset of each element. That of its text is one more.
    starts: Vec<(usize, Node<'d>)>,
    end: usize,
}

impl<'d> Pieces<'d> {
    fn position(&self, at: usize) -> Position {
        let (start, node) = self.starts[self.starts.partition_point(|&(start, _)| start <= at) - 1];
        if at == start { node.position() } else { node.text_position(at - start - 1) }
    }

    fn offset_of(&mut self, node: Node<'d>) -> usize {
        self.starts.push((self.end, node));
        self.end += 1;
        self.end - 1
    }

    /// What `rule` makes of the text of `node`, unless there is no node or no text.
    fn parse<T>(
        &mut self,
        node: Option<Node<'d>>,
        rule: impl FnOnce(&mut Parser<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(node) = node else { return Ok(None) };
        let (text, base) = (node.text(), self.offset_of(node) + 1);
        self.end += text.len() + 1;
        Parser::whole(&text, base, Dialect::Uppaal, |parser| parser.optional(rule))
    }

    fn flaw(&mut self, node: Node<'d>, message: String) -> Flaw {
        Flaw::new(self.offset_of(node), message)
    }

    /// The one element of a kind. A second would be lost, so it is an error.
    fn only(&mut self, mut nodes: impl Iterator<Item = Node<'d>>, what: &str) -> Result<Option<Node<'d>>> {
        let first = nodes.next();
        nodes.next().map_or(Ok(first), |second| Err(self.flaw(second, format!("this is a second {what}"))))
    }

    fn child(&mut self, node: Node<'d>, name: &str) -> Result<Option<Node<'d>>> {
        self.only(node.children_named(name), &format!("<{name}>"))
    }

    fn label(&mut self, node: Node<'d>, kind: &str) -> Result<Option<Node<'d>>> {
        let labels = node.children_named("label").filter(|label| label.attribute("kind") == Some(kind));
        self.only(labels.filter(|label| !label.text().trim().is_empty()), kind)
    }

    /// A label of an unknown kind may be a misspelt guard, so it is not passed over.
    fn check_labels(&mut self, node: Node<'d>, kinds: &[&str]) -> Result<()> {
        for label in node.children_named("label") {
            let kind = label.attribute("kind").unwrap_or_default();
            if !kinds.contains(&kind) && !kind.starts_with("comment") && !kind.starts_with("testcode") {
                let message = format!("a <{}> has no label of the kind {}", node.name(), quoted(kind));
                return Err(self
                    .flaw(label, message)
                    .with_help(crate::names::nearest(kind, kinds.iter().copied())));
            }
        }
        Ok(())
    }

    fn attribute(&mut self, node: Node<'d>, name: &str) -> Result<Name> {
        match node.required(name) {
            Ok(text) => Ok(Name { text: text.trim().to_owned(), at: self.offset_of(node) }),
            Err(missing) => Err(self.flaw(node, missing.message)),
        }
    }

    fn reference(&mut self, node: Node<'d>, name: &str) -> Result<Option<Name>> {
        self.child(node, name)?.map(|child| self.attribute(child, "ref")).transpose()
    }

    fn items(&mut self, root: Node<'d>) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for name in ["declaration", "template", "instantiation", "system"] {
            for node in root.children_named(name) {
                match name {
                    "template" => items.push(Item::Template(self.template(node)?)),
                    _ => items.extend(self.parse(Some(node), |it| it.items())?.into_iter().flatten()),
                }
            }
        }
        // Only a `sat` query looks at the instance of a sequence chart.
        let charts: HashSet<_> =
            root.children_named("lsc").filter_map(|it| it.child("name")).map(Node::text).collect();
        let charts: HashSet<_> = charts.iter().map(|name| name.trim()).collect();
        items
            .retain(|item| !matches!(item, Item::Instance(it) if charts.contains(it.template.text.as_str())));
        Ok(items)
    }

    fn template(&mut self, node: Node<'d>) -> Result<Template> {
        let [name, parameters, declarations] =
            ["name", "parameter", "declaration"].map(|it| self.child(node, it));
        let name = self.parse(name?, |it| it.name())?;
        Ok(Template {
            name: name.ok_or_else(|| self.flaw(node, "this template has no name".into()))?,
            parameters: self.parse(parameters?, |it| it.parameters())?.unwrap_or_default(),
            declarations: self.parse(declarations?, |it| it.declarations())?.unwrap_or_default(),
            locations: node.children_named("location").map(|it| self.location(it)).collect::<Result<_>>()?,
            branchpoints: node
                .children_named("branchpoint")
                .map(|it| self.attribute(it, "id"))
                .collect::<Result<_>>()?,
            initial: self.reference(node, "init")?,
            edges: node.children_named("transition").map(|it| self.edge(it)).collect::<Result<_>>()?,
            text: Default::default(),
        })
    }

    fn location(&mut self, node: Node<'d>) -> Result<Location> {
        self.check_labels(node, &["invariant", "exponentialrate"])?;
        let (name, invariant) = (self.child(node, "name")?, self.label(node, "invariant")?);
        Ok(Location {
            id: self.attribute(node, "id")?,
            name: self.parse(name, |it| it.name())?,
            urgency: match (node.child("committed"), node.child("urgent")) {
                (Some(_), _) => Urgency::Committed,
                (None, Some(_)) => Urgency::Urgent,
                (None, None) => Urgency::Normal,
            },
            invariant: self.parse(invariant, |it| it.conjunction())?,
            text: Vec::new(),
        })
    }

    fn edge(&mut self, node: Node<'d>) -> Result<Edge> {
        const KINDS: [&str; 5] = ["select", "guard", "synchronisation", "assignment", "probability"];
        self.check_labels(node, &KINDS)?;
        let [select, guard, sync, update, _] = KINDS.map(|kind| self.label(node, kind));
        let [source, target] = ["source", "target"].map(|end| {
            self.reference(node, end)?
                .ok_or_else(|| self.flaw(node, format!("this transition has no <{end}>")))
        });
        Ok(Edge {
            at: self.offset_of(node),
            source: source?,
            target: target?,
            select: self.parse(select?, |it| it.list(Parser::binder))?.unwrap_or_default(),
            guard: self.parse(guard?, |it| it.conjunction())?,
            sync: self.parse(sync?, |it| it.synchronisation())?,
            update: self.parse(update?, |it| it.list(Parser::expression))?.unwrap_or_default(),
            controllable: node.attribute("controllable") != Some("false"),
            text: Vec::new(),
        })
    }
}
