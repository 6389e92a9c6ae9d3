//! Writes the subset of the format that LoLA 1, LoLA 2 and Anica all read.

use std::fmt::Write as _;

use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Policy, Preset, Workflow};
use flowproof_net::Arc;

use super::lexer::is_delimiter;
use super::{CLOSING, OPENINGS, RECORD};
use crate::plain::{Export, presets};

/// Writes the net of a workflow, with the policy's labels.
pub fn write(workflow: &Workflow, policy: &Policy) -> Result<String, Diagnostic> {
    let net = &workflow.net;
    let (labels, between) = presets(policy);
    if let Some(&task) = between.first() {
        let name = quoted(workflow.task_element(task).label());
        return Err(Diagnostic::new(format!(
            "LoLA's format has no level between LOW and HIGH, which {name} needs"
        )));
    }
    for place in net.places() {
        for (kind, users) in [("inhibitor", net.inhibited_by(place)), ("reset", net.resetters(place))] {
            if !users.is_empty() {
                let name = quoted(workflow.place_element(place).label());
                let message = format!("LoLA's format has no {kind} arcs, and the net has one at {name}");
                return Err(Diagnostic::new(message).with_help("PNML can hold them"));
            }
        }
    }

    let mut export = Export::new(workflow, legal_name);
    // A task without transitions has nowhere else to keep its label.
    export.presets.clone_from(&labels);
    workflow.transitions.iter().filter_map(|it| it.task).for_each(|task| export.presets[task] = None);

    let multiset = |arcs: &[Arc]| {
        arcs.iter()
            .map(|arc| format!("{}:{}", export.places[arc.place], arc.weight))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let marked = net.initial().entries().filter(|&(_, &tokens)| tokens > 0);
    let marking: Vec<_> = marked.map(|(place, &weight)| Arc { place, weight }).collect();
    let mut text =
        format!("PLACE\n  {};\n\nMARKING\n  {};\n", export.places.join(",\n  "), multiset(&marking));
    for (t, transition) in workflow.transitions.entries() {
        let label = match transition.task.and_then(|task| labels[task]) {
            Some(Preset::High) => " HIGH",
            Some(Preset::Low) => " LOW",
            Some(Preset::Declassify) => " DOWN",
            None => "",
        };
        let (name, inputs, outputs) =
            (&export.transitions[t], multiset(net.inputs(t)), multiset(net.outputs(t)));
        let _ = write!(text, "\nTRANSITION {name}{label}\n  CONSUME {inputs};\n  PRODUCE {outputs};\n");
    }
    let file = |record: &str| {
        let comment =
            |line: &str| format!("{RECORD}{}}}\n", line.replace('{', "&#123;").replace('}', "&#125;"));
        format!("{}\n{}\n{text}\n{CLOSING}\n", OPENINGS[0], record.lines().map(comment).collect::<String>())
    };
    export.with_record(file, super::read)
}

/// The words that one of the three programs reserves.
const KEYWORDS: &str = "ALL ALLPATH ALWAYS ANALYSE AND ARRAY AUTOMATON BEGIN BOOLEAN CASE CONSTANT CONSUME \
    DO DOWN ELSE END ENUMERATE EVENTUALLY EXISTS EXIT EXPATH FAIR FALSE FINAL FOR FORMULA FUNCTION GENERATOR GUARD \
    HIGH IF INITIALMARKING LOW MARKING MOD NEXTSTEP NOT OF OR PATH PLACE PRODUCE RECORD REPEAT RETURN SAFE SORT \
    STATE STRONG SWITCH THEN TO TRANSITION TRUE UNTIL VAR WEAK WHILE";

fn legal_name(id: &str) -> String {
    let legal = id.replace(
        |c: char| c.is_control() || c.is_whitespace() || (c.is_ascii() && is_delimiter(c as u8)),
        "_",
    );
    let is_word = legal.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_keyword =
        legal.bytes().all(|byte| byte.is_ascii_uppercase()) && KEYWORDS.split(' ').any(|it| it == legal);
    if is_word && !is_keyword { legal } else { format!("_{legal}") }
}
