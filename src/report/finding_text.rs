//! A finding for people.

use flowproof_analysis::names::{distinct, list, mention, mention_task};
use flowproof_model::{Finding, Influence, Leak, Link, Witness, Workflow};
use flowproof_net::TransitionId;

use super::page::Page;
use crate::Process;

/// Of a longer run or chain only both ends are shown. JSON has all of it.
const MAX_STEPS: usize = 40;
const MAX_LINKS: usize = 8;

pub(super) fn write(page: &mut Page, process: &Process, finding: &Finding) {
    let workflow = process.workflow();
    let severity = if finding.rule.is_error() { "error" } else { "warning" };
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
    if let Some(leak) = &finding.leak {
        write_leak(page, workflow, leak);
    }
    write_witness(page, workflow, &finding.witness);
}

/// `link` as a clause.
pub(super) fn link_text(workflow: &Workflow, link: &Link) -> String {
    let verb = match link.kind {
        Influence::Causal => "waits for",
        Influence::Conflict => "competes with",
    };
    let [low, high, place] = [link.low, link.high, link.place].map(|element| mention(workflow, element));
    format!("{low} {verb} {high} at {place}")
}

fn write_leak(page: &mut Page, workflow: &Workflow, leak: &Leak) {
    if leak.chain.len() > 1 {
        page.line(2, "Each step reveals the one before it:");
        let links = leak.chain.iter().map(|link| link_text(workflow, link));
        ends(links.collect(), MAX_LINKS).iter().for_each(|link| page.line(3, link));
    }
    let others = |tasks: Vec<_>| list(tasks.into_iter().map(|task| mention_task(workflow, task)));
    let highs = distinct(leak.also.iter().map(|pair| pair.0).filter(|&task| task != leak.high));
    let lows = distinct(leak.also.iter().map(|pair| pair.1).filter(|&task| task != leak.low));
    if !highs.is_empty() {
        page.line(2, &format!("Also revealed in this way: {}.", others(highs)));
    }
    if !lows.is_empty() {
        page.line(2, &format!("Also able to tell in this way: {}.", others(lows)));
    }
}

fn write_witness(page: &mut Page, workflow: &Workflow, witness: &Witness) {
    let steps = |run: &[TransitionId]| -> Vec<String> {
        let shown = run.iter().filter_map(|&t| workflow.transitions[t].element);
        shown.map(|element| workflow.elements[element].label().to_owned()).collect()
    };
    let mut run = steps(&witness.run);
    if let Some((at, rival)) = witness.forgone
        && let Some(step) = run.get_mut(steps(&witness.run[..at]).len())
    {
        *step = format!("{step} (though {} was possible)", mention(workflow, rival));
    }
    let repeated = steps(&witness.cycle);
    let again = if run.is_empty() { "Again and again:" } else { "Then again and again:" };
    for (title, steps) in [("Run:", run), (again, repeated)] {
        if !steps.is_empty() {
            page.list(2, title, " ->", ends(steps, MAX_STEPS));
        }
    }
}

fn ends(mut items: Vec<String>, most: usize) -> Vec<String> {
    if items.len() > most + 1 {
        let hidden = items.len() - most;
        items.splice(most / 2..most / 2 + hidden, [format!("... {hidden} more ...")]);
    }
    items
}
