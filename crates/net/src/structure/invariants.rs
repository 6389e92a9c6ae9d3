//! Weighted token sums that no transition raises, found by linear programming.
//!
//! The solver works in floating point, so it only proposes weights. They count as a proof once they have been
//! turned into integers and checked exactly.

use std::time::Duration;

use microlp::{ComparisonOp, LinearExpr, OptimizationDirection, Problem, Variable};

use crate::{Id, IdVec, Net, PlaceId, TransitionId};

/// The places that some semi-positive place invariant covers while it covers none of `avoiding`: those whose
/// tokens circulate and never drain into the avoided places. Reset arcs count as removing nothing.
pub fn conserved_places(net: &Net, avoiding: &[PlaceId]) -> IdVec<PlaceId, bool> {
    widest_support(net, ComparisonOp::Eq, avoiding, None)
}

/// Places that are bounded from every initial marking, because a sum that never rises covers them.
pub fn bounded_places(net: &Net, time: Option<Duration>) -> IdVec<PlaceId, bool> {
    widest_support(net, ComparisonOp::Le, &[], time)
}

/// Whether the state equation shows that `goal` is never enabled: some sum that never rises starts below the
/// least value that it has in a marking which enables `goal`.
pub(crate) fn state_equation_refutes(net: &Net, goal: TransitionId, time: Option<Duration>) -> bool {
    let mut most: IdVec<PlaceId, Option<i64>> = IdVec::filled(net.places().len(), None);
    for arc in net.inhibitors(goal).iter().filter(|arc| net.resetters(arc.place).is_empty()) {
        most[arc.place] = Some(i64::from(arc.weight) - 1);
    }
    let least = |place| i64::from(net.takes(goal, place));
    let initial = |place| i64::from(net.initial()[place]);

    // Small weights are the easiest to recover. One is negative only where the goal caps the tokens.
    let mut program = Program::new(OptimizationDirection::Minimize, time);
    let mut gap = LinearExpr::empty();
    for place in net.places() {
        let positive = program.problem.add_var(1.0, (0.0, f64::INFINITY));
        gap.add(positive, (least(place) - initial(place)) as f64);
        let mut terms = vec![(positive, 1.0)];
        if let Some(most) = most[place] {
            let negative = program.problem.add_var(1.0, (0.0, f64::INFINITY));
            gap.add(negative, (initial(place) - most) as f64);
            terms.push((negative, -1.0));
        }
        program.weights.push(terms);
    }
    program.problem.add_constraint(gap, ComparisonOp::Ge, 1.0);
    program.solve(net, ComparisonOp::Le).is_some_and(|weights| {
        let rise = |(place, &weight): (PlaceId, &i128)| {
            let tokens = if weight < 0 { most[place]? } else { least(place) };
            Some(weight * i128::from(tokens - initial(place)))
        };
        weights.entries().map(rise).sum::<Option<i128>>().is_some_and(|rise| rise > 0)
    })
}

/// Sums add up, so one of them covers all that any covers. Each place scores for the first unit of its weight.
fn widest_support(
    net: &Net,
    op: ComparisonOp,
    avoiding: &[PlaceId],
    time: Option<Duration>,
) -> IdVec<PlaceId, bool> {
    let mut allowed = IdVec::filled(net.places().len(), true);
    avoiding.iter().for_each(|&place| allowed[place] = false);
    let mut program = Program::new(OptimizationDirection::Maximize, time);
    for place in net.places() {
        let parts = [(1.0, 1.0), (0.0, f64::INFINITY)].into_iter().filter(|_| allowed[place]);
        let terms = parts.map(|(score, most)| (program.problem.add_var(score, (0.0, most)), 1.0)).collect();
        program.weights.push(terms);
    }
    match program.solve(net, op) {
        Some(weights) if weights.iter().all(|&weight| weight >= 0) => {
            weights.iter().map(|&w| w > 0).collect()
        }
        _ => IdVec::filled(net.places().len(), false),
    }
}

/// A linear program over a weight per place.
struct Program {
    problem: Problem,
    /// Each weight as a signed sum of the problem's variables.
    weights: IdVec<PlaceId, Vec<(Variable, f64)>>,
}

impl Program {
    fn new(direction: OptimizationDirection, time: Option<Duration>) -> Self {
        let mut problem = Problem::new(direction);
        if let Some(time) = time {
            problem.set_time_limit(time);
        }
        Self { problem, weights: IdVec::new() }
    }

    /// Integer weights under which the effect of every transition compares to zero as `op` says.
    fn solve(mut self, net: &Net, op: ComparisonOp) -> Option<IdVec<PlaceId, i128>> {
        for t in net.transitions() {
            let mut row = LinearExpr::empty();
            for (place, change) in effect(net, t) {
                self.weights[place]
                    .iter()
                    .for_each(|&(variable, sign)| row.add(variable, sign * change as f64));
            }
            self.problem.add_constraint(row, op, 0.0);
        }
        let solution = self.problem.solve().ok()?.into_solution().ok()?;
        let value =
            |terms: &Vec<(Variable, f64)>| terms.iter().map(|&(v, sign)| sign * solution.var_value(v)).sum();
        let weights = scale_to_integers(&self.weights.iter().map(value).collect::<Vec<f64>>())?;
        let exact = net.transitions().all(|t| {
            let sum: i128 =
                effect(net, t).map(|(place, change)| weights[place.index()] * i128::from(change)).sum();
            sum == 0 || sum < 0 && matches!(op, ComparisonOp::Le)
        });
        exact.then(|| weights.into())
    }
}

/// The column of `t` in the incidence matrix, without its zeros.
fn effect(net: &Net, t: TransitionId) -> impl Iterator<Item = (PlaceId, i64)> {
    let only_given = net.outputs(t).iter().filter(move |arc| net.takes(t, arc.place) == 0);
    (net.inputs(t).iter().chain(only_given))
        .map(move |arc| (arc.place, i64::from(net.gives(t, arc.place)) - i64::from(net.takes(t, arc.place))))
        .filter(|&(_, change)| change != 0)
}

/// Multiplies by a common denominator, if the values are near fractions with a small one.
fn scale_to_integers(values: &[f64]) -> Option<Vec<i128>> {
    const MAX_DENOMINATOR: u32 = 100_000;
    const MAX_WEIGHT: f64 = 1e15;
    let mut scale = 1.0;
    for value in values {
        let is_whole = |x: f64| (x - x.round()).abs() < 1e-6;
        scale *= (1..=MAX_DENOMINATOR).map(f64::from).find(|factor| is_whole(value * scale * factor))?;
    }
    values
        .iter()
        .map(|value| value * scale)
        .map(|w| (w.abs() < MAX_WEIGHT).then(|| w.round() as i128))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Arcs, NetBuilder};

    #[test]
    fn a_lock_is_conserved_and_a_start_that_is_revisited_is_not() {
        let mut net = NetBuilder::default();
        let [start, lock, busy, end] = [1, 1, 0, 0].map(|tokens| net.place(tokens));
        net.transition(Arcs::moving([start, lock], [busy]));
        net.transition(Arcs::moving([busy], [start, lock]));
        net.transition(Arcs::moving([busy], [end, lock]));
        assert_eq!(*conserved_places(&net.build(), &[end]), [false, true, true, false]);
    }

    #[test]
    fn a_pumped_place_is_not_bounded() {
        let mut net = NetBuilder::default();
        let [pump, pile] = [1, 0].map(|tokens| net.place(tokens));
        net.transition(Arcs::moving([pump], [pump, pile]));
        assert_eq!(*bounded_places(&net.build(), None), [true, false]);
    }

    #[test]
    fn the_state_equation_counts_tokens() {
        let refutes = |seats| {
            let mut net = NetBuilder::default();
            let [waiting, free, seated] = [2, seats, 0].map(|tokens| net.place(tokens));
            net.transition(Arcs::moving([waiting, free], [seated]));
            let mut full = Arcs::moving([waiting], [waiting]);
            full.inhibitors.push(free.into());
            let goal = net.transition(full);
            state_equation_refutes(&net.build(), goal, None)
        };
        assert!(!refutes(1) && refutes(2));
    }
}
