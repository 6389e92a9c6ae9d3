//! Gathers the nodes and arcs of a net from its pages, and resolves the ids that they go by.

use flowproof_index::{Id, IdVec, id_type};
use flowproof_model::Diagnostic;
use flowproof_model::words::quoted;
use flowproof_net::PlaceId;
use hashbrown::{HashMap, HashSet};

use super::label::{flag, refuse_unknown};
use super::{coloured, unsupported};
use crate::ReadError;
use crate::names::nearest;
use crate::xml::Node;

id_type!(
    /// A transition as it is drawn. It may become none or several of the net's.
    pub(super) StepId
);

/// What an id stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Place(PlaceId),
    Step(StepId),
}

/// The parts of the one net in a file, from all its pages.
pub(super) struct Outline<'d> {
    pub net: Node<'d>,
    pub is_ifnet: bool,
    pub places: IdVec<PlaceId, Node<'d>>,
    pub steps: IdVec<StepId, Node<'d>>,
    pub arcs: Vec<Node<'d>>,
    /// The `marking` elements that are declared final.
    pub finals: Vec<Node<'d>>,
    /// The transitions that a WoPeD subprocess page replaces, with the outer places that the page repeats.
    pub subprocesses: HashMap<StepId, HashSet<PlaceId>>,
    targets: HashMap<&'d str, Target>,
    references: Vec<Node<'d>>,
}

/// What a net or page may hold. The second line is PIPE's and ProM's declarations, which only labels put to use.
#[rustfmt::skip]
const CONTENT: &[&str] = &[
    "place", "transition", "arc", "page", "referencePlace", "referenceTransition", "finalmarkings",
    "token", "tokenclass", "definition", "stategroup", "variables",
];

/// What may stand beside the net. The second line is TAPAAL's.
#[rustfmt::skip]
const SURROUNDINGS: &[&str] = &[
    "net", "module", "ports", "finalmarkings",
    "query", "k-bound", "feature", "constant", "shared-place", "shared-transition",
];

impl<'d> Outline<'d> {
    pub fn new(root: Node<'d>) -> Result<Self, ReadError> {
        let holders = std::iter::once(root).chain(root.children_named("module"));
        let net = only_net(root, holders.clone())?;
        let mut outline = Self {
            net,
            is_ifnet: grammar(net).starts_with("ifnet"),
            places: IdVec::new(),
            steps: IdVec::new(),
            arcs: Vec::new(),
            finals: Vec::new(),
            subprocesses: HashMap::new(),
            targets: HashMap::new(),
            references: Vec::new(),
        };
        outline.gather(net, None)?;
        for holder in holders {
            refuse_unknown(holder, SURROUNDINGS)?;
            outline.gather_finals(holder)?;
        }
        outline.resolve_references()?;
        Ok(outline)
    }

    /// The node that the attribute `name` of `owner` refers to.
    pub fn target(&self, owner: Node<'_>, name: &str) -> Result<Target, Diagnostic> {
        let id = owner.required(name)?;
        self.targets.get(id).copied().ok_or_else(|| self.dangling(owner, id))
    }

    fn dangling(&self, owner: Node<'_>, id: &str) -> Diagnostic {
        let message = format!(
            "this <{}> refers to {}, but no place or transition has that id",
            owner.name(),
            quoted(id)
        );
        Diagnostic { help: nearest(id, self.targets.keys().copied()), ..owner.error(message) }
    }

    /// Gathers `container`, which may be (part of) the page of a subprocess.
    fn gather(&mut self, container: Node<'d>, subprocess: Option<StepId>) -> Result<(), ReadError> {
        let more: &[&str] = if self.is_ifnet { &["tokencolors", "classificationpositions"] } else { &[] };
        refuse_unknown(container, &[CONTENT, more].concat())?;
        let outer_places = self.places.len();
        for node in container.children() {
            match node.name() {
                "place" => match (subprocess, self.targets.get(node.required("id")?)) {
                    (Some(step), Some(&Target::Place(place))) if place.index() < outer_places => {
                        self.subprocesses.entry(step).or_default().insert(place);
                    }
                    _ => {
                        let place = self.places.push(node);
                        self.define(node, Target::Place(place))?;
                    }
                },
                "transition" => {
                    let step = self.steps.push(node);
                    self.define(node, Target::Step(step))?;
                }
                "arc" => self.arcs.push(node),
                "referencePlace" | "referenceTransition" => self.references.push(node),
                _ => {}
            }
        }
        self.gather_finals(container)?;
        container.children_named("page").try_for_each(|page| self.gather_page(page))
    }

    fn gather_page(&mut self, page: Node<'d>) -> Result<(), ReadError> {
        let inner = page.child("net");
        match page.attribute("id").and_then(|id| self.targets.get(id)) {
            Some(&Target::Step(step)) if inner.is_some() || flag(self.steps[step], "subprocess") => {
                // A subprocess that is not drawn yet is a task like any other.
                if !page.descendants().any(|node| node.name() == "transition") {
                    return Ok(());
                }
                if inner.is_some() {
                    refuse_unknown(page, &["net"])?;
                }
                self.subprocesses.entry(step).or_default();
                let mut parts = page.children_named("net").chain(inner.is_none().then_some(page));
                parts.try_for_each(|part| self.gather(part, Some(step)))
            }
            _ => self.gather(page, None),
        }
    }

    fn gather_finals(&mut self, holder: Node<'d>) -> Result<(), ReadError> {
        for finals in holder.children().filter(|it| it.name().eq_ignore_ascii_case("finalmarkings")) {
            refuse_unknown(finals, &["marking"])?;
            self.finals.extend(finals.children_named("marking"));
        }
        Ok(())
    }

    fn define(&mut self, node: Node<'d>, target: Target) -> Result<(), Diagnostic> {
        let id = node.required("id")?;
        let first = match self.targets.insert(id, target) {
            None => return Ok(()),
            Some(Target::Place(place)) => self.places[place],
            Some(Target::Step(step)) => self.steps[step],
        };
        Err(used_twice(id, first, node))
    }

    /// Makes the id of each reference node stand for the node at the end of its chain.
    fn resolve_references(&mut self) -> Result<(), ReadError> {
        let mut unresolved = HashMap::new();
        for &reference in &self.references {
            refuse_unknown(reference, &[])?;
            if let Some(first) = unresolved.insert(reference.required("id")?, reference) {
                return Err(used_twice(reference.required("id")?, first, reference).into());
            }
        }
        for start in std::mem::take(&mut self.references) {
            let mut chain = Vec::new();
            let mut id = start.required("id")?;
            while let Some(reference) = unresolved.remove(id) {
                chain.push(reference);
                id = reference.required("ref")?;
            }
            let Some(&last) = chain.last() else { continue };
            if chain.iter().any(|reference| reference.attribute("id") == Some(id)) {
                return Err(last.error("reference nodes refer to each other in a circle").into());
            }
            let target = self.target(last, "ref")?;
            for reference in chain {
                if matches!(target, Target::Place(_)) != (reference.name() == "referencePlace") {
                    let message = format!("this <{}> refers to the other kind of node", reference.name());
                    return Err(reference.error(message).into());
                }
                self.define(reference, target)?;
            }
        }
        Ok(())
    }
}

fn used_twice(id: &str, first: Node<'_>, second: Node<'_>) -> Diagnostic {
    second.error(format!("the id {} is also used on line {}", quoted(id), first.position().line))
}

fn only_net<'d>(root: Node<'d>, holders: impl Iterator<Item = Node<'d>>) -> Result<Node<'d>, ReadError> {
    // TAPAAL keeps nets in the file that are switched off.
    let mut nets = holders
        .flat_map(|it| it.children_named("net"))
        .filter(|net| net.attribute("active") != Some("false"));
    let net = nets.next().ok_or_else(|| root.error("the file holds no <net>"))?;
    if let Some(second) = nets.next() {
        return Err(unsupported(second, "a file with several nets"));
    }
    let grammar = grammar(net);
    let coloured_grammars = ["symmetricnet", "highlevelnet", "pt-hlpng", "hlpn", "cpn", "cwn"];
    if coloured_grammars.iter().any(|name| grammar.starts_with(name)) { Err(coloured(net)) } else { Ok(net) }
}

fn grammar(net: Node<'_>) -> String {
    net.attribute("type").and_then(|uri| uri.rsplit('/').next()).unwrap_or("").to_ascii_lowercase()
}
