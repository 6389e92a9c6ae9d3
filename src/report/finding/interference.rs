//! What an `interference` finding adds, as JSON and as text.

use flowproof_index::distinct;
use flowproof_model::words::list;
use flowproof_model::{Influence, Leak, Link, TaskId, Workflow};
use serde::Serialize;

use crate::report::json::task_id;
use crate::report::text::{Page, ends};

/// Of a longer chain only both ends are shown. JSON has all of it.
const MAX_LINKS: usize = 8;

#[derive(Serialize)]
pub struct LeakJson<'a> {
    high: &'a str,
    low: &'a str,
    chain: Vec<LinkJson<'a>>,
    also: Vec<Pair<'a>>,
}

#[derive(Serialize)]
struct Pair<'a> {
    high: &'a str,
    low: &'a str,
}

#[derive(Serialize)]
pub struct LinkJson<'a> {
    kind: &'static str,
    place: &'a str,
    high: &'a str,
    low: &'a str,
}

pub fn link<'a>(workflow: &'a Workflow, link: &Link) -> LinkJson<'a> {
    let [place, high, low] =
        [link.place, link.high, link.low].map(|element| workflow.elements[element].id.as_str());
    LinkJson { kind: link.kind.name(), place, high, low }
}

pub fn json<'a>(workflow: &'a Workflow, leak: &Leak) -> LeakJson<'a> {
    let pair =
        |&(high, low): &(TaskId, TaskId)| Pair { high: task_id(workflow, high), low: task_id(workflow, low) };
    LeakJson {
        high: task_id(workflow, leak.high),
        low: task_id(workflow, leak.low),
        chain: leak.chain.iter().map(|each| link(workflow, each)).collect(),
        also: leak.also.iter().map(pair).collect(),
    }
}

/// `link` as a clause.
pub fn link_text(workflow: &Workflow, link: &Link) -> String {
    let verb = match link.kind {
        Influence::Causal => "waits for",
        Influence::Conflict => "competes with",
    };
    let [low, high, place] = [link.low, link.high, link.place].map(|element| workflow.mention(element));
    format!("{low} {verb} {high} at {place}")
}

pub fn write(page: &mut Page, workflow: &Workflow, leak: &Leak) {
    if leak.chain.len() > 1 {
        page.line(2, "Each step reveals the one before it:");
        let links = leak.chain.iter().map(|link| link_text(workflow, link));
        ends(links.collect(), MAX_LINKS).iter().for_each(|link| page.line(3, link));
    }
    let others = |tasks: Vec<_>| list(tasks.into_iter().map(|task| workflow.mention_task(task)));
    let highs = distinct(leak.also.iter().map(|pair| pair.0).filter(|&task| task != leak.high));
    let lows = distinct(leak.also.iter().map(|pair| pair.1).filter(|&task| task != leak.low));
    if !highs.is_empty() {
        page.line(2, &format!("Also revealed in this way: {}.", others(highs)));
    }
    if !lows.is_empty() {
        page.line(2, &format!("Also able to tell in this way: {}.", others(lows)));
    }
}
