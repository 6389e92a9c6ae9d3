//! The decision diagram of all valid assessments, drawn as in Fig. 4 of Lehmann and Lohmann's paper.

use flowproof_formats::dot::quote;

use crate::assessment::{Decision, Target};
use crate::{Assessment, Process};

/// A node names at most this many of the tasks that share its level.
const MAX_NAMES: usize = 6;

/// The diagram as DOT, unless the valid assessments are undecided. With two levels a solid arrow is high and a
/// dashed one low; with more, arrows carry the names of their levels.
pub fn diagram_dot(process: &Process, assessment: &Assessment) -> Option<String> {
    let (root, decisions) = match &assessment.diagram {
        Some(diagram) => diagram.reduced(),
        None if assessment.clashes.is_empty() => return None,
        None => (Target::Invalid, Vec::new()),
    };
    let lattice = &process.policy().lattice;
    let two_levels = lattice.levels().len() == 2;
    let mut lines = vec!["digraph assessments {".to_owned()];
    if two_levels {
        let legend =
            format!("solid: {}, dashed: {}", lattice.name(lattice.top()), lattice.name(lattice.bottom()));
        lines.push(format!("  label={};", quote(&legend)));
    }
    for end in [Target::Valid, Target::Invalid] {
        if root == end || decisions.iter().any(|decision| decision.branches.contains(&end)) {
            lines.push(format!("  {} [shape=box];", node(end)));
        }
    }
    for (index, decision) in decisions.iter().enumerate().rev() {
        let from = node(Target::Decision(index));
        lines.push(format!("  {from} [label={}];", quote(&label(process, decision))));
        for (level, &to) in decision.branches.entries() {
            let style = match two_levels {
                true if level == lattice.top() => "style=solid".to_owned(),
                true => "style=dashed".to_owned(),
                false => format!("label={}", quote(lattice.name(level))),
            };
            lines.push(format!("  {from} -> {} [{style}];", node(to)));
        }
    }
    Some(lines.join("\n") + "\n}\n")
}

fn node(target: Target) -> String {
    match target {
        Target::Valid => "valid".to_owned(),
        Target::Invalid => "invalid".to_owned(),
        Target::Decision(index) => format!("n{index}"),
    }
}

fn label(process: &Process, decision: &Decision) -> String {
    let names = decision
        .tasks
        .iter()
        .take(MAX_NAMES)
        .map(|&task| process.workflow().task_element(task).label().to_owned());
    let more = decision
        .tasks
        .len()
        .checked_sub(MAX_NAMES)
        .filter(|&more| more > 0)
        .map(|more| format!("and {more} more"));
    names.chain(more).collect::<Vec<_>>().join("\n")
}
