//! Makes a [`Skeleton`] with the search for reachable states, which has reductions that the one for runs cannot use.

use std::cell::OnceCell;

use flowproof_budget::Exhausted;

use super::exhaustive_order;
use crate::abstraction::{Abstraction, Precision};
use crate::search::{
    Account, Context, Purpose, Search, Skeleton, Sought, States, Stop, ZoneGraph, ends, with_width,
};
use crate::symmetry::Sorter;
use crate::zone::Entry;

/// It goes on beside the search for runs. If it meets a fault or needs too much memory, it leaves the rest to that.
pub(super) struct Survey<'a> {
    context: &'a Context<'a>,
    sought: &'a Sought<'a>,
    /// Of the coarse graph, for the discrete states, and of the fine one, for the doubts of the skeleton.
    abstractions: &'a [OnceCell<Abstraction>; 2],
    search: Option<Box<dyn Stage<'a> + 'a>>,
    /// Those of the searches that have ended.
    visits: u64,
    is_over: bool,
    findings: Findings<'a>,
}

struct Findings<'a> {
    reached: States,
    account: Account<'a>,
    skeleton: Option<Skeleton<'a>>,
}

impl<'a> Survey<'a> {
    pub fn new(
        context: &'a Context<'a>,
        sought: &'a Sought<'a>,
        abstractions: &'a [OnceCell<Abstraction>; 2],
    ) -> Self {
        let (reached, account) = (States::new(&context.program.layout), Account::new(context));
        let findings = Findings { reached, account, skeleton: None };
        // With the clocks left free, `deadlock` falls into exponentially many pieces.
        let has_deadlock = sought.trigger.iter().chain([&sought.keep]).any(|test| test.mentions_deadlock());
        let is_over = context.on.survey_share == 0 || context.program.has_rates() || has_deadlock;
        Self { context, sought, abstractions, search: None, visits: 0, is_over, findings }
    }

    pub fn skeleton(&self) -> Option<&Skeleton<'a>> {
        self.findings.skeleton.as_ref()
    }

    /// Goes on until it has made `visits` in all.
    pub fn advance(&mut self, visits: u64) -> Result<(), Stop> {
        while !self.is_over && self.visits < visits {
            match self.step(visits - self.visits) {
                Ok(false) => break,
                Ok(true) => {
                    self.is_over = self.skeleton().is_some_and(|it| it.refutes() || !it.has_doubts());
                }
                Err(late @ Stop::Limit(Exhausted::Time(_))) => return Err(late),
                Err(_) => self.is_over = true,
            }
            self.findings.reached = States::new(&self.context.program.layout);
            self.findings.account = Account::new(self.context);
        }
        Ok(())
    }

    /// Returns whether a search has ended within `visits` of its own.
    fn step(&mut self, visits: u64) -> Result<bool, Stop> {
        let mut search = self.search.take().map_or_else(|| self.start(), Ok)?;
        let Some(made) = search.advance(visits, self.sought, &mut self.findings)? else {
            self.search = Some(search);
            return Ok(false);
        };
        drop(search);
        self.visits += made;
        match &mut self.findings.skeleton {
            Some(skeleton) => skeleton.dismiss_doubts(),
            none => *none = Some(Skeleton::new(self.context, self.sought, &self.findings.reached)?),
        }
        Ok(true)
    }

    fn start(&self) -> Result<Box<dyn Stage<'a> + 'a>, Stop> {
        fn start<'a, E: Entry>(
            context: &'a Context<'a>,
            abstraction: &'a Abstraction,
            purpose: Purpose<'a>,
        ) -> Result<Box<dyn Stage<'a> + 'a>, Stop> {
            Ok(Box::new(Search::<E>::start(context, abstraction, exhaustive_order(context), Some(purpose))?))
        }
        let Self { context, sought, abstractions: [coarse, fine], .. } = *self;
        let (slot, formulas, precision) = match self.skeleton() {
            None => (coarse, Vec::new(), Precision::Reachability),
            Some(_) => (fine, vec![&sought.keep], Precision::Bisimulation),
        };
        let abstraction = Abstraction::new(context.program, &formulas, precision, &context.on)?;
        let abstraction = slot.get_or_init(|| abstraction);
        // As for a count, only a symmetry under which each discrete state has one representative will do.
        let purpose = Purpose { queries: vec![sought.query], counts: true, exhaustive: true };
        with_width!(abstraction, start(context, abstraction, purpose))
    }
}

/// A search of either graph, whatever the width of its entries.
trait Stage<'a> {
    /// Returns how many visits it took, if it ends within `visits`.
    fn advance(
        &mut self,
        visits: u64,
        sought: &Sought<'_>,
        findings: &mut Findings<'a>,
    ) -> Result<Option<u64>, Stop>;
}

impl<'a, E: Entry> Stage<'a> for Search<'a, E> {
    fn advance(
        &mut self,
        visits: u64,
        sought: &Sought<'_>,
        findings: &mut Findings<'a>,
    ) -> Result<Option<u64>, Stop> {
        let Findings { reached, account, skeleton } = findings;
        while self.visited() < visits {
            // The state in doubt, if a run ends there.
            let confirms = |graph: &mut ZoneGraph<'_, E>, skeleton: &Skeleton<'_>| {
                let state = skeleton.doubt(&mut graph.machine.memory, &mut Sorter::default());
                state.filter(|_| ends(graph, &sought.keep).unwrap_or(true))
            };
            let is_news = |graph: &mut ZoneGraph<'_, E>| match &*skeleton {
                None => reached.find(&graph.machine.memory).is_none(),
                Some(skeleton) => confirms(graph, skeleton).is_some(),
            };
            if self.next(&is_news, visits)?.is_none() {
                return Ok(Some(self.visited()));
            }
            match skeleton {
                None => _ = reached.insert(&self.graph.machine.memory),
                Some(skeleton) => {
                    confirms(&mut self.graph, skeleton).into_iter().for_each(|it| skeleton.confirm(it))
                }
            }
        }
        account.hold(reached.bytes())?;
        Ok(None)
    }
}
