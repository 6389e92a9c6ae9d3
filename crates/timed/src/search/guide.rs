//! An estimate of how far a discrete state is from satisfying a formula. It only steers, so it may be wrong.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::model::{BinaryOp, Comparison, Process, UnaryOp};
use crate::program::{Code, Memory, Program, Test};

/// The distance from a location that cannot reach the goal.
const FAR: u32 = 1 << 20;

pub(crate) enum Guide {
    /// A process, and the number of edges to the goal from each of its locations.
    Location(usize, Arc<[u32]>),
    /// The difference that is left between the two sides of a comparison.
    Gap(Comparison, Box<[Code; 2]>),
    Sum(Vec<Guide>),
    Least(Vec<Guide>),
}

impl Guide {
    /// The same estimate everywhere.
    pub const BLIND: Self = Self::Sum(Vec::new());

    pub fn new(program: &Program<'_>, goal: &Test) -> Self {
        Builder { program, distances: HashMap::new() }.test(goal)
    }

    pub fn distance(&self, memory: &mut Memory<'_>) -> u32 {
        match self {
            Self::Location(process, distances) => distances[memory.cells[*process] as usize],
            Self::Gap(comparison, sides) => match (memory.value(&sides[0]), memory.value(&sides[1])) {
                (Ok(a), Ok(b)) if !comparison.holds(a, b) => a.abs_diff(b).clamp(1, FAR.into()) as u32,
                _ => 0,
            },
            Self::Sum(parts) => parts.iter().fold(0, |sum, part| (sum + part.distance(memory)).min(1 << 30)),
            Self::Least(parts) => parts.iter().map(|part| part.distance(memory)).min().unwrap_or(0),
        }
    }
}

struct Builder<'a> {
    program: &'a Program<'a>,
    distances: HashMap<(usize, i32), Arc<[u32]>>,
}

impl Builder<'_> {
    fn test(&mut self, test: &Test) -> Guide {
        match test {
            Test::Data(code) => self.code(code, true),
            Test::All(parts) => Guide::Sum(parts.iter().map(|part| self.test(part)).collect()),
            Test::Any(parts) => Guide::Least(parts.iter().map(|part| self.test(part)).collect()),
            Test::Fixed(_) | Test::Clock { .. } | Test::Deadlock(_) => Guide::BLIND,
        }
    }

    /// The distance until `code` has the truth value `wanted`.
    fn code(&mut self, code: &Code, wanted: bool) -> Guide {
        let gap = |comparison: Comparison, left: &Code, right| {
            Guide::Gap(
                if wanted { comparison } else { comparison.negated() },
                Box::new([left.clone(), right]),
            )
        };
        let processes = &self.program.network.processes;
        match *code {
            Code::Unary(UnaryOp::Not, ref operand) => self.code(operand, !wanted),
            Code::All(ref parts) | Code::Any(ref parts) => {
                let parts = parts.iter().map(|part| self.code(part, wanted)).collect();
                if matches!(code, Code::All(_)) == wanted { Guide::Sum(parts) } else { Guide::Least(parts) }
            }
            Code::Within { cell, min, inside, .. } if inside == wanted && cell < processes.len() => {
                let distances = self.distances.entry((cell, min));
                Guide::Location(
                    cell,
                    distances.or_insert_with(|| distances_to(&processes[cell], min as usize)).clone(),
                )
            }
            Code::Within { cell, min, max, inside } if cell >= processes.len() => {
                let (comparison, bound) = match (min, max) {
                    (i32::MIN, _) => (Comparison::Le, max),
                    (_, i32::MAX) => (Comparison::Ge, min),
                    _ => (Comparison::Eq, min),
                };
                gap(
                    if inside { comparison } else { comparison.negated() },
                    &Code::Load(cell),
                    Code::Const(bound.into()),
                )
            }
            Code::Binary(BinaryOp::Compare(comparison), ref sides) => {
                gap(comparison, &sides[0], sides[1].clone())
            }
            _ => gap(Comparison::Ne, code, Code::Const(0)),
        }
    }
}

fn distances_to(process: &Process, goal: usize) -> Arc<[u32]> {
    let mut sources = vec![Vec::new(); process.locations.len()];
    process.edges.iter().for_each(|edge| sources[edge.target.index()].push(edge.source.index()));
    let mut distances = vec![FAR; sources.len()];
    distances[goal] = 0;
    let mut queue = VecDeque::from([goal]);
    while let Some(location) = queue.pop_front() {
        for &source in &sources[location] {
            if distances[source] == FAR {
                distances[source] = distances[location] + 1;
                queue.push_back(source);
            }
        }
    }
    distances.into()
}
