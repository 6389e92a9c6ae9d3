//! The answer of `disclosure`.

use flowproof_index::distinct;
use flowproof_model::words::count;
use flowproof_model::{Channel, Conclusion, ElementId, ElementKind, PartyId};
use serde::Serialize;

use super::text::{Page, printable};
use crate::Process;
use crate::secrets::{Cell, Disclosure, Insight, Row, Topic};

/// A longer name is cut in the table. The lines below it have all of it.
const MAX_NAME: usize = 44;
/// The width of a column, which its longest word sets.
const COLUMN: usize = 8;

#[derive(Serialize)]
pub struct DisclosureJson<'a> {
    pub model: &'a str,
    verdict: &'static str,
    parties: Vec<&'a str>,
    pub rows: Vec<RowJson<'a>>,
    assumptions: &'a [String],
    pub undecided: &'a [String],
}

#[derive(Serialize)]
pub struct RowJson<'a> {
    kind: &'static str,
    element: &'a str,
    name: &'a str,
    owner: Option<&'a str>,
    pub cells: Vec<CellJson<'a>>,
}

#[derive(Serialize)]
pub struct CellJson<'a> {
    pub party: &'a str,
    status: &'static str,
    pub learns: Vec<InsightJson<'a>>,
}

#[derive(Serialize)]
pub struct InsightJson<'a> {
    pub about: &'a str,
    channel: &'static str,
    conclusion: Option<&'static str>,
    step: Option<&'a str>,
    pub message: String,
}

fn insights(cell: &Cell) -> &[Insight] {
    if let Cell::Learns(insights) = cell { insights } else { &[] }
}

/// What each party of `process` learns, as JSON.
pub fn disclosure_json<'a>(process: &'a Process, disclosure: &'a Disclosure) -> DisclosureJson<'a> {
    let workflow = process.workflow();
    let id = |element: ElementId| workflow.elements[element].id.as_str();
    let party = |party: PartyId| workflow.party_element(party).id.as_str();
    let insight = |it: &'a Insight| InsightJson {
        about: id(it.about),
        channel: it.channel.name(),
        conclusion: it.conclusion.map(Conclusion::name),
        step: it.step.map(id),
        message: format!("{}: {}", it.fact, it.reason),
    };
    let cell = |(cell, &observer): (&'a Cell, &PartyId)| CellJson {
        party: party(observer),
        status: match cell {
            Cell::Own => "own",
            Cell::Nothing => "nothing",
            Cell::Unknown => "unknown",
            Cell::Learns(_) => "learns",
        },
        learns: insights(cell).iter().map(insight).collect(),
    };
    let row = |row: &'a Row| RowJson {
        kind: match row.topic {
            Topic::Task => "task",
            Topic::Decision => "decision",
            Topic::Data => "data",
        },
        element: id(row.element),
        name: workflow.elements[row.element].label(),
        owner: row.owner.map(party),
        cells: row.cells.iter().zip(&disclosure.parties).map(cell).collect(),
    };
    DisclosureJson {
        model: process.name(),
        verdict: disclosure.verdict().name(),
        parties: disclosure.parties.iter().copied().map(party).collect(),
        rows: disclosure.rows.iter().map(row).collect(),
        assumptions: &disclosure.assumptions,
        undecided: &disclosure.undecided,
    }
}

/// The word for a cell, and what it means.
pub(super) fn word(topic: Topic, cell: &Cell) -> (&'static str, &'static str) {
    let has = |conclusion| insights(cell).iter().any(|it| it.conclusion == Some(conclusion));
    match (cell, topic, has(Conclusion::Proves), has(Conclusion::RulesOut)) {
        (Cell::Own, ..) => ("own", "its own"),
        (Cell::Nothing, ..) => ("-", "learns nothing"),
        (Cell::Unknown, ..) => ("?", "undecided"),
        (_, Topic::Data, ..) => ("reads", "reads it, or something made from it"),
        (_, Topic::Decision, true, _) => ("which", "can tell that a branch is taken"),
        (_, Topic::Decision, ..) => ("not one", "can rule a branch out"),
        (_, _, true, true) => ("either", "can tell that it takes place, and that it does not"),
        (_, _, true, _) => ("if so", "can tell that it takes place"),
        _ => ("if not", "can tell that it does not take place"),
    }
}

/// The same as a table, with how each party learns below it.
pub fn disclosure_text(process: &Process, disclosure: &Disclosure) -> String {
    let (workflow, Disclosure { parties, rows, .. }) = (process.workflow(), disclosure);
    let learnt = rows.iter().filter(|row| row.cells.iter().any(|cell| !insights(cell).is_empty())).count();
    let summary = match (parties.len(), rows.len()) {
        (0, _) => "there are no parties: draw lanes or pools, or name them in [performers]".into(),
        (_, 0) => "no party has an optional task, a decision or data that another could learn".into(),
        _ if !disclosure.undecided.is_empty() => {
            format!("UNKNOWN, the table is incomplete; {learnt} found to get out")
        }
        (_, all) => format!("other parties can learn {learnt} of {}", count(all, "thing")),
    };
    let mut page = Page::titled(process.name(), &summary);
    if rows.is_empty() {
        return page.finish(&disclosure.undecided, &[]);
    }
    page.gap();
    let label = |party: &PartyId| workflow.party_element(*party).label();
    for (number, party) in (1..).zip(parties) {
        let parent =
            workflow.parties[*party].parent.map(|it| format!(", in {}", label(&it))).unwrap_or_default();
        page.line(1, &format!("({number}) {}{parent}", label(party)));
    }
    let name = |row: &Row| {
        let title = workflow.title(row.element);
        let name = printable(&title);
        let is_long = name.chars().count() > MAX_NAME;
        if is_long {
            name.chars().take(MAX_NAME - 3).chain("...".chars()).collect()
        } else {
            name.into_owned()
        }
    };
    let width = rows.iter().map(|row| name(row).chars().count()).max().unwrap_or(0).max(14);
    let line = |first: &str, width: usize, words: &mut dyn Iterator<Item = String>| {
        words
            .fold(format!("{first:width$}  "), |line, word| format!("{line}{word:COLUMN$}"))
            .trim_end()
            .to_owned()
    };
    let mut legend = Vec::new();
    for section in rows.chunk_by(|a, b| a.topic == b.topic) {
        let title = ["Optional tasks", "Decisions", "Data"][section[0].topic as usize];
        page.gap();
        page.line(1, &line(title, width + 2, &mut (1..=parties.len()).map(|number| format!("({number})"))));
        for row in section {
            let words = Vec::from_iter(row.cells.iter().map(|cell| word(row.topic, cell)));
            page.line(2, &line(&name(row), width, &mut words.iter().map(|it| it.0.into())));
            legend.extend(words.into_iter().filter(|it| it.0 != "own"));
        }
    }
    page.gap();
    let legend = distinct(legend);
    page.list(1, "Key:", ";", legend.iter().map(|(word, meaning)| format!("\"{word}\" {meaning}")));
    for (at, party) in parties.iter().enumerate() {
        let shown = Vec::from_iter(rows.iter().filter_map(|row| clearest(insights(&row.cells[at]))));
        if !shown.is_empty() {
            page.gap();
            page.line(1, &format!("({}) \"{}\" can tell", at + 1, label(party)));
        }
        for (channel, reason) in distinct(shown.iter().map(|it| (it.channel, &it.reason))) {
            let (mut tasks, mut others): (Vec<&Insight>, Vec<_>) =
                shown.iter().filter(|it| it.reason == *reason).partition(|it| {
                    it.conclusion == Some(Conclusion::Proves)
                        && workflow.elements[it.about].kind == ElementKind::Task
                });
            if tasks.len() > 1 {
                let names = tasks.iter().map(|it| format!("{},", workflow.mention(it.about)));
                page.list(2, "that these take place:", "", names);
            } else {
                others.splice(..0, tasks.pop());
            }
            for Insight { fact, conclusion, .. } in others {
                page.line(2, &format!("{}{fact},", if conclusion.is_some() { "that " } else { "" }));
            }
            page.line(3, &format!("since {reason} ({}).", channel.name()));
        }
    }
    page.gap();
    page.finish(&disclosure.undecided, &disclosure.assumptions)
}

/// The one to show of a cell's insights: a proof before an exclusion, and a step before the end of the case.
fn clearest(insights: &[Insight]) -> Option<&Insight> {
    insights
        .iter()
        .min_by_key(|it| (it.conclusion, it.step.is_none(), it.channel != Channel::Choice, it.reason.len()))
}
