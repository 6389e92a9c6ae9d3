//! The answers of `verify` for programs.

use flowproof_formats::automata::action;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{locations, outcome_name, reason, verdict_name};
use crate::timed::model::EdgeId;
use crate::timed::{Answer, Automata, Ending, Extremum, Question, Time, Trace, Verdict, Verification};

#[derive(Serialize)]
pub struct VerifyJson<'a> {
    pub model: &'a str,
    verdict: &'static str,
    /// `null` if the count was asked for but not found.
    #[serde(skip_serializing_if = "Option::is_none")]
    discrete_states: Option<Option<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<AnswerJson<'a>>,
    pub queries: Vec<AnswerJson<'a>>,
    warnings: Vec<String>,
    statistics: Value,
}

#[derive(Serialize)]
pub struct AnswerJson<'a> {
    pub query: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    comment: &'a str,
    #[serde(serialize_with = "verdict")]
    pub verdict: &'a Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    value: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    attained: Value,
    pub trace: Vec<StepJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Value>,
}

#[derive(Serialize)]
pub struct StepJson<'a> {
    delay: Value,
    pub time: Value,
    pub edges: Vec<EdgeJson<'a>>,
    variables: Map<String, Value>,
    clocks: Map<String, Value>,
}

#[derive(Serialize)]
pub struct EdgeJson<'a> {
    pub process: &'a str,
    pub source: &'a str,
    pub target: &'a str,
    #[serde(skip_serializing_if = "String::is_empty")]
    sync: String,
    #[serde(skip_serializing_if = "str::is_empty")]
    select: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// The answers to `questions`, as JSON.
pub fn verify_json<'a>(
    automata: &'a Automata,
    questions: &'a [Question],
    verification: &'a Verification,
) -> VerifyJson<'a> {
    let answers = questions.iter().zip(&verification.answers);
    let failed_count = verification.count.as_ref().filter(|_| verification.discrete_states.is_none());
    VerifyJson {
        model: automata.name(),
        verdict: outcome_name(verification.outcome()),
        discrete_states: verification.count.as_ref().map(|_| verification.discrete_states),
        count: failed_count.map(|count| answer(automata, "count", "", count)),
        queries: answers
            .map(|(question, it)| answer(automata, &question.text, &question.comment, it))
            .collect(),
        warnings: verification.warnings.iter().map(|warning| automata.located(warning)).collect(),
        statistics: json!({"visited": verification.statistics.visited, "stored": verification.statistics.stored}),
    }
}

fn answer<'a>(
    automata: &'a Automata,
    query: &'a str,
    comment: &'a str,
    answer: &'a Answer,
) -> AnswerJson<'a> {
    let each = |field: fn(&Extremum) -> Value| match &answer.values[..] {
        [] => Value::Null,
        [only] => field(only),
        several => several.iter().map(field).collect(),
    };
    AnswerJson {
        query,
        comment,
        verdict: &answer.verdict,
        reason: reason(automata, &answer.verdict),
        value: each(|extremum| match *extremum {
            Extremum::Reached(value) | Extremum::Approached(value) => value.into(),
            Extremum::Unbounded => Value::Null,
        }),
        attained: each(|extremum| matches!(extremum, Extremum::Reached(_)).into()),
        trace: answer.trace.as_ref().map(|trace| steps(automata, trace)).unwrap_or_default(),
        end: answer.trace.as_ref().map(|trace| end(automata, trace)),
    }
}

fn verdict<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(verdict_name(verdict))
}

/// A last delay is a step without edges.
fn steps<'a>(automata: &'a Automata, trace: &Trace) -> Vec<StepJson<'a>> {
    let mut now = Time::ZERO;
    let mut step = |delay, edges: &[EdgeId], changed: &[_], set: &[_]| {
        now = now + delay;
        let edges = edges.iter().map(|&id| edge(automata, id)).collect();
        StepJson {
            delay: time(delay),
            time: time(now),
            edges,
            variables: variables(changed),
            clocks: clocks(set),
        }
    };
    let mut steps: Vec<_> =
        trace.steps.iter().map(|it| step(it.delay, &it.edges, &it.variables, &it.clocks)).collect();
    if trace.last_delay != Time::ZERO {
        steps.push(step(trace.last_delay, &[], &[], &[]));
    }
    steps
}

fn edge(automata: &Automata, id: EdgeId) -> EdgeJson<'_> {
    let model = automata.model();
    let (process, edge) = (model.network.process(id.process), model.network.edge(id));
    EdgeJson {
        process: &process.name,
        source: &process.locations[edge.source.index()].name,
        target: &process.locations[edge.target.index()].name,
        sync: action(&model.network, id),
        select: model.selection(id),
        line: model.position(id).map(|at| at.line),
    }
}

fn end(automata: &Automata, trace: &Trace) -> Value {
    let places = locations(automata, &trace.end.locations).map(|(process, at)| (process.into(), at.into()));
    let mut end = json!({
        "time": time(trace.duration()),
        "locations": places.collect::<Map<_, _>>(),
        "variables": variables(&trace.end.variables),
        "clocks": clocks(&trace.end.clocks),
    });
    end["then"] = match trace.ending {
        Ending::Reached => Value::Null,
        Ending::Deadlock => "deadlock".into(),
        Ending::WaitsForever => "waits".into(),
        Ending::Loop { first, zeno } => {
            (end["loop_from"], end["zeno"]) = (first.into(), zeno.into());
            "loop".into()
        }
    };
    end
}

fn variables(values: &[(String, i32)]) -> Map<String, Value> {
    values.iter().map(|(name, value)| (name.clone(), (*value).into())).collect()
}

fn clocks(values: &[(String, Time)]) -> Map<String, Value> {
    values.iter().map(|(name, value)| (name.clone(), time(*value))).collect()
}

fn time(time: Time) -> Value {
    match time.fraction() {
        (whole, 1) if let Ok(whole) = i64::try_from(whole) => whole.into(),
        _ => time.to_f64().into(),
    }
}
