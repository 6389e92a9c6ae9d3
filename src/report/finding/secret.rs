//! What a `secret` finding adds, as JSON and as text.

use flowproof_analysis::secrets::wording;
use flowproof_index::Id;
use flowproof_model::words::list;
use flowproof_model::{
    Conclusion, Deadline, DeadlineId, ElementId, ElementKind, Finding, Gap, Grounds, Inference, Instance,
    Sighting, Workflow,
};
use flowproof_net::TransitionId;
use serde::Serialize;

use crate::Process;
use crate::report::text::{MAX_STEPS, Page, ends};

#[derive(Serialize)]
pub struct InferenceJson<'a> {
    task: &'a str,
    observer: Vec<&'a str>,
    channel: &'static str,
    conclusion: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    started: bool,
    /// `null` stands for the end of the case, here and in `seen` and `also`.
    step: Option<&'a str>,
    seen: Vec<Option<&'a str>>,
    also: Vec<Option<&'a str>>,
    #[serde(flatten)]
    grounds: GroundsJson<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum GroundsJson<'a> {
    Order {
        contrast: Vec<&'a str>,
    },
    OtherCase {
        both_cases: Vec<(&'static str, &'a str)>,
    },
    Data {
        data: Option<&'a str>,
        path: Vec<&'a str>,
    },
    Time {
        from: Option<&'a str>,
        to: Option<&'a str>,
        interval: IntervalJson,
        remedy: Option<RemedyJson<'a>>,
    },
}

#[derive(Serialize)]
struct IntervalJson {
    least: f64,
    most: Option<f64>,
    least_open: bool,
    most_open: bool,
}

#[derive(Serialize)]
struct RemedyJson<'a> {
    hold: &'a str,
    after: &'a str,
    not_before: f64,
    breaks_deadlines: Option<Vec<usize>>,
}

fn shown<'a>(workflow: &'a Workflow, run: &'a [TransitionId]) -> impl Iterator<Item = ElementId> + 'a {
    run.iter().filter_map(|&t| workflow.transitions[t].element)
}

fn of_both<'a>(
    workflow: &'a Workflow,
    run: &'a [(Instance, TransitionId)],
) -> impl Iterator<Item = (Instance, ElementId)> + 'a {
    run.iter().filter_map(|&(case, t)| Some((case, workflow.transitions[t].element?)))
}

pub fn json<'a>(workflow: &'a Workflow, inference: &'a Inference) -> InferenceJson<'a> {
    let id = |element: ElementId| workflow.elements[element].id.as_str();
    let step = |sighting: &Sighting| sighting.step().map(id);
    InferenceJson {
        task: id(inference.task),
        observer: inference.observer.iter().copied().map(id).collect(),
        channel: inference.channel.name(),
        conclusion: inference.conclusion.name(),
        started: inference.started,
        step: inference.step().map(id),
        seen: inference.seen.iter().map(step).collect(),
        also: inference.also.iter().map(step).collect(),
        grounds: match &inference.grounds {
            Grounds::Order { contrast } => {
                GroundsJson::Order { contrast: shown(workflow, contrast).map(id).collect() }
            }
            Grounds::OtherCase { run } => GroundsJson::OtherCase {
                both_cases: of_both(workflow, run).map(|(case, step)| (case.name(), id(step))).collect(),
            },
            Grounds::Data { item, path } => GroundsJson::Data {
                data: item.map(|item| workflow.item_element(item).id.as_str()),
                path: path.iter().copied().map(id).collect(),
            },
            Grounds::Time(Gap { from, to, interval, open, remedy }) => GroundsJson::Time {
                from: step(&inference.seen[*from]),
                to: step(&inference.seen[*to]),
                interval: IntervalJson {
                    least: interval.least.seconds(),
                    most: interval.most.map(|most| most.seconds()),
                    least_open: open.0,
                    most_open: open.1,
                },
                remedy: remedy.as_ref().map(|remedy| RemedyJson {
                    hold: id(remedy.step),
                    after: id(remedy.after),
                    not_before: remedy.not_before.seconds(),
                    breaks_deadlines: remedy
                        .breaks
                        .as_ref()
                        .map(|all| all.iter().map(|it| it.index()).collect()),
                }),
            },
        },
    }
}

/// A sighting as one item of a list.
fn brief(process: &Process, sighting: Sighting) -> String {
    let label = |element: ElementId| process.workflow().title(element);
    match sighting {
        Sighting::Step(step) => label(step).into(),
        Sighting::Decision { at, branch: Some(branch), taken } => {
            format!("{} ({}{})", label(at), if taken { "" } else { "not " }, label(branch))
        }
        Sighting::Decision { at, .. } => label(at).into(),
        Sighting::Message { step, .. } => format!("{} (message)", label(step)),
        Sighting::Wait { step, resource } => {
            format!("{} (waits for {})", label(step), process.policy().resources[resource].name)
        }
        Sighting::End => "(end of case)".into(),
    }
}

/// Writes the runs too, since their titles say what holds in them.
pub fn write(page: &mut Page, process: &Process, finding: &Finding, inference: &Inference) {
    let workflow = process.workflow();
    let label = |element: ElementId| workflow.title(element).into_owned();
    let mut steps = |title: &str, steps: Vec<String>| {
        if !steps.is_empty() {
            page.list(2, title, " ->", ends(steps, MAX_STEPS));
        }
    };
    let title =
        |conclusion| if conclusion == Conclusion::Proves { "Run with it:" } else { "Run without it:" };
    // The id of a gateway without a name says nothing to a reader.
    let is_named = |&step: &ElementId| {
        let element = &workflow.elements[step];
        element.name.is_some() || element.kind == ElementKind::Task
    };
    let run = |run| shown(workflow, run).filter(is_named).map(label).collect();
    match &inference.grounds {
        Grounds::Data { path, .. } => steps("Path:", path.iter().copied().map(label).collect()),
        _ => steps("Seen:", inference.seen.iter().map(|&it| brief(process, it)).collect()),
    }
    if let Grounds::OtherCase { run } = &inference.grounds {
        let marked =
            of_both(workflow, run).map(|(case, step)| format!("{} ({})", label(step), case.letter()));
        steps("Run of the other case (H) and its own (L):", marked.collect());
    } else {
        steps(title(inference.conclusion), run(&finding.witness.run));
    }
    if let Grounds::Order { contrast } = &inference.grounds {
        steps(title(inference.conclusion.opposite()), run(contrast));
    }
    if !inference.also.is_empty() {
        let others = inference.also.iter().map(|&it| wording::sighting(workflow, process.policy(), it));
        page.line(2, &format!("In other runs it can tell from {}.", list(others)));
    }
    if let Grounds::Time(gap) = &inference.grounds {
        page.line(2, &remedy(process, gap));
    }
    let last = shown(workflow, &finding.witness.run).last();
    if last.is_some_and(|step| workflow.diagram.failures.contains(&step)) {
        page.line(2, "The run ends in a fault that nothing handles. `unhandled_faults = false` in the policy leaves such runs out.");
    }
    if inference.step().is_none() {
        page.line(2, "If the observer cannot see when a case ends, add a [[secret.accept]] with step = \"end of case\".");
    }
}

fn remedy(process: &Process, gap: &Gap) -> String {
    let Some(remedy) = &gap.remedy else { return "No single delay was found that closes this.".into() };
    let (workflow, deadlines) = (process.workflow(), &process.policy().timing.deadlines);
    let name = |&at: &DeadlineId| {
        let Deadline { from, to, limit, .. } = &deadlines[at];
        format!("{limit} {}", workflow.mention_span(from.first().copied(), to.first().copied()))
    };
    let effect = match remedy.breaks.as_deref() {
        None => " Whether that breaks a deadline is undecided.".into(),
        Some([]) if deadlines.is_empty() => String::new(),
        Some([]) => " Every deadline that is met stays met.".into(),
        Some(broken) => format!(" That breaks the deadline of {}.", list(broken.iter().map(name))),
    };
    let [step, after] = [remedy.step, remedy.after].map(|element| workflow.mention(element));
    format!("Holding back {step} until {} after {after} closes this.{effect}", remedy.not_before)
}
