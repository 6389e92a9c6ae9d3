//! One secret and one observer, and what the channels answer.

use flowproof_index::{IdVec, distinct};
use flowproof_model::{
    Acceptance, Channel, Conclusion, Details, Finding, Grounds, Inference, Policy, Rule, Secret, Sighting,
    Witness, Workflow,
};
use flowproof_net::{Run, TransitionId};

use super::sight::{Sight, occurrences, starts};
use super::{Obstacle, wording};

pub struct Question<'a> {
    pub workflow: &'a Workflow,
    pub policy: &'a Policy,
    pub secret: &'a Secret,
    pub sight: &'a Sight,
    /// The transitions by which the secret takes place.
    pub occurs: IdVec<TransitionId, bool>,
    /// Whether answers are to come with runs.
    pub witnesses: bool,
    /// A search for timing leaks is put off after so many state classes.
    pub effort: usize,
}

/// One way in which the observer learns the secret.
pub struct Disclosed {
    pub channel: Channel,
    pub conclusion: Conclusion,
    /// Why, as a clause.
    pub reason: String,
    pub seen: Vec<Sighting>,
    pub also: Vec<Sighting>,
    /// A run of which the conclusion is true.
    pub run: Run,
    pub grounds: Grounds,
}

impl<'a> Question<'a> {
    pub fn new(workflow: &'a Workflow, policy: &'a Policy, secret: &'a Secret, sight: &'a Sight) -> Self {
        Self {
            workflow,
            policy,
            secret,
            sight,
            occurs: occurrences(workflow, &secret.elements),
            witnesses: true,
            effort: usize::MAX,
        }
    }

    /// The same question or, if `started`, the one whether the secret is started at all.
    pub fn read(&self, started: bool) -> Self {
        let mut occurs = self.occurs.clone();
        if started {
            starts(self.workflow, &self.secret.elements).into_iter().for_each(|t| occurs[t] = true);
        }
        Self { occurs, ..*self }
    }

    /// A secret that the net does not show would look like one that never takes place, and pass.
    pub fn has_step(&self) -> Result<(), Obstacle> {
        if self.occurs.contains(&true) { Ok(()) } else { Err(Obstacle::NoStep) }
    }

    /// What the policy says to tolerate a disclosure through `channel` at `sighting`.
    pub fn acceptance(&self, channel: Channel, sighting: Sighting) -> Option<&'a Acceptance> {
        self.secret.accepted.iter().find(|it| it.covers(channel, sighting.step()))
    }

    /// The same for `disclosed`.
    pub fn excuse(&self, disclosed: &Disclosed) -> Option<&'a Acceptance> {
        self.acceptance(disclosed.channel, *disclosed.seen.last()?)
    }

    pub fn finding(&self, disclosed: Disclosed, started: bool) -> Finding {
        let Disclosed { channel, conclusion, reason, seen, also, run, grounds } = disclosed;
        let (task, observer) = (self.secret.elements[0], self.secret.observer.members(self.workflow));
        let (who, fact) = (
            wording::observer(self.workflow, &observer),
            wording::fact(self.workflow, task, conclusion, started),
        );
        let scope = if matches!(grounds, Grounds::OtherCase { .. }) { " in another case" } else { "" };
        let inference = Inference { task, observer, channel, conclusion, started, seen, also, grounds };
        Finding {
            rule: Rule::Secret,
            message: format!("{who} can tell that {fact}{scope}: {reason}."),
            cause: None,
            elements: distinct(inference.step().into_iter().chain([task])),
            witness: Witness { run, ..Witness::default() },
            details: Details::Secret(Box::new(inference)),
        }
    }
}
