//! The cheapest set of tasks to keep in house that meets given demands: an integer program.

use flowproof_index::{Id, IdVec};
use flowproof_model::{Cost, TaskId};
use microlp::{ComparisonOp, OptimizationDirection, Problem};

/// Demands on what stays in house. The nodes are the tasks and, after them, anything that links them.
#[derive(Clone, Default)]
pub struct Demands {
    /// For each node, whether it is settled to stay or to go.
    pub stays: Vec<Option<bool>>,
    /// If the first stays, so does the second.
    pub implications: Vec<(usize, usize)>,
    /// Of each set, some task stays.
    pub cores: Vec<Vec<TaskId>>,
}

impl Demands {
    /// Whether each task stays; `None` if the demands contradict each other.
    pub fn cheapest(&self, costs: &IdVec<TaskId, Cost>) -> Option<IdVec<TaskId, bool>> {
        let unit =
            costs.iter().map(|cost| cost.millionths().abs()).filter(|&it| it > 0).min().unwrap_or(1) as f64;
        // Among plans of one cost, the one that outsources most.
        let reluctance = 1e-4 / costs.len() as f64;
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let variable = |(node, stays): (usize, &Option<bool>)| {
            let (least, most) = stays.map_or((0.0, 1.0), |stays| (stays.into(), stays.into()));
            match costs.get(node) {
                Some(cost) => {
                    problem.add_integer_var(cost.millionths() as f64 / unit + reluctance, (least, most))
                }
                None => problem.add_var(0.0, (least, most)),
            }
        };
        let nodes: Vec<_> = self.stays.iter().enumerate().map(variable).collect();
        for &(from, to) in self.implications.iter().filter(|(from, to)| from != to) {
            problem.add_constraint([(nodes[to], 1.0), (nodes[from], -1.0)], ComparisonOp::Ge, 0.0);
        }
        for core in &self.cores {
            problem.add_constraint(core.iter().map(|task| (nodes[task.index()], 1.0)), ComparisonOp::Ge, 1.0);
        }
        let solution = problem.solve().ok()?.into_solution().ok()?;
        Some(costs.ids().map(|task| solution.var_value(nodes[task.index()]) > 0.5).collect())
    }

    /// Whether it is allowed that just the tasks stay for which `stays` says so, the cores aside.
    pub fn allow(&self, stays: &IdVec<TaskId, bool>) -> bool {
        let mut all: Vec<_> = self.stays.iter().map(|&it| it == Some(true)).collect();
        stays.entries().for_each(|(task, &it)| all[task.index()] |= it);
        while let Some(&(_, to)) = self.implications.iter().find(|&&(from, to)| all[from] && !all[to]) {
            all[to] = true;
        }
        all.starts_with(stays)
            && self.stays.iter().zip(&all).all(|(settled, &it)| settled.is_none_or(|is| is == it))
    }
}
