//! Inferences in plain words.

use flowproof_model::words::list;
use flowproof_model::{Conclusion, ElementId, ElementKind, Policy, Sighting, Workflow};

/// The observer as the subject of a sentence.
pub fn observer(workflow: &Workflow, members: &[ElementId]) -> String {
    let is_party = |&member: &ElementId| workflow.elements[member].kind == ElementKind::Party;
    let name = |member: &ElementId| match is_party(member) {
        true => format!("\"{}\"", workflow.elements[*member].label()),
        false => format!("whoever sees {}", workflow.mention(*member)),
    };
    match members {
        [one] if is_party(one) => name(one),
        _ if !members.iter().any(is_party) => {
            format!("Whoever sees {}", list(members.iter().map(|&step| workflow.mention(step))))
        }
        _ => format!("The coalition of {}", list(members.iter().map(name))),
    }
}

/// A task, event or branch that may be secret.
pub fn secret(workflow: &Workflow, element: ElementId) -> String {
    let flow = workflow.diagram.sequence_flows.iter().find(|flow| flow.element == element);
    match flow {
        Some(flow) if workflow.elements[element].name.is_some() => {
            format!("branch \"{}\" of {}", workflow.elements[element].label(), workflow.mention(flow.source))
        }
        Some(flow) => {
            format!("the branch from {} to {}", workflow.mention(flow.source), workflow.mention(flow.target))
        }
        None => workflow.mention(element),
    }
}

/// That the secret does or does not take place, or is `started`, as a clause.
pub fn fact(workflow: &Workflow, element: ElementId, conclusion: Conclusion, started: bool) -> String {
    let is_branch = workflow.elements[element].kind == ElementKind::SequenceFlow;
    let verb = match (is_branch, conclusion) {
        (_, Conclusion::Proves) if started => "is started",
        (_, Conclusion::RulesOut) if started => "is not started",
        (true, Conclusion::Proves) => "is taken",
        (true, Conclusion::RulesOut) => "is not taken",
        (false, Conclusion::Proves) => "takes place",
        (false, Conclusion::RulesOut) => "does not take place",
    };
    format!("{} {verb}", secret(workflow, element))
}

/// A sighting as the object of "sees".
pub fn sighting(workflow: &Workflow, policy: &Policy, sighting: Sighting) -> String {
    match sighting {
        Sighting::Step(step) => workflow.mention(step),
        Sighting::Decision { at, branch: None, .. } => format!("the decision at {}", workflow.mention(at)),
        Sighting::Decision { at, branch: Some(branch), taken } => {
            let branch = match workflow.elements[branch].kind {
                ElementKind::SequenceFlow => secret(workflow, branch),
                _ => format!("the branch from {} to {}", workflow.mention(at), workflow.mention(branch)),
            };
            if taken { branch } else { format!("{branch} passed over") }
        }
        Sighting::Message { step, sent: true } => format!("the message from {}", workflow.mention(step)),
        Sighting::Message { step, sent: false } => {
            format!("its message taken by {}", workflow.mention(step))
        }
        Sighting::Wait { step, resource } => {
            format!("{} wait for \"{}\"", workflow.mention(step), policy.resources[resource].name)
        }
        Sighting::End => "the end of the case".into(),
    }
}

/// Why `seen` tells, as a clause. `alone` says that its last sighting does so whatever came before.
pub fn reason(workflow: &Workflow, policy: &Policy, seen: &[Sighting], alone: bool) -> String {
    let name = |it: &Sighting| sighting(workflow, policy, *it);
    match seen {
        [] | [Sighting::End] => "only then does the case end without any step that it sees".into(),
        [.., last] if alone => format!("it sees {} only then", name(last)),
        [last] => format!("it sees {} before anything else only then", name(last)),
        [.., before, Sighting::End] => {
            format!("after what it has seen up to {}, the case ends only then", name(before))
        }
        [.., before, last] if before == last => format!("only then does it see {} once more", name(last)),
        [.., before, last] => {
            format!("after what it has seen up to {}, {} comes next only then", name(before), name(last))
        }
    }
}
