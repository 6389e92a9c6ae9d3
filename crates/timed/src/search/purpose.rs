//! What a search is for, and so which reductions keep its answers right.

use crate::independence::Stubborn;
use crate::model::{Quantity, Query};
use crate::program::{Code, Program, Test};
use crate::symmetry::Symmetry;

#[derive(Clone, Debug, Default)]
pub(crate) struct Purpose<'a> {
    pub queries: Vec<&'a Query>,
    /// Whether the discrete states are counted.
    pub counts: bool,
    /// Whether every discrete state must be met, or one of its kind under symmetry.
    pub exhaustive: bool,
}

impl Purpose<'_> {
    /// Whether it is enough to know that a state is reached, as opposed to going on from there by one given way.
    pub(super) fn ends_in_states(&self) -> bool {
        self.exhaustive
            || self
                .queries
                .iter()
                .all(|query| matches!(query, Query::Possibly(_) | Query::Invariantly(_) | Query::Extreme(..)))
    }

    /// The one that a search may take up. Its abstraction can still rule it out.
    pub fn symmetry(&self, program: &Program<'_>) -> Option<Symmetry> {
        Symmetry::of(program, &self.queries).filter(|symmetry| symmetry.is_exact || !self.counts)
    }

    pub(super) fn stubborn(&self, program: &Program<'_>) -> Option<Stubborn> {
        if self.counts || self.exhaustive || !self.ends_in_states() {
            return None;
        }
        let (lowering, mut formulas) = (program.lowering(), Vec::new());
        for query in &self.queries {
            match query {
                Query::Possibly(goal) => formulas.push(lowering.test(goal)),
                Query::Invariantly(always) => formulas.push(lowering.test(&always.clone().negated())),
                Query::Extreme(_, condition, quantities) => {
                    formulas.push(lowering.test(condition));
                    formulas.extend(quantities.iter().map(|quantity| match quantity {
                        Quantity::Data(expr) => Test::Data(lowering.expr(expr)),
                        Quantity::Clock(clock) => Test::Clock {
                            operands: Box::new([lowering.read(clock), Code::Const(0), Code::Const(0)]),
                            strict: false,
                        },
                    }));
                }
                _ => {}
            }
        }
        Stubborn::new(program, &formulas)
    }
}
