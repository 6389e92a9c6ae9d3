//! Why a task stays in house, as JSON and as text.

use flowproof_analysis::secrets::{Ground, Kept, wording};
use flowproof_model::Workflow;
use flowproof_model::words::list;
use serde::Serialize;

use crate::report::json::task_id;

#[derive(Serialize)]
pub struct KeptJson<'a> {
    pub task: &'a str,
    reason: &'static str,
    pub message: String,
    with: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    channel: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    data: Vec<&'a str>,
}

pub(super) fn json<'a>(workflow: &'a Workflow, kept: &Kept) -> KeptJson<'a> {
    let (reason, inferred, items) = match kept.ground {
        Ground::Infers { secret, channel, .. } => ("secret", Some((secret, channel)), Vec::new()),
        Ground::Reads(item) => ("read-up", None, vec![item]),
        Ground::Wall(a, b) => ("chinese-wall", None, vec![a, b]),
        Ground::Separate => ("duty", None, Vec::new()),
        Ground::Tied => ("tied", None, Vec::new()),
        Ground::Cheaper => ("cost", None, Vec::new()),
    };
    KeptJson {
        task: task_id(workflow, kept.task),
        reason,
        message: sentence(workflow, kept),
        with: kept.with.iter().map(|&task| task_id(workflow, task)).collect(),
        secret: inferred.map(|it| workflow.elements[it.0].id.as_str()),
        channel: inferred.map(|it| it.1.name()),
        data: items.into_iter().map(|item| workflow.item_element(item).id.as_str()).collect(),
    }
}

pub(super) fn sentence(workflow: &Workflow, kept: &Kept) -> String {
    let item = |item| workflow.mention(workflow.diagram.items[item].element);
    let others = list(kept.with.iter().map(|&task| workflow.mention_task(task)));
    let together = if others.is_empty() { others } else { format!("together with {others}, ") };
    let why = match kept.ground {
        Ground::Infers { secret, .. } if secret == workflow.tasks[kept.task].element => {
            "it is a secret".into()
        }
        Ground::Infers { secret, channel, conclusion } => {
            let fact = wording::fact(workflow, secret, conclusion, false);
            format!("{together}it would tell the provider that {fact}, by {}", channel.name())
        }
        Ground::Reads(read) => format!("the provider would learn {}", item(read)),
        Ground::Wall(a, b) => {
            format!("{together}it would show the provider both {} and {}", item(a), item(b))
        }
        Ground::Separate => format!("{together}it would break a separation of duty"),
        Ground::Tied => "its level or a binding of duty ties it to what stays".into(),
        Ground::Cheaper => "it costs less in house".into(),
    };
    format!("{}: {why}.", workflow.mention_task(kept.task))
}
