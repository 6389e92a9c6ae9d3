//! A finding for people.

use flowproof_model::{Details, Finding, Witness, Workflow};
use flowproof_net::TransitionId;

use super::{data, deadline, interference, isolation, secret};
use crate::Process;
use crate::report::text::{MAX_STEPS, Page, ends};

pub fn write_finding(page: &mut Page, process: &Process, finding: &Finding) {
    let workflow = process.workflow();
    let severity = finding.rule.severity();
    page.gap();
    page.line(1, &format!("{severity}[{}]: {}", finding.rule.id(), finding.message));
    if let Some(element) = finding.elements.first().map(|&element| &workflow.elements[element]) {
        page.line(
            2,
            &format!("At: {}:{}", element.file.as_deref().unwrap_or(process.name()), element.position.line),
        );
    }
    if let Some(cause) = &finding.cause {
        page.line(2, &format!("Likely cause: {cause}"));
    }
    match &finding.details {
        Details::None | Details::Resource(_) => {}
        Details::Deadline(span) => return deadline::write_missed(page, workflow, span),
        Details::Secret(inference) => return secret::write(page, process, finding, inference),
        Details::Data(breach) => data::write(page, workflow, breach),
        Details::Isolation(exposure) => return isolation::write(page, workflow, exposure),
        Details::Interference(leak) => interference::write(page, workflow, leak),
    }
    write_witness(page, workflow, &finding.witness);
}

fn write_witness(page: &mut Page, workflow: &Workflow, witness: &Witness) {
    let merges = workflow.nameless_merges();
    let steps = |run: &[TransitionId]| -> Vec<String> {
        let shown = run.iter().filter_map(|&t| workflow.transitions[t].element);
        shown.filter(|it| merges.binary_search(it).is_err()).map(|it| workflow.title(it).into()).collect()
    };
    let mut run = steps(&witness.run);
    if let Some((at, rival)) = witness.forgone
        && let Some(step) = run.get_mut(steps(&witness.run[..at]).len())
    {
        *step = format!("{step} (though {} was possible)", workflow.mention(rival));
    }
    let repeated = steps(&witness.cycle);
    let again = if run.is_empty() { "Again and again:" } else { "Then again and again:" };
    for (title, steps) in [("Run:", run), (again, repeated)] {
        if !steps.is_empty() {
            page.list(2, title, " ->", ends(steps, MAX_STEPS));
        }
    }
}
