//! Waiting for a resource gives away who else uses it.

use fastrand::Rng;
use flowproof::audit::Details;
use flowproof::model::{Channel, Verdict};

use crate::{Table, exponential, observe, read};

const RESOURCE: &str =
    "[[resource]]\nname = 'Record'\nacquire = ['Open', 'Seize']\nrelease = ['Close', 'Return']\n";
const SECRET: &str = "isolate = false\n[[secret]]\ntask = 'Investigate'\nfrom = ['Desk']\n";

/// Cases hold the record for `hold` seconds. If it is `exclusive`, they queue for it.
fn log(seed: u64, exclusive: bool, hold: impl Fn(bool) -> f64) -> String {
    let (mut table, mut random) = (Table::new(), Rng::with_seed(seed));
    let (mut now, mut free) = (0.0, 0.0_f64);
    for case in 0..1500 {
        now += exponential(&mut random, 1000.0);
        // Half of the cases are those of another department, of which the desk sees nothing.
        let (is_ours, is_secret) = (random.bool(), random.f64() < 0.3);
        let (role, open, close) =
            if is_ours { ("Desk", "Open", "Close") } else { ("Fraud", "Seize", "Return") };
        let begin = if exclusive { free.max(now) } else { now } + 1.0 + exponential(&mut random, 5.0);
        free = begin + hold(is_secret && !is_ours);
        table.step(case, "Ask", role, now);
        table.step(case, open, role, begin);
        if is_secret && !is_ours {
            table.step(case, "Investigate", role, begin + 1.0);
        }
        table.step(case, close, role, free);
    }
    table.0
}

#[test]
fn a_queue_breaks_isolation() {
    let observed = observe(&read(log(1, true, |_| 300.0)), RESOURCE);
    assert!(matches!(
        observed.findings[..],
        [flowproof::audit::Finding { details: Details::Isolation { .. }, .. }]
    ));
    assert!(observed.channels[0].bits > 0.6 * observed.channels[0].entropy);
    for seed in 0..10 {
        assert_eq!(
            observe(&read(log(seed, false, |_| 300.0)), RESOURCE).verdict(),
            Verdict::Pass,
            "seed {seed}"
        );
    }
}

#[test]
fn a_wait_tells_a_secret_only_if_that_changes_the_holding() {
    let policy = format!("{RESOURCE}{SECRET}");
    let leaks = |text| {
        let observed = observe(&read(text), &policy);
        observed.channels.iter().any(|it| it.channel == Channel::Contention && it.is_leak)
    };
    assert!(leaks(log(1, true, |is_secret| if is_secret { 1500.0 } else { 30.0 })));
    (0..10).for_each(|seed| assert!(!leaks(log(seed, true, |_| 400.0)), "seed {seed}"));
}
