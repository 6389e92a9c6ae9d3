//! The propagation graph, drawn for Graphviz.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use flowproof_analysis::data::{Graph, Node};
use flowproof_formats::dot::{quote, wrap};
use flowproof_index::Id;
use flowproof_model::{Details, ElementId, ElementKind, Label};

use crate::{Check, Process};

/// Draws `graph`, the result of [`Process::propagation`]. The paths of the findings in `check` are red.
pub fn propagation_dot(process: &Process, graph: &Graph, check: &Check) -> String {
    let (workflow, policy) = (process.workflow(), process.policy());
    let element = |node| match graph.nodes[node] {
        Node::Item(item) => workflow.diagram.items[item].element,
        Node::Message(it) | Node::Inside(it) | Node::Decision(it) | Node::Own(it) | Node::Seen(it) => it,
    };
    // Each arrow, and whether it stands for control rather than for a value.
    let mut arrows = BTreeMap::<(ElementId, ElementId), bool>::new();
    for edge in &graph.edges {
        arrows.insert((element(edge.from), edge.step), matches!(graph.nodes[edge.from], Node::Decision(_)));
        arrows.insert((edge.step, element(edge.to)), false);
    }
    let mut performers = workflow.performers();
    for learner in &graph.learners {
        performers[learner.element] = learner.party;
    }
    arrows.retain(|(from, to), _| from != to);
    let mut harmful = BTreeSet::new();
    for finding in &check.findings {
        if let Details::Data(breach) = &finding.details {
            harmful.extend(breach.path.windows(2).map(|pair| (pair[0], pair[1])));
        }
    }
    let mut notes = BTreeMap::<ElementId, String>::new();
    for (&item, &level) in &policy.data.levels {
        notes.insert(workflow.diagram.items[item].element, policy.lattice.name(level).to_owned());
    }
    for (&item, readers) in &policy.data.readers {
        let readers: Vec<_> = readers.iter().map(|&party| workflow.party_element(party).label()).collect();
        let note = notes.entry(workflow.diagram.items[item].element).or_default();
        let _ = write!(note, "{}readers: {}", if note.is_empty() { "" } else { "; " }, readers.join(", "));
    }
    for (_, task) in workflow.tasks.entries().filter(|&(id, _)| policy.labels[id] == Some(Label::Declassify))
    {
        notes.insert(task.element, "declassify".into());
    }
    let mut out =
        String::from("digraph propagation {\n  rankdir=LR;\n  node [fontname=Helvetica, fontsize=11];\n");
    for id in arrows.keys().flat_map(|&(from, to)| [from, to]).collect::<BTreeSet<_>>() {
        let element = &workflow.elements[id];
        let (shape, name) = match element.kind {
            ElementKind::DataObject => ("note", element.label()),
            ElementKind::DataStore => ("cylinder", element.label()),
            ElementKind::MessageFlow => ("cds, margin=0.15", element.name.as_deref().unwrap_or("message")),
            ElementKind::Task | ElementKind::Subprocess => ("box, style=rounded", element.label()),
            _ => ("ellipse", element.label()),
        };
        let mut text = wrap(name);
        if let Some(party) = performers[id] {
            let to = if element.kind == ElementKind::MessageFlow { "to " } else { "" };
            let _ = write!(text, "\n({to}{})", wrap(workflow.party_element(party).label()));
        }
        if let Some(note) = notes.get(&id) {
            let _ = write!(text, "\n[{}]", wrap(note));
        }
        let _ = writeln!(out, "  n{} [shape={shape}, label={}];", id.index(), quote(&text));
    }
    for (arrow @ (from, to), is_control) in arrows {
        let style = if is_control { " [style=dashed]" } else { "" };
        let colour = if harmful.contains(&arrow) { r##" [color="#c0392b", penwidth=2.5]"## } else { "" };
        let _ = writeln!(out, "  n{} -> n{}{style}{colour};", from.index(), to.index());
    }
    if !check.undecided.is_empty() {
        let _ = writeln!(out, "  label={};", quote(&check.undecided.join("\n")));
    }
    out + "}\n"
}
