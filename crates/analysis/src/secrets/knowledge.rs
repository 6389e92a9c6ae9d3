//! What an observer knows: its *belief* is the set of markings that agree with all that it has seen.

use std::collections::BTreeMap;

use flowproof_budget::Budget;
use flowproof_model::Conclusion;
use flowproof_net::symbolic::{Group, Set, Space, Step, StepId};
use flowproof_net::{Allowance, GaveUp, Run, TransitionId};

use super::Obstacle;
use super::sight::Sign;
use super::stage::{explore, restless};
use super::watched::Watched;

/// A sign, or `None` for the end of the case.
pub type Seen = Option<Sign>;

/// What a belief leaves possible of the secret, among the runs that finish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Possible {
    Neither,
    Only(Conclusion),
    Both,
}

/// One way to produce a sign: a transition, or a wait, which changes nothing.
#[derive(Clone, Copy)]
struct Move {
    step: StepId,
    transition: Option<TransitionId>,
}

pub struct Knowledge<'a> {
    pub watched: &'a Watched,
    space: Space<'a>,
    silent: Group,
    moves: BTreeMap<Sign, Vec<Move>>,
    /// By conclusion: where runs finish with it being true, and from where they can get there.
    finished: [Set; 2],
    hopeful: [Set; 2],
}

impl<'a> Knowledge<'a> {
    pub fn new(watched: &'a Watched, budget: &'a Budget) -> Result<Self, Obstacle> {
        let (mut space, _) = explore(&watched.net, Allowance::all(budget))?;
        let (dead, restless) = (space.dead()?, restless(&mut space, &watched.live_finals)?);
        let Space { forest, steps, all, reachable, .. } = &mut space;
        let over = forest.union(dead, restless)?;
        let with = forest.select(over, Step::default().when(watched.flag, 1..2))?;
        let finished = [with, forest.difference(over, with)?];
        let hopeful = [
            forest.coclosure(finished[0], *all, *reachable)?,
            forest.coclosure(finished[1], *all, *reachable)?,
        ];
        let mut moves: BTreeMap<Sign, Vec<Move>> = BTreeMap::new();
        for (t, sign) in watched.parts.entries().filter_map(|(t, part)| Some((t, part.sign?))) {
            moves.entry(sign).or_default().push(Move { step: steps[t], transition: Some(t) });
        }
        for wait in &watched.waits {
            let mut arcs = watched.net.arcs(wait.step);
            arcs.inputs.retain(|arc| !watched.resources.contains(&arc.place));
            let step = forest.step(Step::default().when_enabled(&arcs, |_| 0).when(wait.resource, 0..1));
            moves.entry(wait.sign).or_default().push(Move { step, transition: None });
        }
        let silent = watched.parts.entries().filter(|(_, part)| part.sign.is_none());
        let silent = forest.group(silent.map(|(t, _)| steps[t]));
        Ok(Self { watched, space, silent, moves, finished, hopeful })
    }

    /// The belief before anything is seen.
    pub fn start(&mut self) -> Result<Set, GaveUp> {
        let initial = self.space.forest.single(self.watched.net.initial());
        self.space.forest.closure(initial, self.silent)
    }

    /// All that might be seen next, and little else.
    pub fn candidates(&mut self, belief: Set) -> Vec<Seen> {
        let (net, most) = (&self.watched.net, self.space.forest.maxima(belief));
        let may_fire = |t| net.inputs(t).iter().all(|arc| most[arc.place] >= arc.weight);
        let possible =
            self.moves.iter().filter(|(_, all)| all.iter().any(|it| it.transition.is_none_or(may_fire)));
        possible.map(|(&sign, _)| Some(sign)).chain([None]).collect()
    }

    /// Whether `sign` is a wait.
    pub fn is_wait(&self, sign: Sign) -> bool {
        self.watched.waits.iter().any(|wait| wait.sign == sign)
    }

    pub fn after(&mut self, belief: Set, seen: Seen) -> Result<Set, GaveUp> {
        let forest = &mut self.space.forest;
        let Some(sign) = seen else {
            let over = forest.union(self.finished[0], self.finished[1])?;
            return forest.intersection(belief, over);
        };
        let mut next = Set::EMPTY;
        for each in self.moves.get(&sign).into_iter().flatten() {
            let image = forest.image(belief, each.step)?;
            next = forest.union(next, image)?;
        }
        forest.closure(next, self.silent)
    }

    /// The markings in which a run can go on, or has ended if `seen` is the end, with `conclusion` being true.
    fn goal(&self, seen: Seen, conclusion: Conclusion) -> Set {
        (if seen.is_none() { self.finished } else { self.hopeful })[conclusion as usize]
    }

    /// What is possible with `belief`. `ended` says that the end of the case has been seen.
    pub fn possible(&mut self, belief: Set, ended: bool) -> Result<Possible, GaveUp> {
        let [with, without] = if ended { self.finished } else { self.hopeful };
        let mut meets = |set| self.space.forest.intersection(belief, set).map(|both| !both.is_empty());
        Ok(match (meets(with)?, meets(without)?) {
            (true, true) => Possible::Both,
            (true, false) => Possible::Only(Conclusion::Proves),
            (false, true) => Possible::Only(Conclusion::RulesOut),
            (false, false) => Possible::Neither,
        })
    }

    /// Whether nothing that follows can tell: the secret is past, and every marking is possible with and without.
    pub fn has_forgotten(&mut self, belief: Set) -> Result<bool, GaveUp> {
        let (forest, flag) = (&mut self.space.forest, self.watched.flag);
        let lower = forest.step(Step::default().adding(flag, -1));
        let (with, without) =
            (forest.image(belief, lower)?, forest.select(belief, Step::default().when(flag, 0..1))?);
        Ok(with == without
            && forest.intersection(without, self.hopeful[Conclusion::Proves as usize])?.is_empty())
    }

    /// Whether `sign` is the observer's own pick, made where another would have kept the secret possible.
    pub fn is_own_doing(&mut self, belief: Set, sign: Sign) -> Result<bool, GaveUp> {
        let parts = &self.watched.parts;
        let choices: Vec<_> =
            parts.iter().filter(|it| it.sign == Some(sign)).filter_map(|it| it.choice).collect();
        for other in parts.iter().filter(|it| it.choice.is_some_and(|choice| choices.contains(&choice))) {
            let next = self.after(belief, other.sign)?;
            if matches!(self.possible(next, false)?, Possible::Both | Possible::Only(Conclusion::Proves)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What `sign` leaves possible, whatever was seen before.
    pub fn after_alone(&mut self, sign: Sign) -> Result<Possible, GaveUp> {
        let anywhere = self.after(self.space.reachable, Some(sign))?;
        self.possible(anywhere, false)
    }

    /// Accounts for one belief, with `bytes` in use besides the diagrams.
    pub fn spend(&mut self, bytes: usize) -> Result<(), GaveUp> {
        self.space.forest.tidy();
        self.space.forest.spend(bytes)
    }

    /// A finished run that shows the observer `seen` first, and of which `conclusion` is true.
    pub fn run(&mut self, seen: &[Seen], conclusion: Conclusion) -> Result<Option<Run>, GaveUp> {
        let signs: Vec<Sign> = seen.iter().copied().flatten().collect();
        let mut beliefs = vec![self.start()?];
        for &sign in &signs {
            beliefs.push(self.after(beliefs[beliefs.len() - 1], Some(sign))?);
        }
        // Backwards: where the run has to be just before each sign, and just after it.
        let last = seen.last().map_or(self.hopeful[conclusion as usize], |&it| self.goal(it, conclusion));
        let Self { space, silent, moves, watched, .. } = self;
        let mut before = vec![space.forest.intersection(last, beliefs[signs.len()])?];
        let mut after = Vec::new();
        for (at, sign) in signs.iter().enumerate().rev() {
            let target = space.forest.coclosure(before[before.len() - 1], *silent, beliefs[at + 1])?;
            let mut sources = Set::EMPTY;
            for each in &moves[sign] {
                let more = space.forest.preimage(target, each.step, beliefs[at])?;
                sources = space.forest.union(sources, more)?;
            }
            before.push(sources);
            after.push(target);
        }
        let (mut run, mut marking) = (Run::new(), watched.net.initial().clone());
        let mut signs = signs.iter();
        while let Some(goal) = before.pop() {
            let is_silent = |t| watched.parts[t].sign.is_none();
            let Some((steps, end)) = space.run_into(goal, &marking, (*silent, is_silent))? else {
                return Ok(None);
            };
            run.extend(steps);
            marking = end;
            let Some((sign, target)) = signs.next().zip(after.pop()) else { break };
            let fired = |each: &Move| Some((each.transition, space.forest.fire(each.step, &marking)?));
            let fitting =
                moves[sign].iter().filter_map(fired).find(|it| space.forest.contains(target, &it.1));
            let Some((transition, next)) = fitting else { return Ok(None) };
            run.extend(transition);
            marking = next;
        }
        let rest = space.run_into(self.finished[conclusion as usize], &marking, (space.all, |_| true))?;
        Ok(rest.map(|(steps, _)| [run, steps].concat()))
    }
}
