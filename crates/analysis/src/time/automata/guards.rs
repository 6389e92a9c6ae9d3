//! Tests on the marking as expressions, also on the marking that a step is about to make.

use flowproof_index::distinct;
use flowproof_net::{Arc, PlaceId};
use flowproof_timed::model::{BinaryOp, Comparison, Expr, Statement, UnaryOp};

use super::vocabulary::Vocabulary;
use crate::time::{Phase, Step, StepId, Test};

/// The marking that a guard speaks of.
#[derive(Clone, Copy)]
pub(super) enum When<'a> {
    Now,
    /// The step has taken its tokens, and not yet given any.
    During(&'a Step),
    After(&'a Step),
}

pub(super) fn not(expr: Expr) -> Expr {
    match expr {
        Expr::Binary(BinaryOp::Compare(comparison), sides) => {
            Expr::Binary(BinaryOp::Compare(comparison.negated()), sides)
        }
        other => Expr::unary(UnaryOp::Not, other),
    }
}

/// Tests have no effects, so one that is false makes the others needless.
pub(super) fn all(parts: impl IntoIterator<Item = Expr>) -> Expr {
    let parts: Option<Vec<_>> =
        parts.into_iter().map(|it| Some(it).filter(|it| it.constant() != Some(0))).collect();
    parts.map_or(Expr::Const(0), Expr::all)
}

pub(super) fn any(parts: impl IntoIterator<Item = Expr>) -> Expr {
    let parts: Option<Vec<_>> =
        parts.into_iter().map(|it| Some(it).filter(|it| it.constant() != Some(1))).collect();
    parts.map_or(Expr::Const(1), Expr::any)
}

fn weight(arcs: &[Arc], place: PlaceId) -> i64 {
    arcs.iter().filter(|arc| arc.place == place).map(|arc| i64::from(arc.weight)).sum()
}

impl Vocabulary<'_> {
    fn tokens(&self, place: PlaceId) -> Expr {
        self.places[place].map_or(Expr::Const(0), |variable| Expr::Read(variable.into()))
    }

    /// It is a constant wherever the bounds of the places decide it.
    pub fn test(&self, test: &Test, when: When<'_>) -> Expr {
        let (mut bound, mut least, mut most) = (test.at_least, 0, 0);
        let mut sides = [Vec::new(), Vec::new()];
        for &(place, factor) in &test.terms {
            let mut fewest = 0;
            if let When::During(step) | When::After(step) = when {
                bound -= if matches!(when, When::After(_)) { factor * weight(&step.gives, place) } else { 0 };
                if step.resets.binary_search(&place).is_ok() {
                    continue;
                }
                fewest = weight(&step.takes, place);
                bound += factor * fewest;
            }
            let [low, high] = [fewest, self.bounds[place]].map(|tokens| factor * tokens);
            (least, most) = (least + low.min(high), most + low.max(high));
            sides[usize::from(factor < 0)].push(match factor.abs() {
                1 => self.tokens(place),
                factor => Expr::binary(BinaryOp::Mul, Expr::Const(factor), self.tokens(place)),
            });
        }
        // A chain of additions would nest as deep as the process is long.
        let sum = |mut terms: Vec<Expr>| if terms.len() > 1 { Some(Expr::Sum(terms)) } else { terms.pop() };
        match sides.map(sum) {
            _ if least >= bound || most < bound => Expr::Const((least >= bound).into()),
            [None, Some(minus)] if bound == 0 => Expr::compare(minus, Comparison::Eq, Expr::Const(0)),
            [None, Some(minus)] => Expr::compare(minus, Comparison::Le, Expr::Const(-bound)),
            [plus, minus] => {
                let left = minus
                    .into_iter()
                    .fold(plus.unwrap_or(Expr::Const(0)), |a, b| Expr::binary(BinaryOp::Sub, a, b));
                Expr::compare(left, Comparison::Ge, Expr::Const(bound))
            }
        }
    }

    pub fn tests(&self, tests: &[Test], when: When<'_>) -> Expr {
        all(tests.iter().map(|test| self.test(test, when)))
    }

    /// When `id` may be taken, time aside. A branch that leads straight past `[repeats]` is closed while
    /// another is open, so that few runs end in `Case.excluded`.
    pub fn guard(&self, id: StepId) -> Expr {
        let step = &self.net.steps[id];
        let mut others = step.takes.iter().flat_map(|arc| &self.net.wanting[arc.place]).copied();
        let is_way_out = |other: StepId| {
            let way = &self.net.steps[other];
            way.is_instant()
                && way.tests == step.tests
                && way.phase != Phase::Excess
                && self.doom(way).is_none()
        };
        let doom = self.doom(step).filter(|_| step.is_instant() && others.any(is_way_out));
        all([self.tests(&step.tests, When::Now)]
            .into_iter()
            .chain(doom.map(|it| not(self.test(it, When::After(step))))))
    }

    /// The test under which the token that `step` passes on is at once one too many for `[repeats]`.
    fn doom(&self, step: &Step) -> Option<&Test> {
        let mut given = step.gives.first().filter(|_| step.gives.len() == 1)?.place;
        for _ in 0..MAX_LOOKAHEAD {
            let next: Vec<_> = self.net.wanting[given].iter().map(|&next| &self.net.steps[next]).collect();
            if let Some(excess) = next.iter().find(|it| it.phase == Phase::Excess && it.is_instant()) {
                let is_sole = next.iter().all(|it| it.transition == excess.transition || !it.is_instant());
                return excess
                    .tests
                    .last()
                    .filter(|_| is_sole && excess.terms().filter(|it| it.1 > 0).count() == 1);
            }
            match next[..] {
                [only] if only.is_instant() && only.tests.len() == 1 && only.gives.len() == 1 => {
                    given = only.gives[0].place
                }
                _ => return None,
            }
        }
        None
    }

    pub fn update(&self, step: &Step) -> Vec<Statement> {
        let changes = distinct(step.written()).into_iter().filter_map(|place| {
            let (variable, given) = (self.places[place]?, weight(&step.gives, place));
            if step.resets.binary_search(&place).is_ok() {
                return Some(Statement::assign(variable, Expr::Const(given)));
            }
            let change = given - weight(&step.takes, place);
            let operator = if change < 0 { BinaryOp::Sub } else { BinaryOp::Add };
            let assignment =
                Expr::Assign(variable.into(), Some(operator), Box::new(Expr::Const(change.abs())));
            (change != 0).then_some(Statement::Do(assignment))
        });
        changes.collect()
    }
}

/// How many gateways may lie between a decision and the step that `[repeats]` limits.
const MAX_LOOKAHEAD: usize = 8;
