//! From the XML to a [`Choreography`]. The drafts of 2004 and the recommendation of 2005 are read alike.

mod activity;
mod expression;
mod finalize;
mod interaction;
mod package;
mod perform;
mod variables;
mod xpath;

use flowproof_index::{Id, IdVec};
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Element, ElementId, ElementKind};
use hashbrown::HashMap;

use super::tree::{Choreography, RoleId, VariableId, WriteId};
use crate::ReadError;
use crate::xml::Node;
use package::Package;
use perform::{Frame, FrameId};
use xpath::local;

/// How deeply activities may nest, with performed choreographies inlined.
const MAX_NESTING: usize = 200;
/// How many XML elements and expression terms there may be, with performed choreographies inlined.
const MAX_SIZE: usize = 200_000;

type Result<T> = std::result::Result<T, ReadError>;

/// Where in the inlined choreography an activity stands.
#[derive(Clone, Copy)]
struct Context {
    frame: FrameId,
    depth: usize,
    /// Takes the type of an exception that is raised here.
    catcher: Option<VariableId>,
    /// Holds the type of the exception that is being handled.
    caught: Option<VariableId>,
    is_contingency: bool,
    is_repeated: bool,
    is_concurrent: bool,
}

struct Reader<'d> {
    package: Package<'d>,
    out: Choreography,
    frames: IdVec<FrameId, Frame<'d>>,
    /// The XML element that each task comes from.
    origins: Vec<usize>,
    /// Variables that are used but not declared.
    implicit: HashMap<String, VariableId>,
    /// The writes that empty a variable when its choreography is performed anew.
    resets: HashMap<FrameId, Vec<WriteId>>,
    /// Whether the scope that is being read has a perform that does not block.
    spawns: bool,
    size: usize,
}

pub fn choreography(root: Node<'_>) -> Result<Choreography> {
    let definition = package::root_choreography(root)?;
    let mut out = Choreography::default();
    out.add(element(definition, name_of(definition), ElementKind::Process), "choreography");
    out.add(element(definition, format!("{}.state", name_of(definition)), ElementKind::DataObject), "state");
    let mut reader = Reader {
        package: Package::read(root, &mut out)?,
        out,
        frames: IdVec::new(),
        origins: Vec::new(),
        implicit: HashMap::new(),
        resets: HashMap::new(),
        spawns: false,
        size: 0,
    };
    reader.out.body = reader.root(definition)?;
    if reader.out.tasks.is_empty() && reader.out.writes.iter().all(|write| write.by.is_none()) {
        let message = "the choreography is empty: it has no interaction, assignment or silent action";
        return Err(definition.error(message).into());
    }
    reader.number_namesakes();
    reader.add_inputs();
    Ok(reader.out)
}

impl Reader<'_> {
    fn element(&mut self, xml: Node<'_>, id: String, kind: ElementKind) -> ElementId {
        let noun = match (xml.name(), kind) {
            (_, ElementKind::Task | ElementKind::MessageFlow) => kind.noun(),
            (_, ElementKind::DataObject) => "variable",
            (_, ElementKind::Subprocess) => "choreography",
            ("workunit", _) => "work unit",
            (_, ElementKind::SequenceFlow) => "alternative",
            ("choreography", _) => "condition",
            ("exceptionBlock", _) => "exception block",
            ("parallel", _) => "parallel",
            ("finalize", _) => "finalize",
            ("copy", _) => "copy",
            ("record", _) => "record",
            (_, ElementKind::BoundaryEvent) => "time-out",
            (_, ElementKind::ExclusiveGateway) => "choice",
            _ => "receipt",
        };
        self.out.add(element(xml, id, kind), noun)
    }

    fn assume(&mut self, xml: Node<'_>, what: &str) {
        let name = filled(xml, "name").map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        self.out.assumptions.push(format!(
            "The {}{name} on line {} {what}.",
            xml.name(),
            xml.position().line
        ));
    }

    fn spend(&mut self, xml: Node<'_>, size: usize) -> Result<()> {
        self.size += size;
        if self.size > MAX_SIZE {
            let message = format!("with every perform inlined, there are more than {MAX_SIZE} elements");
            return Err(unsupported(xml.error(message).with_help("check the performed parts on their own")));
        }
        Ok(())
    }

    /// The role that does what no role is named for.
    fn default_role(&self) -> RoleId {
        RoleId::from_index(0)
    }

    /// Tasks that share a name get the ids `name#1`, `name#2`, so that a policy cannot mean one and miss the other.
    fn number_namesakes(&mut self) {
        let mut namesakes: HashMap<String, Vec<usize>> = HashMap::new();
        for (task, &origin) in self.out.tasks.iter().zip(&self.origins) {
            namesakes.entry_ref(&self.out.elements[task.element].id).or_default().push(origin);
        }
        for origins in namesakes.values_mut() {
            origins.sort_unstable();
            origins.dedup();
        }
        for (task, origin) in self.out.tasks.iter().zip(&self.origins) {
            let element = &mut self.out.elements[task.element];
            let origins = &namesakes[&element.id];
            if origins.len() > 1 {
                let id = format!("{}#{}", element.id, origins.partition_point(|other| other <= origin));
                element.name = Some(std::mem::replace(&mut element.id, id));
            }
        }
    }
}

fn element(xml: Node<'_>, id: String, kind: ElementKind) -> Element {
    Element { id, name: None, kind, position: xml.position(), file: None }
}

fn unsupported(diagnostic: Diagnostic) -> ReadError {
    ReadError::Unsupported(diagnostic)
}

/// The attribute `name`, unless it is blank.
fn filled<'d>(xml: Node<'d>, name: &str) -> Option<&'d str> {
    xml.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

/// The first of the attributes `names` that is there, without its prefix.
fn reference<'d>(xml: Node<'d>, names: &[&str]) -> Option<&'d str> {
    names.iter().find_map(|name| filled(xml, name)).map(local)
}

/// Its name, or else its kind and line.
fn name_of(xml: Node<'_>) -> String {
    filled(xml, "name").map_or_else(|| format!("{}@{}", xml.name(), xml.position().line), str::to_owned)
}

fn flag(xml: Node<'_>, name: &str, default: bool) -> Result<bool> {
    match filled(xml, name).map(str::to_ascii_lowercase).as_deref() {
        None => Ok(default),
        Some("true" | "true()" | "1") => Ok(true),
        Some("false" | "false()" | "0") => Ok(false),
        Some(other) => {
            Err(xml.error(format!("`{name}` must be true or false, not {}", quoted(other))).into())
        }
    }
}

/// The children of `xml` without documentation and extensions. One that is not among `known` is refused.
fn parts<'d>(xml: Node<'d>, known: &[&[&str]]) -> Result<Vec<Node<'d>>> {
    let mut parts = Vec::new();
    for child in xml.children() {
        let (name, namespace) = (child.name(), child.namespace());
        let is_foreign = !namespace.is_empty() && namespace != xml.namespace() && !super::is_cdl(namespace);
        if known.iter().any(|names| names.contains(&name)) {
            parts.push(child);
        } else if name == "include" || name == "import" || name == "importDefinitions" {
            let error = child.error(format!("<{name}> is not supported"));
            return Err(unsupported(error.with_help("put the included text into this file")));
        } else if !is_foreign && !matches!(name, "description" | "documentation" | "CDLExtension") {
            let mut error = child.error(format!("<{name}> is not understood inside <{}>", xml.name()));
            error.help = crate::names::nearest(name, known.iter().flat_map(|names| names.iter().copied()));
            return Err(unsupported(error));
        }
    }
    Ok(parts)
}
