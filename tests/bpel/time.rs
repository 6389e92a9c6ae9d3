//! Waits and alarms as timers, under deadlines.

use serde_json::{Value, json};

use crate::policies::answer;

/// The best and the worst time in hours from the first message to `to`.
fn hours(body: &str, to: &str, more: &str) -> Value {
    let xml =
        format!("<sequence><receive name='start' createInstance='yes'/>{body}<empty name='end'/></sequence>");
    let answer =
        answer(&xml, &format!("[[deadline]]\nto = '{to}'\nwithin = '30d'\n[durations]\nend = '0s'\n{more}"));
    ["best", "worst"]
        .map(|key| answer["deadlines"][0][key].as_u64().map(|it| it / 3600))
        .into_iter()
        .collect()
}

#[test]
fn waits_and_alarms_fire_on_time() {
    assert_eq!(hours("<wait for=\"'PT2H'\"/>", "end", ""), json!([2, 2]));
    let pick = "<pick><onMessage><empty name='a'/></onMessage><onAlarm><for>'P1D'</for><empty name='b'/></onAlarm></pick>";
    assert_eq!(hours(pick, "end", "a = '1h'\nb = '2h'"), json!([1, 26]));
    let guarded = "<scope><faultHandlers><catchAll/></faultHandlers>
                   <eventHandlers><onAlarm><for>'PT5H'</for><throw faultName='my:late'/></onAlarm></eventHandlers>
                   <empty name='a'/></scope>";
    assert_eq!(hours(guarded, "end", "a = '1h..'"), json!([1, 5]));
}

#[test]
fn a_container_is_reached_when_it_completes() {
    let flow = "<flow name='both'><empty name='a'/><empty name='b'/></flow>";
    assert_eq!(hours(flow, "both", "a = '1h'\nb = '3h'"), json!([3, 3]));
}

#[test]
fn parallel_rounds_take_no_longer_than_one() {
    let rounds = |parallel: &str| {
        let xml = format!(
            "<forEach parallel='{parallel}'><startCounterValue>1</startCounterValue><finalCounterValue>5</finalCounterValue>
             <scope><empty name='a'/></scope></forEach>"
        );
        hours(&xml, "end", "a = '1h'")
    };
    assert_eq!([rounds("yes"), rounds("no")], [json!([1, 1]), json!([5, 5])]);
}

#[test]
fn a_call_that_fails_has_not_completed() {
    let retry = "<while><condition>$again</condition><invoke name='call'><catchAll><wait for=\"'PT10H'\"/></catchAll></invoke></while>";
    assert_eq!(hours(retry, "call", "call = '1h'\n[repeats]\ncall = 3"), json!([1, 23]));
}
