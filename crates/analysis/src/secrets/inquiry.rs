//! One question about a watched net: asked of its summary, and confirmed on the net itself.

use flowproof_budget::Budget;
use flowproof_model::Conclusion;
use flowproof_net::Marking;

use super::Obstacle;
use super::knowledge::{Knowledge, Possible, Seen};
use super::search::{Observers, Reveal, Terms};
use super::summary::Summary;
use super::watched::Watched;

/// Of the sightings that settle a secret, at most so many are confirmed for each conclusion.
const MAX_CONFIRMED: usize = 8;

pub struct Inquiry<'a> {
    full: &'a Watched,
    /// The same without contention, if only what contention adds is asked for.
    baseline: Option<&'a Watched>,
    maxima: &'a Marking,
    budget: &'a Budget,
    real: Option<Observers<'a>>,
}

pub struct Answer {
    /// What is possible before anything is seen.
    pub prior: Possible,
    /// In the signs of the full net, at most one for each last sighting and conclusion.
    pub reveals: Vec<Reveal>,
}

fn observers<'a>(
    main: &'a Watched,
    baseline: Option<&'a Watched>,
    budget: &'a Budget,
) -> Result<Observers<'a>, Obstacle> {
    let baseline = baseline.map(|watched| Knowledge::new(watched, budget)).transpose()?;
    Ok(Observers { main: Knowledge::new(main, budget)?, baseline })
}

impl<'a> Inquiry<'a> {
    pub fn new(
        full: &'a Watched,
        baseline: Option<&'a Watched>,
        maxima: &'a Marking,
        budget: &'a Budget,
    ) -> Self {
        Self { full, baseline, maxima, budget, real: None }
    }

    /// The observers of the full net.
    pub fn real(&mut self) -> Result<&mut Observers<'a>, Obstacle> {
        Ok(match &mut self.real {
            Some(real) => real,
            none => none.insert(observers(self.full, self.baseline, self.budget)?),
        })
    }

    /// The sightings that settle the secret.
    pub fn ask(&mut self, terms: Terms<'_>) -> Result<Answer, Obstacle> {
        let summary = Summary::new(self.full, self.maxima, |sign| (terms.accepts)(Some(sign)));
        if let Some(answer) = self.ask_summary(&summary, terms)? {
            return Ok(answer);
        }
        // With every sign kept, only what nobody sees is summarised.
        let answer = self.ask_summary(&Summary::new(self.full, self.maxima, |_| true), terms)?;
        answer.ok_or(Obstacle::Unconfirmed)
    }

    /// Whether anything at all settles the secret, and to what.
    pub fn leak(&mut self, excuses_own_doing: bool) -> Result<Option<Conclusion>, Obstacle> {
        let terms = Terms { excuses_own_doing, first_only: true, accepts: &|_| false };
        let summary = Summary::new(self.full, self.maxima, |_| false);
        let mut observers = observers(&summary.watched, None, self.budget)?;
        match observers.prior()? {
            Possible::Neither if self.full.resources.is_empty() => return Err(Obstacle::NeverEnds),
            Possible::Neither | Possible::Only(_) => return Ok(None),
            Possible::Both => {}
        }
        let survey = observers.survey(terms, &summary.look_alike)?;
        match survey.reveals.first() {
            None if !survey.excused => Ok(None),
            Some(reveal) if !excuses_own_doing && !survey.ambiguous && summary.is_plain(&reveal.seen) => {
                Ok(Some(reveal.conclusion))
            }
            _ => Ok(self.ask(terms)?.reveals.first().map(|reveal| reveal.conclusion)),
        }
    }

    /// `None` if the summary is too coarse to tell.
    fn ask_summary(&mut self, summary: &Summary, terms: Terms<'_>) -> Result<Option<Answer>, Obstacle> {
        let baseline = self.baseline.map(|_| summary.watched.uncontended());
        let mut observers = observers(&summary.watched, baseline.as_ref(), self.budget)?;
        let mut answer = Answer { prior: observers.prior()?, reveals: Vec::new() };
        if answer.prior != Possible::Both {
            return Ok(Some(answer));
        }
        let accepts = |seen: Seen| summary.original(seen).is_some_and(terms.accepts);
        let survey = observers.survey(Terms { accepts: &accepts, ..terms }, &summary.look_alike)?;
        for conclusion in Conclusion::BOTH {
            let claims = survey.reveals.iter().filter(|reveal| reveal.conclusion == conclusion);
            let (accepted, open): (Vec<_>, Vec<_>) = claims.partition(|reveal| accepts(reveal.last()));
            for claim in accepted.iter().chain(open.iter().take(MAX_CONFIRMED)) {
                let real = self.real()?.follow(&summary.lift(&claim.seen), terms)?;
                let is_new = |real: &Reveal| {
                    answer
                        .reveals
                        .iter()
                        .all(|it| (it.last(), it.conclusion) != (real.last(), real.conclusion))
                };
                answer.reveals.extend(real.filter(is_new));
            }
            let is_finding = |it: &Reveal| it.conclusion == conclusion && !(terms.accepts)(it.last());
            // An observer who knows more may learn at an excused step what the real one learns at a later one.
            let is_suspect = !open.is_empty() || survey.ambiguous && survey.excused;
            if is_suspect && !answer.reveals.iter().any(is_finding) {
                return Ok(None);
            }
        }
        Ok(Some(answer))
    }
}
