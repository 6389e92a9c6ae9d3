//! Writes a place/transition net in the standard's grammar, with ProM's spelling for what that lacks.

use std::collections::VecDeque;
use std::fmt::{self, Write as _};

use flowproof_index::IdVec;
use flowproof_model::{Diagnostic, ElementId, Ending, Policy, Workflow};
use flowproof_net::{Arc, Net, PlaceId, TransitionId};

use super::{INVISIBLE, TOOL};
use crate::names::list;
use crate::plain::{Export, presets};
use crate::xml::escape;

/// Writes the net of a workflow, with the policy's labels.
pub fn write(workflow: &Workflow, policy: &Policy) -> Result<String, Diagnostic> {
    let mut export = Export::new(workflow, legal_id);
    let between;
    (export.presets, between) = presets(policy);
    if !between.is_empty() {
        let names = list(between.iter().map(|&task| workflow.task_element(task).label()));
        export
            .notes
            .push(format!("The file holds only the top and bottom levels, so it lacks those of {names}."));
    }
    let (net_id, page_id) = (export.fresh_id("net"), export.fresh_id("page"));
    let (mut page, mut finals) = (String::new(), String::new());
    let _ = nodes(&export, &mut page);
    let _ = arcs(&mut export, &mut page);
    let _ = final_markings(&export, &mut finals);
    let file = |record: &str| {
        let mut record: String = record.lines().map(|line| format!("      {line}\n")).collect();
        if !record.is_empty() {
            record =
                format!("    <toolspecific tool=\"{TOOL}\" version=\"1\">\n{record}    </toolspecific>\n");
        }
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
  <net id="{net_id}" type="http://www.pnml.org/version-2009/grammar/ptnet">
    <page id="{page_id}">
{page}    </page>
{finals}{record}  </net>
</pnml>
"#
        )
    };
    export.with_record(file, super::read)
}

/// `id` as an XML name without a colon. Only letters that every edition of XML allows are kept.
fn legal_id(id: &str) -> String {
    let is_letter =
        |c: char| c.is_ascii_alphabetic() || c == '_' || (('À'..='ÿ').contains(&c) && c.is_alphabetic());
    let legal = id.replace(|c: char| !is_letter(c) && !c.is_ascii_digit() && c != '.' && c != '-', "_");
    if legal.starts_with(is_letter) { legal } else { format!("_{legal}") }
}

fn nodes(export: &Export<'_>, out: &mut String) -> fmt::Result {
    let workflow = export.workflow;
    let (place_columns, transition_columns) = columns(&workflow.net);
    let mut rows = vec![0; 2 * place_columns.len() + 2];
    let mut open = |out: &mut String, tag, id, element: Option<ElementId>, column: usize| {
        writeln!(out, "      <{tag} id=\"{id}\">")?;
        if let Some(element) = element {
            writeln!(
                out,
                "        <name><text>{}</text></name>",
                escape(workflow.elements[element].label())
            )?;
        }
        rows[column] += 1;
        writeln!(
            out,
            "        <graphics><position x=\"{}\" y=\"{}\"/></graphics>",
            90 * column + 60,
            90 * rows[column]
        )
    };
    for (place, &tokens) in workflow.net.initial().entries() {
        open(
            out,
            "place",
            &export.places[place],
            Some(workflow.places[place].element),
            place_columns[place],
        )?;
        if tokens > 0 {
            writeln!(out, "        <initialMarking><text>{tokens}</text></initialMarking>")?;
        }
        writeln!(out, "      </place>")?;
    }
    for (t, transition) in workflow.transitions.entries() {
        open(out, "transition", &export.transitions[t], transition.element, transition_columns[t])?;
        if transition.task.is_none() {
            writeln!(out, r#"        <toolspecific tool="ProM" version="6.4" activity="{INVISIBLE}"/>"#)?;
        }
        if let Some(share) = workflow.diagram.observed.probability(t) {
            writeln!(out, r#"        <toolspecific tool="StochasticPetriNet" version="0.2">"#)?;
            writeln!(out, r#"          <property key="distributionType">IMMEDIATE</property>"#)?;
            writeln!(out, r#"          <property key="invisible">true</property>"#)?;
            writeln!(out, r#"          <property key="weight">{share}</property>"#)?;
            writeln!(out, "        </toolspecific>")?;
        }
        writeln!(out, "      </transition>")?;
    }
    Ok(())
}

/// Each node's distance from the initial tokens. Editors need some position, or they pile the nodes up.
fn columns(net: &Net) -> (IdVec<PlaceId, usize>, IdVec<TransitionId, usize>) {
    let mut places: IdVec<PlaceId, _> =
        net.initial().iter().map(|&tokens| (tokens > 0).then_some(0)).collect();
    let mut transitions: IdVec<TransitionId, _> = IdVec::filled(net.transitions().len(), None);
    let mut queue: VecDeque<_> = net.places().filter_map(|place| Some((place, places[place]?))).collect();
    while let Some((place, column)) = queue.pop_front() {
        for &t in net.consumers(place) {
            if transitions[t].is_some() {
                continue;
            }
            transitions[t] = Some(column + 1);
            for arc in net.outputs(t) {
                if places[arc.place].is_none() {
                    places[arc.place] = Some(column + 2);
                    queue.push_back((arc.place, column + 2));
                }
            }
        }
    }
    (
        places.iter().map(|it| it.unwrap_or(0)).collect(),
        transitions.iter().map(|it| it.unwrap_or(1)).collect(),
    )
}

fn arcs(export: &mut Export<'_>, out: &mut String) -> fmt::Result {
    let net = &export.workflow.net;
    for t in net.transitions() {
        let resets: Vec<Arc> = net.resets(t).iter().map(|&place| place.into()).collect();
        let kinds = [
            ("input", net.inputs(t)),
            ("output", net.outputs(t)),
            ("inhibitor", net.inhibitors(t)),
            ("reset", &resets),
        ];
        for (kind, arc) in kinds.into_iter().flat_map(|(kind, arcs)| arcs.iter().map(move |arc| (kind, arc)))
        {
            let id = export.fresh_id("arc");
            let (place, step) = (&export.places[arc.place], &export.transitions[t]);
            let (source, target) = if kind == "output" { (step, place) } else { (place, step) };
            write!(out, r#"      <arc id="{id}" source="{source}" target="{target}">"#)?;
            if arc.weight != 1 {
                write!(out, "<inscription><text>{}</text></inscription>", arc.weight)?;
            }
            if !matches!(kind, "input" | "output") {
                write!(out, "<arctype><text>{kind}</text></arctype>")?;
            }
            writeln!(out, "</arc>")?;
        }
    }
    Ok(())
}

fn final_markings(export: &Export<'_>, out: &mut String) -> fmt::Result {
    let Ending::Declared(finals) = &export.workflow.ending else { return Ok(()) };
    writeln!(out, "    <finalmarkings>")?;
    for marking in finals {
        writeln!(out, "      <marking>")?;
        for (place, tokens) in marking.entries().filter(|&(_, &tokens)| tokens > 0) {
            writeln!(out, "        <place idref=\"{}\"><text>{tokens}</text></place>", export.places[place])?;
        }
        writeln!(out, "      </marking>")?;
    }
    writeln!(out, "    </finalmarkings>")
}
