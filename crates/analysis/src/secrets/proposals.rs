//! Which of all that gets out is most likely meant to be secret.

use flowproof_model::{Channel, Conclusion, ElementId, PartyId};
use hashbrown::HashMap;

use super::{Cell, Disclosure, Insight, Topic};

/// Lower is plainer: a step seen that proves it, before data, before what is only ruled out or told by the end.
fn obscurity(insight: &Insight) -> (bool, bool, bool) {
    (
        insight.step.is_none(),
        insight.conclusion != Some(Conclusion::Proves),
        insight.channel != Channel::Choice,
    )
}

impl Disclosure {
    /// Each task, and one branch of each decision, with a party that can infer it. The plainest leaks come first,
    /// but the secrets take turns, and so do the steps that tell.
    pub fn proposals(&self) -> Vec<(ElementId, PartyId)> {
        let mut all = Vec::new();
        for row in self.rows.iter().filter(|row| row.topic != Topic::Data) {
            for (cell, &party) in row.cells.iter().zip(&self.parties) {
                let Cell::Learns(insights) = cell else { continue };
                // What nobody performs is mostly the plumbing of an engine.
                let is_plumbing = row.topic == Topic::Task && row.owner.is_none();
                all.extend(insights.iter().min_by_key(|it| obscurity(it)).map(|it| (is_plumbing, it, party)));
            }
        }
        all.sort_by_key(|&(is_plumbing, insight, _)| (obscurity(insight), is_plumbing));
        let (mut by_secret, mut by_step, mut ranked) = (HashMap::new(), HashMap::new(), Vec::new());
        for (is_plumbing, insight @ &Insight { about, step, .. }, party) in all {
            let turn = (
                *by_secret.entry(about).and_modify(|count| *count += 1).or_insert(0),
                *by_step.entry((party, step)).and_modify(|count| *count += 1).or_insert(0),
            );
            ranked.push(((step.is_none(), is_plumbing, turn, obscurity(insight)), about, party));
        }
        ranked.sort_by_key(|it| it.0);
        ranked.into_iter().map(|(_, about, party)| (about, party)).collect()
    }
}
