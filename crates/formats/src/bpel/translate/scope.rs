//! Scopes: their completion, their fault handlers and their termination.
//!
//! A fault empties the activities of all scopes inside its frame at once. Each of those scopes then finds that
//! it is no longer wanted, and runs its termination handler after those inside it. Handlers lie outside the
//! regions that are emptied, so one that has begun runs to its end.

use flowproof_model::Role;
use flowproof_net::PlaceId;
use hashbrown::HashMap;

use super::compensation::Memory;
use super::faults::{Caught, Frame};
use super::{Context, Result, Translator};
use crate::bpel::fault::{Fault, Raised};
use crate::bpel::tree::{ActivityId, Scope};
use crate::scope::{Link, Step};

/// A scope whose handlers are being built.
struct Site<'t, 's> {
    id: ActivityId,
    scope: &'t Scope,
    exit: &'s Step,
    context: Context,
    /// What its handlers can compensate.
    memory: Memory,
    /// Marked until a fault outside stops it, if one can.
    wanted: Option<PlaceId>,
    /// Part of every step that ends it.
    leave: Step,
}

impl<'t> Translator<'t> {
    pub(super) fn scope(
        &mut self,
        id: ActivityId,
        scope: &'t Scope,
        input: PlaceId,
        exit: &Step,
        context: Context,
    ) -> Result<()> {
        let mut marker = |region| {
            context
                .is_parallel
                .then(|| self.net.place(region, self.tree.activities[id].element, Role::Control))
        };
        let (wanted, running, normal) = (marker(context.region), marker(self.case), marker(self.case));
        let veils = self.veils(id);
        let entry = [wanted, running, normal].into_iter().flatten().fold(Step::taking(input), Step::give);
        let entry = veils.iter().copied().fold(entry, Step::set);
        let leave = running.map(Link::Take).into_iter().chain(veils.into_iter().map(Link::Clear));
        let leave = leave.fold(Step::default(), Step::with);
        self.frame().children.extend(running);

        let ledger = self.ledgers.push(Vec::new());
        let inner = Context {
            region: self.net.region(context.region),
            sweep: None,
            memory: Memory { records: Some(ledger), repeated: None, ..context.memory },
            ..context
        };
        self.frames.push(Frame::new(self.element(id)));
        self.frame().normal = normal;
        self.guards.push(&scope.catches);
        let (begin, done) = self.with_events(id, scope, inner)?;
        let frame = self.leave_frame();
        let stops = frame.stops().map(|(raised, stopped)| (self.faults(raised), stopped)).collect();
        self.guards.pop();
        let entry = entry.and(&begin).and(&self.forget(ledger, context));
        match running.filter(|_| !scope.shares.is_empty()) {
            Some(running) => self.enter_isolated(id, &scope.shares, entry, running),
            None => _ = self.net.add(entry.instant()),
        }

        let site = Site { id, scope, exit, context, memory: Memory::undoing(ledger), wanted, leave };
        let done = [normal, wanted].into_iter().flatten().fold(done, Step::take).and(&site.leave);
        let done = scope.recoveries().fold(done, |step, handler| step.and(&self.skip(handler, false)));
        let installation = self.install(id, ledger, context);
        self.net.add(done.and(&installation).and(exit));
        self.fault_handlers(&site, stops)?;
        match normal {
            Some(normal) => self.terminate(&site, Step::taking(normal).unless(wanted).unless(frame.children)),
            None => Ok(()),
        }
    }

    /// Builds the handlers that `stops` get to: the faults inside, each with the part of a step that takes it up.
    fn fault_handlers(&mut self, site: &Site<'t, '_>, stops: Vec<(Vec<Fault>, Step)>) -> Result<()> {
        let catches = &site.scope.catches;
        let mut arrivals: Vec<Vec<(Fault, Step)>> = vec![Vec::new(); catches.len()];
        for (faults, stopped) in stops {
            self.order.count(faults.len() * catches.len());
            self.check_limits()?;
            for fault in faults {
                if site.scope.exits_on_standard_fault && fault.can_exit() {
                    self.net.add(stopped.clone().and(&self.halt(site.context)));
                    continue;
                }
                let (chosen, passes) = fault.destinations(catches, &self.guards);
                chosen.into_iter().for_each(|at| arrivals[at].push((fault.clone(), stopped.clone())));
                if passes {
                    self.pass_on(site, &Raised::Known(fault), stopped.clone());
                }
            }
        }
        for (catch, arrivals) in catches.iter().zip(arrivals).filter(|(_, arrivals)| !arrivals.is_empty()) {
            // A handler that throws its fault again has to remember which one it got.
            let (mut caught, mut markers): (Vec<Caught>, _) = (Vec::new(), HashMap::new());
            let is_ambiguous = catch.rethrows && arrivals.iter().any(|(fault, _)| *fault != arrivals[0].0);
            for (fault, _) in &arrivals {
                markers.entry(fault).or_insert_with(|| {
                    let marker = is_ambiguous
                        .then(|| self.net.place(self.case, self.element(catch.body), Role::Memory));
                    caught.push((fault.clone(), marker));
                    marker
                });
            }
            let forget =
                caught.iter().filter_map(|it| it.1.map(Link::Clear)).fold(Step::default(), Step::with);
            let (input, done, frame) = self.handler(site, catch.body, caught)?;
            let first_tasks = self.order.first_tasks(catch.body);
            for (fault, stopped) in &arrivals {
                let step = markers[fault].into_iter().fold(stopped.clone(), Step::give).give(input);
                self.net.add(step.leading_to(first_tasks.clone()));
            }
            let others = site.scope.recoveries().filter(|&other| other != catch.body);
            let others = others.fold(Step::default(), |step, other| step.and(&self.skip(other, false)));
            let onwards = self.abandon(site.scope.body).and(&others).and(site.exit);
            self.finish(site, Step::taking(done).and(&forget), &onwards);
            for (raised, stopped) in frame.stops() {
                self.pass_on(site, raised, stopped.and(&forget));
            }
        }
        Ok(())
    }

    /// Builds a fault or termination handler. Gives the places before and after it, and its frame.
    fn handler(
        &mut self,
        site: &Site<'t, '_>,
        body: ActivityId,
        caught: Vec<Caught>,
    ) -> Result<(PlaceId, PlaceId, Frame)> {
        let (region, caught) = (self.net.region(self.case), Some(self.caught.push(caught)));
        let context = Context { region, sweep: None, memory: site.memory, caught, ..site.context };
        self.frames.push(Frame::new(self.element(body)));
        let done = self.place(region, site.id);
        let input = self.branch(body, &Step::giving(done), context)?;
        Ok((input, done, self.leave_frame()))
    }

    /// Lets `step` end the scope by throwing in the frame around it.
    fn pass_on(&mut self, site: &Site<'t, '_>, raised: &Raised, step: Step) {
        let raise = self.raise(raised.clone(), site.context);
        self.finish(site, step, &raise);
    }

    /// Lets `step` end the scope, and do `onwards` unless the scope is no longer wanted.
    fn finish(&mut self, site: &Site<'t, '_>, step: Step, onwards: &Step) {
        let step = step.and(&site.leave);
        if let Some(wanted) = site.wanted {
            self.net.add(step.clone().unless([wanted]));
        }
        self.net.add(site.wanted.into_iter().fold(step, Step::take).and(onwards));
    }

    /// Lets `stopped` begin the termination handler. A fault in that goes no further.
    fn terminate(&mut self, site: &Site<'t, '_>, stopped: Step) -> Result<()> {
        let Some(body) = site.scope.termination else {
            self.net.add(stopped.and(&site.leave));
            return Ok(());
        };
        let (input, done, frame) =
            self.handler(site, body, vec![(Fault::standard("forcedTermination"), None)])?;
        self.net.add(stopped.give(input));
        for end in frame.stops().map(|(_, stopped)| stopped).chain([Step::taking(done)]) {
            self.net.add(end.and(&site.leave));
        }
        Ok(())
    }
}
