//! From the XML to the tree.

mod activity;
mod assign;
mod calls;
mod data;
mod dialect;
mod extension;
mod failures;
mod links;
mod messages;
mod names;
mod scope;

use std::borrow::Cow;

use flowproof_index::Id;
use flowproof_model::{Diagnostic, ElementId, ElementKind, Task, TaskId};
use hashbrown::HashMap;

pub(crate) use dialect::is_root;

use super::MAX_NESTING;
use super::tree::{Activity, ActivityId, Kind, Tree};
use crate::ReadError;
use crate::bpel::Faults;
use crate::xml::Node;

type Result<T> = std::result::Result<T, ReadError>;

/// Reads the process, or the lone activity, `root`.
pub(super) fn tree(root: Node<'_>, faults: Faults) -> Result<Tree> {
    let mut reader = Reader {
        tree: Tree::default(),
        namespace: root.namespace(),
        is_version_1: dialect::is_version_1(root.namespace()),
        open: Vec::new(),
        data: data::Declarations::default(),
        links: links::Ends::default(),
        scopes: scope::Scopes::default(),
        names: Vec::new(),
        fallible: Vec::new(),
        calling: Vec::new(),
        inlined: HashMap::new(),
    };
    let suppresses = is_set(root, "suppressJoinFailure");
    let context = Context { suppresses, exits: false, in_handler: false, depth: 0 };
    if root.name() == "process" {
        reader.process(root, context)?;
    } else {
        reader.activity(root, context)?;
    }
    if reader.tree.tasks.is_empty() {
        return Err(root.error("the process is empty: it has no basic activity").into());
    }
    reader.failures(faults);
    reader.assign_ids();
    reader.connect_links()?;
    reader.finish_data();
    Ok(reader.tree)
}

struct Reader<'d> {
    tree: Tree,
    /// That of the root.
    namespace: &'d str,
    is_version_1: bool,
    /// The activities around the point that is being read.
    open: Vec<ActivityId>,
    data: data::Declarations<'d>,
    links: links::Ends<'d>,
    scopes: scope::Scopes<'d>,
    /// For each element, where its id comes from.
    names: Vec<names::Naming<'d>>,
    /// The activities that can end in a fault.
    fallible: Vec<failures::Fallible>,
    /// The subprocesses that are being inlined.
    calling: Vec<Node<'d>>,
    /// The first element of each kind and name that each node in those has given.
    inlined: HashMap<(usize, u8, Option<String>), ElementId>,
}

/// What an activity inherits from those around it.
#[derive(Clone, Copy)]
struct Context {
    /// `suppressJoinFailure`.
    suppresses: bool,
    /// `exitOnStandardFault`.
    exits: bool,
    /// Whether it is part of a fault, termination or compensation handler.
    in_handler: bool,
    depth: usize,
}

impl<'d> Reader<'d> {
    /// Begins an activity. Those that are begun before [`Self::close`] lie inside it.
    fn begin(&mut self, element: ElementId) -> ActivityId {
        let id = self.tree.activities.push(Activity {
            element,
            task: None,
            kind: Kind::Basic,
            parent: self.open.last().copied(),
            span: 0..0,
            failure: None,
            branch: None,
            is_framed: false,
            starts: false,
            join: None,
            outgoing: Vec::new(),
            entering: Vec::new(),
            leaving: Vec::new(),
        });
        self.open.push(id);
        id
    }

    fn close(&mut self, id: ActivityId, kind: Kind) -> ActivityId {
        self.open.pop();
        self.tree.activities[id].span = id.index()..self.tree.activities.len();
        self.tree.activities[id].kind = kind;
        id
    }

    /// Begins a sequence, flow, scope or handler. Only one that `is_framed` can be named in a policy.
    fn begin_container(&mut self, xml: Node<'d>, is_framed: bool) -> (ActivityId, ElementId) {
        let element =
            self.element(xml, if is_framed { ElementKind::Subprocess } else { ElementKind::Process });
        let id = self.begin(element);
        self.tree.activities[id].is_framed = is_framed;
        (id, element)
    }

    /// The activities in the sequence or handler `xml`, one after the other.
    fn sequence(&mut self, xml: Node<'d>, is_framed: bool, context: Context) -> Result<ActivityId> {
        let (id, _) = self.begin_container(xml, is_framed);
        let parts = self.activities(xml, context)?;
        Ok(self.close(id, Kind::Sequence(parts)))
    }

    /// An activity that the file only implies, and that is no task.
    fn implied(&mut self, element: ElementId, kind: Kind) -> ActivityId {
        let id = self.begin(element);
        self.close(id, kind)
    }

    fn nothing(&mut self, element: ElementId) -> ActivityId {
        self.implied(element, Kind::Sequence(Vec::new()))
    }

    /// Begins an activity that is a task.
    fn begin_task(&mut self, xml: Node<'d>, kind: ElementKind, context: Context) -> (ActivityId, ElementId) {
        let (task, element) = self.task(xml, kind, context);
        let id = self.begin(element);
        self.tree.activities[id].task = Some(task);
        (id, element)
    }

    fn task(&mut self, xml: Node<'d>, kind: ElementKind, context: Context) -> (TaskId, ElementId) {
        let element = self.element(xml, kind);
        (self.task_for(element, context), element)
    }

    fn task_for(&mut self, element: ElementId, context: Context) -> TaskId {
        self.tree.tasks.push(Task {
            element,
            party: None,
            must_be_possible: !context.in_handler,
            preset: None,
        })
    }

    /// The activities directly inside `xml`.
    fn activities(&mut self, xml: Node<'d>, context: Context) -> Result<Vec<ActivityId>> {
        self.activity_nodes(xml)?.into_iter().map(|child| self.activity(child, context)).collect()
    }

    /// The activity inside `xml`, which findings call `element`. Several, as some editors save them, are a sequence.
    fn body(&mut self, xml: Node<'d>, element: ElementId, context: Context) -> Result<ActivityId> {
        if let [only] = self.activity_nodes(xml)?[..] {
            return self.activity(only, context);
        }
        let id = self.begin(element);
        let parts = self.activities(xml, context)?;
        Ok(self.close(id, Kind::Sequence(parts)))
    }

    /// The standard's elements called `name` in `xml`, directly or in a list called `list`.
    fn listed(&self, xml: Node<'d>, list: &str, name: &str) -> Vec<Node<'d>> {
        let lists = xml.children().filter(|child| child.name() == list && self.is_own(*child));
        let holders = std::iter::once(xml).chain(lists);
        holders.flat_map(Node::children).filter(|child| child.name() == name && self.is_own(*child)).collect()
    }

    fn assume(&mut self, xml: Node<'_>, what: &str) {
        self.tree.assumptions.push(format!("{} {what}.", describe(xml, "The")));
    }
}

impl Context {
    /// The context inside the activity `xml`.
    fn within(self, xml: Node<'_>) -> Result<Self> {
        if self.depth >= MAX_NESTING {
            return Err(xml.error(format!("activities are nested more than {MAX_NESTING} deep")).into());
        }
        let suppresses = flag(xml, "suppressJoinFailure").unwrap_or(self.suppresses);
        Ok(Self { suppresses, depth: self.depth + 1, ..self })
    }
}

/// Whether the structured activity `xml` has a name, and is less than the whole process.
fn is_named_part(xml: Node<'_>) -> bool {
    filled(xml, "name").is_some() && xml.parent().is_some_and(|parent| parent.name() != "process")
}

/// `the <invoke> "Pay" on line 12`, with the given article.
fn describe(xml: Node<'_>, article: &str) -> String {
    let name = filled(xml, "name").map(|name| format!(" \"{name}\"")).unwrap_or_default();
    format!("{article} <{}>{name} on line {}", xml.name(), xml.position().line)
}

fn unsupported(xml: Node<'_>, what: &str) -> ReadError {
    ReadError::Unsupported(Diagnostic::at(xml.position(), format!("{what} is not supported")))
}

/// The attribute `name`, unless it is blank or left open by an abstract process.
fn filled<'d>(xml: Node<'d>, name: &str) -> Option<&'d str> {
    xml.attribute(name).map(str::trim).filter(|value| !value.is_empty() && *value != "##opaque")
}

fn flag(xml: Node<'_>, name: &str) -> Option<bool> {
    filled(xml, name).map(|value| ["yes", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes)))
}

fn is_set(xml: Node<'_>, name: &str) -> bool {
    flag(xml, name) == Some(true)
}

/// The expression `name`: an attribute in version 1.1 and a child in 2.0. Empty if it is opaque.
fn expression<'d>(xml: Node<'d>, name: &str) -> Option<Cow<'d, str>> {
    let attribute = xml.attributes().find(|it| it.name == name).map(|it| it.value.into());
    attribute.or_else(|| xml.child(name).map(all_text))
}

/// The text in `xml`, also where a dialect wraps it in elements of its own.
fn all_text(xml: Node<'_>) -> Cow<'_, str> {
    let inner = xml.descendants().filter(|it| it.name() != "documentation");
    inner.fold(xml.text(), |text, it| (text.into_owned() + " " + &it.text()).into())
}
