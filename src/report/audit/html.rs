//! An audit as a page with plots.

use flowproof_model::words::count;
use flowproof_model::{Channel, Interval};

use super::{case_names, deadlines, headline, overview, punctuality, severity, strength, witness};
use crate::audit::{Audit, Bar, Details, Finding, Measure, Tally};
use crate::report::html::{Html, Markup, Series, bars, columns};
use crate::report::text::{MAX_STEPS, ends};

const MAX_ACTIVITIES: usize = 40;

/// The result of an audit, as a page that needs no other file.
pub fn audit_html(audit: &Audit<'_>) -> String {
    let observed = &audit.observed;
    let verdict = if super::is_unjudged(audit) { "no policy" } else { audit.verdict().name() };
    let mut page = Html::new(audit.log.name(), verdict, &headline(audit));
    overview(audit).iter().for_each(|sentence| page.text("p", sentence));
    if !observed.findings.is_empty() {
        page.text("h2", "What the cases show");
        observed.findings.iter().for_each(|it| finding(&mut page, audit, it));
    }
    if !audit.possible.is_empty() {
        page.text("h2", "What the workflow allows, and no case is known to show");
    }
    for possible in &audit.possible {
        page.card("warning", &format!("warning: {}", possible.rule.id()), |page| {
            page.text("p", &possible.message)
        });
    }
    channels(&mut page, audit);
    if !observed.deadlines.is_empty() {
        page.text("h2", "Deadlines");
    }
    for (deadline, result) in deadlines(audit) {
        let Some(title) = punctuality(audit, deadline, result) else { continue };
        let tallies = result.histogram.iter().map(|bin| bin.1);
        let series = [
            series("in time", tallies.clone().map(Tally::no), 1.0),
            series("late", tallies.map(|it| it.yes), 1.0),
        ];
        page.markup(&columns(&title, &bins(result.histogram.iter().map(|bin| bin.0)), &series, ""));
    }
    log(&mut page, audit);
    page.finish(&observed.undecided, &observed.assumptions)
}

fn finding(page: &mut Html, audit: &Audit<'_>, finding: &Finding) {
    page.card(
        severity(finding),
        &format!("{}: {}", severity(finding), finding.details.rule().id()),
        |page| {
            page.text("p", &finding.message);
            match finding.details {
                Details::Secret { measure: Some(measure), .. } | Details::Isolation { measure, .. } => {
                    page.markup(&plot(&audit.observed.channels[measure]));
                }
                Details::Data(_, ref breach) if !breach.data.is_empty() => {
                    let path: Vec<_> =
                        breach.path.iter().map(|&it| audit.process.workflow().elements[it].label()).collect();
                    page.text("p", &format!("Path: {}", path.join(" → ")));
                }
                _ => {}
            }
            let names: Vec<_> = case_names(audit, finding).collect();
            let steps = witness(audit, finding);
            if let Some((first, last)) = names.first().zip(steps.last()) {
                let run = steps.iter().map(|step| audit.log.events().activities[step.activity].text.clone());
                let run = ends(run.collect(), MAX_STEPS).join(" → ");
                page.text("p", &format!("Run of {first}, up to line {}: {run}", last.line));
            }
            page.folded(&count(names.len(), "case"), &names.join(", "));
        },
    );
}

fn channels(page: &mut Html, audit: &Audit<'_>) {
    let observed = &audit.observed;
    if observed.channels.is_empty() {
        return;
    }
    page.text("h2", if observed.is_survey { "Strongest channels" } else { "Channels" });
    let row = |it: &Measure| {
        [it.hidden.clone(), it.observer.clone(), it.channel.name().into(), strength(it)].map(Markup::from)
    };
    page.table(["Hidden", "Observer", "Channel", "Gives away"], observed.channels.iter().map(row));
    // A leak that was tested has its plot in its finding.
    for measure in
        observed.channels.iter().filter(|it| !it.bars.is_empty() && (observed.is_survey || !it.is_leak))
    {
        let title = format!("{} to {} by {}", measure.hidden, measure.observer, measure.channel.name());
        page.card("note", &title, |page| {
            page.text("p", &measure.rule().unwrap_or_else(|| "Chance explains the differences.".into()));
            page.markup(&plot(measure));
        });
    }
}

/// The distribution of the most telling sign with the hidden thing, beside that without it.
fn plot(measure: &Measure) -> Markup {
    let (tallies, overall) = (measure.bars.iter().map(|bar| bar.1), measure.overall);
    let units = if measure.channel == Channel::Contention { "waits" } else { "cases" };
    let name = |word, count| format!("{count} {units} {word} {}", measure.hidden);
    let series = [
        series(
            &name("without", overall.no()),
            tallies.clone().map(Tally::no),
            100.0 / f64::from(overall.no().max(1)),
        ),
        series(&name("with", overall.yes), tallies.map(|it| it.yes), 100.0 / f64::from(overall.yes.max(1))),
    ];
    let (mut labels, mut ranges) = (Vec::new(), Vec::new());
    for (bar, _) in &measure.bars {
        match bar {
            Bar::Category(label) => labels.push(label.clone()),
            Bar::Time(range) => ranges.push(*range),
        }
    }
    match labels.is_empty() {
        true => columns(&measure.title, &bins(ranges), &series, "%"),
        false => bars(&measure.title, &labels, &series, "%"),
    }
}

fn log(page: &mut Html, audit: &Audit<'_>) {
    let summary = &audit.observed.summary;
    page.text("h2", "The log");
    if !summary.histogram.is_empty() {
        let cases = series("cases", summary.histogram.iter().map(|bin| bin.1.all), 1.0);
        page.markup(&columns(
            "Cases by their duration",
            &bins(summary.histogram.iter().map(|it| it.0)),
            &[cases],
            "",
        ));
    }
    let mut activities: Vec<_> = summary.activities.entries().filter(|(_, it)| it.steps > 0).collect();
    activities.sort_by_key(|(_, activity)| std::cmp::Reverse(activity.steps));
    let title = if activities.len() > MAX_ACTIVITIES {
        "Steps of the commonest activities"
    } else {
        "Steps of each activity"
    };
    activities.truncate(MAX_ACTIVITIES);
    let names: Vec<_> =
        activities.iter().map(|&(id, _)| audit.log.events().activities[id].text.clone()).collect();
    page.markup(&bars(
        title,
        &names,
        &[series("steps", activities.iter().map(|it| it.1.steps as u32), 1.0)],
        "",
    ));
}

fn series(name: &str, counts: impl Iterator<Item = u32>, scale: f64) -> Series {
    Series { name: name.to_owned(), values: counts.map(|count| f64::from(count) * scale).collect() }
}

fn bins(ranges: impl IntoIterator<Item = Interval>) -> Vec<(String, String)> {
    ranges.into_iter().map(|range| (range.least.to_string(), range.to_string())).collect()
}
