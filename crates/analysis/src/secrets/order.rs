//! The channels `choice` and `contention`: what the order of an observer's sightings tells.

use flowproof_budget::Budget;
use flowproof_index::IdVec;
use flowproof_model::{Channel, Conclusion, Grounds, Instance, Sighting};
use flowproof_net::Run;

use super::inquiry::Inquiry;
use super::knowledge::{Possible, Seen};
use super::search::{Reveal, Terms};
use super::sight::Sign;
use super::stage::Stage;
use super::watched::{Part, Wait, Watched};
use super::{Disclosed, Obstacle, Question, wording};
use crate::behaviour::ifnet::IfNet;

/// A workflow as it is, or unfolded over its resources.
pub struct Setting {
    pub stage: Stage,
    /// The ifnet, and the case that the observer belongs to. The secret belongs to [`Instance::High`].
    ifnet: Option<(IfNet, Instance)>,
}

impl Setting {
    pub fn plain(stage: Stage) -> Self {
        Self { stage, ifnet: None }
    }

    pub fn contended(ifnet: IfNet, observed: Instance, budget: &Budget) -> Result<Self, Obstacle> {
        let stage = Stage::new(&ifnet.workflow, &ifnet.resources, budget)?;
        Ok(Self { stage, ifnet: Some((ifnet, observed)) })
    }

    pub fn channel(&self) -> Channel {
        if self.ifnet.is_some() { Channel::Contention } else { Channel::Choice }
    }

    /// The net with the question's secret and observer, and what the signs mean.
    pub fn watch(&self, question: &Question<'_>) -> (Watched, IdVec<Sign, Sighting>) {
        let Question { sight, occurs, .. } = question;
        let part = |t| Part { sign: sight.signs[t], choice: sight.choices[t], is_secret: occurs[t] };
        let mut sightings = sight.sightings.clone();
        let Some((ifnet, observed)) = &self.ifnet else {
            return (Watched::new(&self.stage, part), sightings);
        };
        let mut watched = Watched::new(&self.stage, |t| {
            let origin = ifnet.origins[t];
            let own = if origin.only_returns { Part::default() } else { part(origin.transition) };
            let seen = if origin.case == *observed { own } else { Part::default() };
            Part { is_secret: own.is_secret && origin.case == Instance::High, ..seen }
        });
        for (index, &resource) in ifnet.resources.iter().enumerate() {
            for &t in watched.net.consumers(resource) {
                let origin = ifnet.origins[self.stage.originals[t]];
                let Some(step) = sight.steps[origin.transition].filter(|_| origin.case == *observed) else {
                    continue;
                };
                let wait = Sighting::Wait { step, resource: flowproof_index::Id::from_index(index) };
                let known = sightings.entries().find(|it| *it.1 == wait).map(|it| it.0);
                watched.waits.push(Wait {
                    step: t,
                    resource,
                    sign: known.unwrap_or_else(|| sightings.push(wait)),
                });
            }
        }
        (watched, sightings)
    }

    /// Whether the secret takes place in all finished runs, or in none.
    pub fn is_constant(&self, question: &Question<'_>, budget: &Budget) -> Result<bool, Obstacle> {
        let terms = Terms { excuses_own_doing: false, first_only: true, accepts: &|_| false };
        let prior = Inquiry::new(&self.watch(question).0, None, &self.stage.maxima, budget).ask(terms)?.prior;
        Ok(matches!(prior, Possible::Only(_)))
    }

    /// Whether anything here settles the secret, and to what.
    pub fn leak(
        &self,
        question: &Question<'_>,
        excuses_own_doing: bool,
        budget: &Budget,
    ) -> Result<Option<Conclusion>, Obstacle> {
        question.has_step()?;
        Inquiry::new(&self.watch(question).0, None, &self.stage.maxima, budget).leak(excuses_own_doing)
    }

    /// What the observer can learn here, and what is possible of the secret before it sees anything. The runs are
    /// left empty unless the question wants `witnesses`.
    pub fn disclosures(
        &self,
        question: &Question<'_>,
        budget: &Budget,
    ) -> Result<(Possible, Vec<Disclosed>), Obstacle> {
        question.has_step()?;
        let (watched, sightings) = self.watch(question);
        // In another case the secret cannot show but through the resources.
        let baseline = matches!(self.ifnet, Some((_, Instance::High))).then(|| watched.uncontended());
        let sighting = |seen: Seen| seen.map_or(Sighting::End, |sign| sightings[sign]);
        let accepts = |seen: Seen| question.acceptance(self.channel(), sighting(seen)).is_some();
        let mut inquiry = Inquiry::new(&watched, baseline.as_ref(), &self.stage.maxima, budget);
        let answer = inquiry.ask(Terms { excuses_own_doing: true, first_only: false, accepts: &accepts })?;

        let mut found: Vec<Disclosed> = Vec::new();
        let mut reveals = Vec::new();
        for reveal in &answer.reveals {
            let alone = match reveal.last() {
                Some(sign) => inquiry.real()?.main.after_alone(sign)? == Possible::Only(reveal.conclusion),
                None => false,
            };
            reveals.push((reveal, alone));
        }
        reveals.sort_by_key(|&(reveal, alone)| (reveal.conclusion, !alone, reveal.seen.len()));
        for (reveal, alone) in reveals {
            let seen: Vec<Sighting> = reveal.seen.iter().copied().map(sighting).collect();
            let last = sighting(reveal.last());
            let is_open =
                |it: &&mut Disclosed| it.conclusion == reveal.conclusion && question.excuse(it).is_none();
            if let Some(first) = found.iter_mut().find(is_open).filter(|_| !accepts(reveal.last())) {
                first.also.push(last);
                continue;
            }
            let (run, grounds) = self.witness(&mut inquiry, reveal, question)?;
            let reason = wording::reason(question.workflow, question.policy, &seen, alone);
            let (channel, conclusion) = (self.channel(), reveal.conclusion);
            found.push(Disclosed { channel, conclusion, reason, seen, also: Vec::new(), run, grounds });
        }
        Ok((answer.prior, found))
    }

    fn witness(
        &self,
        inquiry: &mut Inquiry<'_>,
        reveal: &Reveal,
        question: &Question<'_>,
    ) -> Result<(Run, Grounds), Obstacle> {
        let mut run = |seen: &[Seen], conclusion: Conclusion| {
            if !question.witnesses {
                return Ok(Vec::new());
            }
            let run = inquiry.real()?.main.run(seen, conclusion)?.map(|run| self.stage.lift(&run));
            let net = &self.ifnet.as_ref().map_or(question.workflow, |it| &it.0.workflow).net;
            let run = run.filter(|run| net.replay(run).is_ok());
            let run = run.ok_or(Obstacle::Unconfirmed)?;
            Ok::<_, Obstacle>(match &self.ifnet {
                Some((ifnet, _)) => ifnet.steps(&run).collect(),
                None => run.into_iter().map(|t| (Instance::High, t)).collect(),
            })
        };
        let of_high =
            |run: &[(Instance, _)]| run.iter().filter(|it| it.0 == Instance::High).map(|it| it.1).collect();
        let telling = run(&reveal.seen, reveal.conclusion)?;
        Ok((
            of_high(&telling),
            if matches!(self.ifnet, Some((_, Instance::Low))) {
                Grounds::OtherCase { run: telling }
            } else {
                let before = &reveal.seen[..reveal.seen.len() - 1];
                Grounds::Order { contrast: of_high(&run(before, reveal.conclusion.opposite())?) }
            },
        ))
    }
}
