//! Drawings for Graphviz.

use std::fmt::{self, Write as _};

use flowproof_index::Id;
use flowproof_model::{Ending, Label, Policy, Role, Workflow};
use flowproof_net::{PlaceId, TransitionId};

/// Names are wrapped at about this many characters.
const WIDTH: usize = 22;

/// Draws the net of a workflow, with the policy's labels.
pub fn write(workflow: &Workflow, policy: &Policy) -> String {
    let mut out = String::from(
        "digraph net {\n  rankdir=LR;\n  node [fontname=Helvetica, fontsize=11];\n  \
         edge [fontname=Helvetica, fontsize=10, arrowsize=0.8];\n",
    );
    for place in workflow.net.places() {
        let _ = draw_place(workflow, place, &mut out);
    }
    for t in workflow.net.transitions() {
        let _ = draw_transition(workflow, policy, t, &mut out);
        let _ = draw_arcs(workflow, t, &mut out);
    }
    out + "}\n"
}

fn draw_place(workflow: &Workflow, place: PlaceId, out: &mut String) -> fmt::Result {
    let tokens = match workflow.net.initial()[place] {
        few @ 0..=2 => "●".repeat(few as usize),
        many => many.to_string(),
    };
    let role = workflow.places[place].role;
    let is_end = match &workflow.ending {
        Ending::Declared(finals) => role != Role::Resource && finals.iter().any(|marking| marking[place] > 0),
        _ => role == Role::End,
    };
    let shape = if is_end { "doublecircle" } else { "circle" };
    let name = wrap(workflow.place_element(place).label());
    let name = match role {
        Role::Resource => name + "\n(resource)",
        Role::Buffer => name + "\n(messages)",
        _ => name,
    };
    let (place, name) = (place.index(), quote(&name));
    writeln!(
        out,
        "  p{place} [shape={shape}, width=0.35, fontsize=9, margin=0, label=\"{tokens}\", xlabel={name}];"
    )
}

fn draw_transition(workflow: &Workflow, policy: &Policy, t: TransitionId, out: &mut String) -> fmt::Result {
    let transition = &workflow.transitions[t];
    write!(out, "  t{} [shape=box, ", t.index())?;
    let Some(task) = transition.task else {
        let name = transition.element.and_then(|element| workflow.elements[element].name.as_deref());
        let share = workflow.diagram.observed.probability(t).map(|share| format!("{:.1}%", 100.0 * share));
        let name = quote(&wrap(name.or(share.as_deref()).unwrap_or("")));
        return writeln!(
            out,
            "style=filled, fillcolor=black, width=0.12, fontsize=9, label=\"\", xlabel={name}];"
        );
    };
    let mut text = wrap(workflow.task_element(task).label());
    if let Some(party) = workflow.tasks[task].party {
        write!(text, "\n({})", wrap(workflow.elements[workflow.parties[party].element].label()))?;
    }
    if let Some(duration) = workflow.diagram.observed.duration(workflow.tasks[task].element) {
        write!(text, "\n{duration}")?;
    }
    // The label is spelled out as well, for those who cannot tell the colours apart.
    let (label, style) = match policy.labels[task] {
        None => return writeln!(out, "label={}];", quote(&text)),
        Some(Label::Declassify) => ("declassify", r##"style="filled,dashed", fillcolor="#fff2b3""##),
        Some(Label::Level(level)) if level == policy.lattice.bottom() => {
            (policy.lattice.name(level), r##"style=filled, fillcolor="#d6e9f8""##)
        }
        Some(Label::Level(level)) => {
            (policy.lattice.name(level), r##"style="filled,bold", fillcolor="#f8d3c5""##)
        }
    };
    writeln!(out, "{style}, label={}];", quote(&format!("{text}\n[{label}]")))
}

fn draw_arcs(workflow: &Workflow, t: TransitionId, out: &mut String) -> fmt::Result {
    let (net, step) = (&workflow.net, t.index());
    let weight = |weight| if weight == 1 { String::new() } else { format!(" [label=\"{weight}\"]") };
    for arc in net.inputs(t) {
        let both = if net.gives(t, arc.place) == arc.weight { " [dir=both]" } else { "" };
        writeln!(out, "  p{} -> t{step}{}{both};", arc.place.index(), weight(arc.weight))?;
    }
    for arc in net.outputs(t).iter().filter(|arc| net.takes(t, arc.place) != arc.weight) {
        writeln!(out, "  t{step} -> p{}{};", arc.place.index(), weight(arc.weight))?;
    }
    for arc in net.inhibitors(t) {
        writeln!(out, "  p{} -> t{step}{} [arrowhead=odot];", arc.place.index(), weight(arc.weight))?;
    }
    for place in net.resets(t) {
        writeln!(out, "  p{} -> t{step} [arrowhead=normalnormal, style=dashed];", place.index())?;
    }
    Ok(())
}

/// `name` in lines that are short enough for a node.
pub fn wrap(name: &str) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for word in name.split_whitespace() {
        let length = word.chars().count();
        if column > 0 {
            text.push(if column + length < WIDTH { ' ' } else { '\n' });
        }
        column = if text.ends_with(' ') { column + 1 + length } else { length };
        text += word;
    }
    text
}

/// `text` as a quoted DOT string that shows exactly that text.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for (count, character) in text.chars().enumerate() {
        // Graphviz gives up on a string of 16 KiB, but joins shorter ones.
        if count % 2000 == 1999 {
            quoted += "\" + \"";
        }
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            // Graphviz resolves entities in any label.
            '&' => quoted += "&amp;",
            '\n' => quoted += "\\n",
            _ if character.is_control() => quoted.push(' '),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
