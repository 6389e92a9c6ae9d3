//! Shares out a time limit among searches, so that a slow one cannot keep a quick one from its answer.
//!
//! A search that runs out of its share starts again later. It then does just what it would have done the first time,
//! so the answers do not depend on the shares.

use flowproof_budget::Budget;

/// All first attempts together get one part in so many of the time.
const FIRST_PASS: u32 = 8;

/// Calls `attempt` for each of `searches`, and a second time for those for which it returns `false`.
pub(super) fn share_out(budget: &Budget, searches: usize, mut attempt: impl FnMut(usize, &Budget) -> bool) {
    let brief = budget.time_left().map(|total| total / FIRST_PASS / searches.max(1) as u32);
    let mut slow = Vec::new();
    for search in 0..searches {
        let is_alone = slow.is_empty() && search + 1 == searches;
        match brief.filter(|_| !is_alone) {
            Some(brief) => slow.extend((!attempt(search, &budget.share(brief))).then_some(search)),
            None => _ = attempt(search, budget),
        }
    }
    for &search in &slow {
        let left = budget.time_left().unwrap_or_default();
        let share = if slow.last() == Some(&search) { left } else { left / 2 };
        if Some(share) > brief {
            attempt(search, &budget.share(share));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use flowproof_budget::Limits;

    use super::*;

    /// The searches in the order of their attempts, when those in `slow` always run out of time.
    fn attempts(time: Option<Duration>, slow: &[usize]) -> Vec<usize> {
        let mut made = Vec::new();
        share_out(&Budget::start(Limits { time, memory: None }), 3, |search, _| {
            made.push(search);
            !slow.contains(&search)
        });
        made
    }

    #[test]
    fn each_search_has_its_attempt_before_a_slow_one_gets_the_rest() {
        assert_eq!(attempts(None, &[]), [0, 1, 2]);
        assert_eq!(attempts(Some(Duration::ZERO), &[0, 1, 2]), [0, 1, 2]);
        assert_eq!(attempts(Some(Duration::from_secs(3600)), &[0]), [0, 1, 2, 0]);
    }
}
