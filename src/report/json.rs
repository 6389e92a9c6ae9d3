//! What the JSON reports share.

use flowproof_model::{Duration, TaskId, Workflow};
use serde_json::Number;

/// One object on one line.
pub(super) fn json_line(object: &impl serde::Serialize) -> String {
    serde_json::to_string(object).expect("reports have only string keys") + "\n"
}

/// Seconds, without a fraction where there is none.
pub(super) fn seconds(duration: Duration) -> Number {
    match duration.millis() % 1000 {
        0 => (duration.millis() / 1000).into(),
        _ => Number::from_f64(duration.seconds()).expect("a duration is finite"),
    }
}

pub(super) fn task_id(workflow: &Workflow, task: TaskId) -> &str {
    &workflow.task_element(task).id
}
