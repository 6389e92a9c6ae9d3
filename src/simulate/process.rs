//! The token game of a process, with or without time.

use flowproof_analysis::time::{Moment, Phase, StepId, TimedNet};
use flowproof_index::{Id, distinct};
use flowproof_model::{Duration, ElementKind, Ending, Interval, Role, Workflow};
use flowproof_net::{Marking, PlaceId, Tokens, TransitionId};
use flowproof_timed::{Time, Window};

use super::clock::{Clock, duration, window};
use super::moves::{self, Name};
use super::offer::{Facts, Move, Offer};
use super::{Fact, Status};

pub(super) struct Game {
    workflow: Workflow,
    timed: Option<TimedNet>,
    names: Vec<Name>,
}

impl Game {
    pub fn new(workflow: Workflow, timed: Option<TimedNet>) -> Self {
        let names =
            timed.as_ref().map_or_else(|| moves::untimed(&workflow), |net| moves::timed(&workflow, net));
        Self { workflow, timed, names }
    }

    /// Random delays are one unit finer than the durations: hours where those are days.
    pub fn clock(&self) -> Clock {
        let Some(net) = &self.timed else { return Clock::None };
        let bounds = net.steps.iter().flat_map(|step| [Some(step.delay.least), step.delay.most]).flatten();
        let common = Duration::common_unit(bounds);
        let mut units = [Duration::HOUR, Duration::MINUTE, Duration::SECOND].into_iter();
        Clock::Durations(
            units.find(|&it| it < common && common.millis() % it.millis() == 0).unwrap_or(common),
        )
    }

    pub fn start(&self) -> Play<'_> {
        let state = match &self.timed {
            Some(net) => State::Timed(net, Moment::initial(net)),
            None => State::Untimed(self.workflow.net.initial().clone()),
        };
        Play { game: self, state }
    }
}

#[derive(Clone)]
enum State<'a> {
    Untimed(Marking),
    Timed(&'a TimedNet, Moment),
}

#[derive(Clone)]
pub(super) struct Play<'a> {
    game: &'a Game,
    state: State<'a>,
}

impl Play<'_> {
    pub fn offers(&self) -> Vec<Offer> {
        let (workflow, net) = (&self.game.workflow, &self.game.workflow.net);
        let offer = |index: usize, delays, is_glue| {
            let Name { key, label, element } = self.game.names[index].clone();
            Offer { step: Move::Index(index), key, label, element, window: window(delays), is_glue }
        };
        let is_unnamed = |t: TransitionId| workflow.transitions[t].element.is_none();
        let takers = |t| net.inputs(t).iter().flat_map(|arc| net.consumers(arc.place)).copied();
        match &self.state {
            State::Untimed(marking) => {
                let is_glue = |t| is_unnamed(t) && !net.inputs(t).is_empty() && takers(t).all(|it| it == t);
                net.enabled(marking).map(|t| offer(t.index(), Interval::INSTANT, is_glue(t))).collect()
            }
            State::Timed(timed, moment) => {
                let next = moment.next_steps(timed).filter(|&(id, _)| timed.steps[id].phase != Phase::Excess);
                let next: Vec<_> = next.collect();
                let is_glue = |id: StepId| {
                    let step = &timed.steps[id];
                    let is_silent = step.phase == Phase::Start || is_unnamed(step.transition);
                    let competes = |other: StepId| {
                        let rival = &timed.steps[other];
                        let mut wanted = rival.tests.iter().flat_map(|test| &test.terms);
                        takers(step.transition).any(|it| it == rival.transition)
                            || wanted.any(|&(place, weight)| {
                                weight < 0 && step.gives.iter().any(|it| it.place == place)
                            })
                    };
                    is_silent
                        && step.is_instant()
                        && !next.iter().any(|&(other, _)| other != id && competes(other))
                };
                next.iter().map(|&(id, delays)| offer(id.index(), delays, is_glue(id))).collect()
            }
        }
    }

    pub fn delays(&self) -> Window {
        window(match &self.state {
            State::Untimed(_) => Interval::INSTANT,
            State::Timed(net, moment) => Interval { least: Duration::ZERO, most: moment.slack(net) },
        })
    }

    pub fn advance(&mut self, delay: Time, step: Option<usize>) -> Option<Vec<Fact>> {
        match (&mut self.state, step) {
            (State::Untimed(marking), Some(t)) => {
                self.game.workflow.net.fire(marking, TransitionId::from_index(t))
            }
            (State::Untimed(_), None) => {}
            (State::Timed(net, moment), _) => {
                moment.wait(net, duration(delay)).then_some(())?;
                step.map_or(Some(Vec::new()), |step| moment.fire(net, StepId::from_index(step)))?;
            }
        }
        Some(Vec::new())
    }

    pub fn knows(&self, key: &str) -> bool {
        self.game.names.iter().any(|name| name.key == key)
    }

    fn tokens(&self, place: PlaceId) -> Tokens {
        match &self.state {
            State::Untimed(marking) => marking[place],
            State::Timed(_, moment) => moment.marking().get(place),
        }
    }

    pub fn status(&self, has_offers: bool) -> Status {
        let workflow = &self.game.workflow;
        let is_final = match &workflow.ending {
            _ if has_offers => return Status::Running,
            _ if matches!(&self.state, State::Timed(_, it) if !it.clocks().is_empty()) => {
                return Status::Excluded;
            }
            Ending::ByRoles => workflow.places.entries().all(|(id, place)| match place.role {
                Role::Control | Role::Counter => self.tokens(id) == 0,
                Role::End | Role::Memory | Role::Resource | Role::Buffer => true,
            }),
            Ending::Declared(finals) => {
                finals.iter().any(|it| it.entries().all(|(id, &n)| self.tokens(id) == n))
            }
            Ending::Never => false,
        };
        if is_final { Status::Ended } else { Status::Stuck }
    }

    pub fn facts(&self) -> Facts {
        let (workflow, mut facts) = (&self.game.workflow, Facts::default());
        let is_shown = |&place: &PlaceId| {
            let kind = workflow.place_element(place).kind;
            let is_bookkeeping = workflow.places[place].role == Role::Memory && kind != ElementKind::Place;
            self.tokens(place) > 0 && !is_bookkeeping
        };
        let marked: Vec<_> = workflow.places.ids().filter(is_shown).collect();
        for id in distinct(marked.iter().map(|&place| workflow.places[place].element)) {
            let own = marked.iter().filter(|&&place| workflow.places[place].element == id);
            let (element, tokens) =
                (&workflow.elements[id], own.map(|&it| u64::from(self.tokens(it))).sum::<u64>());
            facts
                .locations
                .push(Fact { element: Some(element.id.clone()), ..Fact::new(element.label(), tokens) });
        }
        let State::Timed(net, moment) = &self.state else { return facts };
        for place in net.places().filter(|&place| net.initial.get(place) > 0) {
            facts.variables.extend(net.added_place(place).map(|name| Fact::new(name, self.tokens(place))));
        }
        for &(id, since) in moment.clocks() {
            let (step, Name { label, element, .. }) = (&net.steps[id], &self.game.names[id.index()]);
            if !step.is_instant() && step.phase != Phase::Excess {
                let value = format!("{} of {}", moment.now() - since, step.delay);
                facts.clocks.push(Fact { element: element.clone(), ..Fact::new(label, value) });
            }
        }
        facts
    }
}
