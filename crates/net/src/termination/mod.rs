//! Does every run stay able to end properly, without flooding a place?
//!
//! The net is shrunk by structural rules, and what remains is searched with stubborn sets or, if that takes long,
//! as a decision diagram. Runs are lifted back, so callers see only the net that they gave.

mod diagram;
mod expansion;
mod exploration;
mod graph;
mod recipe;
mod reduction;
mod turns;

use exploration::{Order, explore};
use turns::in_turns;

use crate::{Allowance, GaveUp, IdVec, Marking, Net, Pattern, PlaceId, Run, TransitionId};

/// How many tokens a place may hold. Stricter limits compare less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Limit {
    /// At most one.
    One,
    /// Any finite bound will do.
    Bounded,
    /// No limit. Tokens left on it in a final marking are noted.
    Buffer,
}

/// What is required of a net.
#[derive(Clone, Debug)]
pub struct Requirements {
    /// The limit of each place.
    pub limits: IdVec<PlaceId, Limit>,
    /// A marking that matches one of these must stay reachable. With none, the net must merely never stop.
    pub finals: Vec<Pattern>,
}

impl Requirements {
    /// The places on which `marking` departs from the final pattern that it is nearest to.
    pub fn departures(&self, marking: &Marking) -> Vec<PlaceId> {
        let departures = |pattern: &Pattern| {
            let wrong =
                pattern.entries().filter(|&(place, want)| want.is_some_and(|want| want != marking[place]));
            wrong.map(|(place, _)| place).collect::<Vec<_>>()
        };
        let nearest = self.finals.iter().map(departures).min_by_key(Vec::len);
        nearest.unwrap_or_else(|| marking.ids().filter(|&place| marking[place] > 0).collect())
    }

    /// Whether `marking` is final.
    pub fn is_final(&self, marking: &Marking) -> bool {
        self.finals.iter().any(|pattern| {
            pattern.iter().zip(marking.iter()).all(|(want, &has)| want.is_none_or(|want| want == has))
        })
    }

    /// Whether the structure shows that no transition is enabled in any final marking.
    fn finals_are_dead(&self, net: &Net) -> bool {
        self.finals.iter().all(|pattern| {
            net.transitions().all(|t| {
                net.inputs(t).iter().any(|arc| pattern[arc.place].is_some_and(|want| want < arc.weight))
            })
        })
    }
}

/// What a run shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// Nothing can fire after it, and the marking is not final.
    Deadlock,
    /// Its cycle can repeat for ever, and no final marking is reachable from there.
    Livelock,
    /// It leaves more than one token on this place, whose limit is one.
    Overflow(PlaceId),
    /// Its cycle can repeat for ever, and adds tokens each time.
    Pump,
    /// It ends in a dead, final marking with tokens on this buffer.
    Leftover(PlaceId),
}

/// A run that shows a symptom.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// What it shows.
    pub symptom: Symptom,
    /// The steps from the initial marking.
    pub run: Run,
    /// For a livelock or a pump, the steps that follow and repeat.
    pub cycle: Run,
}

/// The result of [`check`].
#[derive(Clone, Debug)]
pub struct Outcome {
    /// What was found, shortest runs first. After the first flaw the search goes on only briefly.
    pub evidence: Vec<Evidence>,
    /// The transitions that are known to fire in some run.
    pub fired: IdVec<TransitionId, bool>,
    /// Whether no other transition ever fires.
    pub others_are_dead: bool,
    /// Why the search ended early, if it did so with no flaw found.
    pub gave_up: Option<GaveUp>,
}

impl Outcome {
    fn empty(net: &Net) -> Self {
        let fired = IdVec::filled(net.transitions().len(), false);
        Self { evidence: Vec::new(), fired, others_are_dead: false, gave_up: None }
    }

    /// Whether the net provably meets the requirements.
    pub fn holds(&self) -> bool {
        self.gave_up.is_none()
            && self.evidence.iter().all(|found| matches!(found.symptom, Symptom::Leftover(_)))
    }
}

/// Which reductions to use. They change the speed and the runs that are shown, never the verdict.
#[derive(Clone, Copy, Debug)]
pub struct Reductions {
    /// Shrink the net first.
    pub structural: bool,
    /// Search with stubborn sets.
    pub stubborn: bool,
    /// After how many markings a decision diagram is tried. The two then take turns, with growing effort.
    pub diagram_after: usize,
}

impl Default for Reductions {
    fn default() -> Self {
        Self { structural: true, stubborn: true, diagram_after: 4096 }
    }
}

/// Checks `net` against `requirements`. A pump is reported even if it fills only buffers, since it ends the search.
pub fn check(
    net: &Net,
    requirements: &Requirements,
    reductions: Reductions,
    allowance: Allowance<'_>,
) -> Outcome {
    let order = if reductions.stubborn { Order::Stubborn } else { Order::Every };
    let effort = reductions.diagram_after;
    let outcome = if reductions.structural {
        let reduced = reduction::reduce(net, requirements);
        reduced.recipes.lift(net, in_turns(&reduced.net, &reduced.requirements, order, effort, allowance))
    } else {
        in_turns(net, requirements, order, effort, allowance)
    };
    // The reductions keep the way to dead markings. If a final marking may be alive, a net that cannot reach a
    // dead one can still be fine, and only the full state space tells.
    let trapped = outcome.evidence.iter().any(|found| found.symptom == Symptom::Livelock);
    if trapped && !requirements.finals_are_dead(net) {
        return in_turns(net, requirements, Order::EveryToLiveFinals, effort, allowance);
    }
    outcome
}

/// Looks briefly for a pump in a net whose places are all meant to be bounded.
pub fn find_pump(net: &Net, allowance: Allowance<'_>) -> Option<Evidence> {
    let requirements =
        Requirements { limits: IdVec::filled(net.places().len(), Limit::Bounded), finals: Vec::new() };
    let reduced = reduction::reduce(net, &requirements);
    let outcome = explore(&reduced.net, &reduced.requirements, Order::PumpsOnly, allowance);
    reduced.recipes.lift(net, outcome).evidence.pop()
}
