//! The subset construction: every belief that an observer can come to hold, and the steps that settle the secret.

use std::collections::VecDeque;

use flowproof_model::Conclusion;
use flowproof_net::GaveUp;
use flowproof_net::symbolic::Set;
use hashbrown::HashSet;

use super::knowledge::{Knowledge, Possible, Seen};
use super::sight::Sign;

/// So many beliefs are visited breadth first, for short examples. Depth first then reaches the ends of cases.
const BROADLY: usize = 256;
/// How many more beliefs are visited once one conclusion is a finding, and once both are.
const LINGER: [usize; 2] = [4096, 128];

/// An observation whose last sighting settles the secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reveal {
    pub seen: Vec<Seen>,
    pub conclusion: Conclusion,
}

impl Reveal {
    pub fn last(&self) -> Seen {
        self.seen[self.seen.len() - 1]
    }
}

/// What counts as a finding.
#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// Whether ruling the secret out by a free decision of one's own is none.
    pub excuses_own_doing: bool,
    /// Whether the first finding is all that is wanted.
    pub first_only: bool,
    /// Whether a disclosure at this sighting is tolerated.
    pub accepts: &'a dyn Fn(Seen) -> bool,
}

#[derive(Default)]
pub struct Survey {
    /// The first reveal for each last sighting and conclusion, accepted ones included.
    pub reveals: Vec<Reveal>,
    /// Whether the secret was settled anywhere in a way that is no finding.
    pub excused: bool,
    /// Whether two signs of one `look_alike` pair were ever possible together.
    pub ambiguous: bool,
}

/// An observer, and perhaps the same one without contention: what that one knows too is not due to contention.
pub struct Observers<'a> {
    pub main: Knowledge<'a>,
    pub baseline: Option<Knowledge<'a>>,
}

type Beliefs = (Set, Set);

enum Turn {
    Impossible,
    Open(Beliefs),
    Excused,
    Reveals(Conclusion),
}

impl Observers<'_> {
    fn start(&mut self) -> Result<Beliefs, GaveUp> {
        Ok((self.main.start()?, self.baseline.as_mut().map_or(Ok(Set::EMPTY), Knowledge::start)?))
    }

    /// What is possible before anything is seen.
    pub fn prior(&mut self) -> Result<Possible, GaveUp> {
        let start = self.main.start()?;
        self.main.possible(start, false)
    }

    fn turn(&mut self, (belief, base): Beliefs, seen: Seen, terms: Terms<'_>) -> Result<Turn, GaveUp> {
        let next = self.main.after(belief, seen)?;
        let possible = self.main.possible(next, seen.is_none())?;
        if possible == Possible::Neither {
            return Ok(Turn::Impossible);
        }
        let mut base = base;
        if let Some(baseline) =
            self.baseline.as_mut().filter(|_| !seen.is_some_and(|it| self.main.is_wait(it)))
        {
            base = baseline.after(base, seen)?;
            if matches!(baseline.possible(base, seen.is_none())?, Possible::Only(_)) {
                return Ok(Turn::Excused);
            }
        }
        Ok(match (possible, seen) {
            (Possible::Only(Conclusion::RulesOut), Some(sign))
                if terms.excuses_own_doing && self.main.is_own_doing(belief, sign)? =>
            {
                Turn::Excused
            }
            (Possible::Only(conclusion), _) => Turn::Reveals(conclusion),
            _ => Turn::Open((next, base)),
        })
    }

    /// The beginning of `seen` that settles the secret, if one does.
    pub fn follow(&mut self, seen: &[Seen], terms: Terms<'_>) -> Result<Option<Reveal>, GaveUp> {
        let mut beliefs = self.start()?;
        for (at, &sighting) in seen.iter().enumerate() {
            match self.turn(beliefs, sighting, terms)? {
                Turn::Open(next) => beliefs = next,
                Turn::Reveals(conclusion) => {
                    return Ok(Some(Reveal { seen: seen[..=at].to_vec(), conclusion }));
                }
                Turn::Impossible | Turn::Excused => break,
            }
        }
        Ok(None)
    }

    /// Finds the reveals. The search is complete unless it has found something that is not accepted.
    pub fn survey(&mut self, terms: Terms<'_>, look_alike: &[(Sign, Sign)]) -> Result<Survey, GaveUp> {
        let (mut survey, start) = (Survey::default(), self.start()?);
        let mut tree: Vec<Option<(usize, Seen)>> = vec![None];
        let (mut known, mut open) = (HashSet::<Beliefs>::from([start]), VecDeque::from([(0, start)]));
        let (mut visited, mut limit, mut found) = (0, usize::MAX, [false; 2]);
        while let Some((at, beliefs)) = if visited < BROADLY { open.pop_front() } else { open.pop_back() } {
            visited += 1;
            if visited > limit {
                break;
            }
            self.main.spend(64 * tree.len())?;
            if self.main.has_forgotten(beliefs.0)? {
                continue;
            }
            let mut possible = Vec::new();
            for seen in self.main.candidates(beliefs.0) {
                match self.turn(beliefs, seen, terms)? {
                    Turn::Impossible => continue,
                    Turn::Excused => survey.excused = true,
                    Turn::Open(next) if seen.is_some() && known.insert(next) => {
                        open.push_back((tree.len(), next));
                        tree.push(Some((at, seen)));
                    }
                    Turn::Open(_) => {}
                    Turn::Reveals(conclusion) => {
                        if !survey.reveals.iter().any(|it| (it.last(), it.conclusion) == (seen, conclusion)) {
                            let path = std::iter::successors(Some((at, seen)), |&(parent, _)| tree[parent]);
                            let mut seen: Vec<Seen> = path.map(|(_, seen)| seen).collect();
                            seen.reverse();
                            survey.reveals.push(Reveal { seen, conclusion });
                        }
                        if (terms.accepts)(seen) {
                            survey.excused = true;
                        } else {
                            found[conclusion as usize] = true;
                            let linger =
                                if terms.first_only { 0 } else { LINGER[usize::from(found == [true; 2])] };
                            limit = limit.min(visited + linger);
                        }
                    }
                }
                possible.extend(seen);
            }
            survey.ambiguous |= look_alike.iter().any(|(a, b)| possible.contains(a) && possible.contains(b));
        }
        Ok(survey)
    }
}
