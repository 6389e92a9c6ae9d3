//! A net with a secret and an observer, free of the workflow's names.

use flowproof_index::IdVec;
use flowproof_net::{Net, Pattern, PlaceId, TransitionId};

use super::sight::{Choice, Sign};
use super::stage::{Stage, net_of, without};

/// What a transition means to the question.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part {
    pub sign: Option<Sign>,
    pub choice: Option<Choice>,
    pub is_secret: bool,
}

/// What the observer may see, with nothing firing, while one of its steps lacks a resource and nothing else.
#[derive(Clone, Copy)]
pub struct Wait {
    pub step: TransitionId,
    pub resource: PlaceId,
    pub sign: Sign,
}

#[derive(Clone)]
pub struct Watched {
    pub net: Net,
    /// Marked once the secret has taken place.
    pub flag: PlaceId,
    pub parts: IdVec<TransitionId, Part>,
    pub waits: Vec<Wait>,
    pub resources: Vec<PlaceId>,
    pub live_finals: Vec<Pattern>,
}

impl Watched {
    /// The net of `stage`, with the flag as a last place. `part` is asked about the workflow's transitions.
    pub fn new(stage: &Stage, part: impl Fn(TransitionId) -> Part) -> Self {
        let parts: IdVec<_, _> = stage.originals.iter().map(|&t| part(t)).collect();
        let mut initial = stage.net.initial().clone();
        let flag = initial.push(0);
        let flagged = stage.net.transitions().map(|t| {
            let mut arcs = stage.net.arcs(t);
            if parts[t].is_secret {
                arcs.resets.push(flag);
                arcs.outputs.push(flag.into());
            }
            arcs
        });
        Self {
            net: net_of(&initial, flagged),
            flag,
            parts,
            waits: Vec::new(),
            resources: stage.resources.clone(),
            live_finals: stage.live_finals.clone(),
        }
    }

    /// The same with resources to spare.
    pub fn uncontended(&self) -> Self {
        Self { net: without(&self.net, &self.resources), waits: Vec::new(), ..self.clone() }
    }
}
