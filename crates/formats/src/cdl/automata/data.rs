//! Cells as bounded integers, and tables of cases as guards and updates.

use std::collections::BTreeMap;

use flowproof_index::IdVec;
use flowproof_timed::model::{
    BinaryOp, Comparison, Expr, Network, Place, Root, Statement, Storage, Type, VariableId,
};

use super::Globals;
use crate::cdl::store::{Case, CellId, Content, Store};
use crate::cdl::term::Value;
use crate::cdl::tree::Choreography;

/// Results, each with the values that lead to it.
type Groups<T> = Vec<(T, Vec<usize>)>;

pub struct Data<'c> {
    store: &'c Store<'c>,
    variables: IdVec<CellId, VariableId>,
    /// The constants for the values that are no numbers.
    names: BTreeMap<&'c Value, Expr>,
    /// Hold new values while an update still needs the old ones.
    spares: IdVec<CellId, Option<VariableId>>,
}

impl<'c> Data<'c> {
    pub fn new(tree: &Choreography, store: &'c Store<'c>, globals: &mut Globals) -> Self {
        let values = || store.cells.iter().flat_map(|cell| &cell.values);
        let size = |value: &Value| if let Value::Int(number) = value { number.abs() } else { 1 };
        let mut last = values().map(size).max().unwrap_or(1);
        let mut codes = BTreeMap::from([
            (&Value::Unset, ("UNSET", -last - 1)),
            (&Value::Unknown, ("UNKNOWN", -last - 2)),
        ]);
        for value in values() {
            if let Value::Text(text) = value {
                codes.entry(value).or_insert_with(|| {
                    last += 1;
                    (&**text, last)
                });
            }
        }
        let code = |value: &Value| if let Value::Int(number) = value { *number } else { codes[value].1 };
        let mut variables = IdVec::new();
        for cell in store.cells.iter() {
            let name = match &cell.holds {
                Content::Slot(slot) => {
                    let holder = slot.at.map_or("", |at| tree.label(tree.participants[at]));
                    format!(
                        "{holder} {} {} {}",
                        tree.variables[slot.variable].name, slot.part.name, slot.part.path
                    )
                }
                Content::Completion(event) => format!("{} reached", tree.label(*event)),
            };
            let all = cell.values.iter().map(code);
            let ty = Type::Int(all.clone().min().unwrap_or(0), all.max().unwrap_or(0));
            variables.push(globals.declare(&name, ty, Storage::State, vec![code(&cell.values[0])]));
        }
        let names =
            codes.iter().map(|(&value, &(name, code))| (value, globals.constant(name, code))).collect();
        Self { store, variables, names, spares: IdVec::filled(store.cells.len(), None) }
    }

    /// The constant that stands for each value that is no number, by the variable's name and that value.
    pub fn value_names(&self, network: &Network) -> impl Iterator<Item = ((String, i32), String)> {
        self.store.cells.entries().flat_map(move |(id, cell)| {
            cell.values.iter().filter_map(move |value| {
                let Expr::Read(Place { root: Root::Variable(constant), .. }) = self.names.get(value)? else {
                    return None;
                };
                let (variable, constant) =
                    (network.variable(self.variables[id]), network.variable(*constant));
                Some(((variable.name.clone(), constant.initial[0]), constant.name.clone()))
            })
        })
    }

    fn read(&self, cell: CellId) -> Expr {
        Expr::Read(self.variables[cell].into())
    }

    fn value(&self, cell: CellId, index: usize) -> Expr {
        match &self.store.cells[cell].values[index] {
            Value::Int(number) => Expr::Const((*number).into()),
            value => self.names[value].clone(),
        }
    }

    pub fn is(&self, cell: CellId, comparison: Comparison, value: usize) -> Expr {
        Expr::compare(self.read(cell), comparison, self.value(cell, value))
    }

    /// Whether `cell` holds one of `values`, which are in order.
    fn among(&self, cell: CellId, values: &[usize]) -> Expr {
        let all = &self.store.cells[cell].values;
        if all.len() - values.len() < values.len().min(3) {
            let others = (0..all.len()).filter(|value| !values.contains(value));
            return Expr::all(others.map(|value| self.is(cell, Comparison::Ne, value)));
        }
        let adjoin = |&a: &usize, &b: &usize| matches!((&all[a], &all[b]), (Value::Int(x), Value::Int(y)) if x < y && a + 1 == b);
        Expr::any(values.chunk_by(adjoin).map(|run| match *run {
            [first, _, .., last] => {
                Expr::all([self.is(cell, Comparison::Ge, first), self.is(cell, Comparison::Le, last)])
            }
            _ => Expr::any(run.iter().map(|&value| self.is(cell, Comparison::Eq, value))),
        }))
    }

    /// Splits `cases` by the value of the first cell from `from` on that one tests, and groups the values for which
    /// `rest` makes the same of them. `None` if they test nothing more.
    fn split<T: PartialEq>(
        &self,
        cases: &[&Case],
        from: Option<CellId>,
        rest: impl Fn(&[&Case], CellId) -> T,
    ) -> Option<(CellId, Groups<T>)> {
        let tested = cases.iter().flat_map(|case| &case.tests).map(|test| test.0);
        let cell = tested.filter(|&cell| Some(cell) > from).min()?;
        let mut parts = vec![Vec::new(); self.store.cells[cell].values.len()];
        for &case in cases {
            match case.tested(cell) {
                Some(value) => parts[value].push(case),
                None => parts.iter_mut().for_each(|part| part.push(case)),
            }
        }
        let mut groups: Groups<T> = Vec::new();
        for (value, part) in parts.iter().enumerate().filter(|(_, part)| !part.is_empty()) {
            let result = rest(part, cell);
            match groups.iter_mut().find(|group| group.0 == result) {
                Some(group) => group.1.push(value),
                None => groups.push((result, vec![value])),
            }
        }
        Some((cell, groups))
    }

    /// Whether one of `cases`, of which there are some, applies.
    pub fn guard(&self, cases: &[&Case]) -> Expr {
        self.guard_after(cases, None)
    }

    fn guard_after(&self, cases: &[&Case], from: Option<CellId>) -> Expr {
        if cases.iter().any(|case| case.tests.iter().all(|test| Some(test.0) <= from)) {
            return Expr::Const(1);
        }
        let groups = self.split(cases, from, |part, cell| self.guard_after(part, Some(cell)));
        let (cell, groups) = groups.expect("some case tests more");
        let all: Vec<_> =
            groups.into_iter().map(|(rest, values)| Expr::all([self.among(cell, &values), rest])).collect();
        Expr::any(all)
    }

    /// What `target` gets in `cases`, in terms of the values before.
    fn result(&self, cases: &[&Case], target: CellId, from: Option<CellId>) -> Expr {
        let new = |case: &Case| {
            case.sets.iter().find(|set| set.0 == target).expect("all cases set the same cells").1
        };
        let cells = &self.store.cells;
        if cases.iter().all(|case| new(case) == new(cases[0])) {
            return self.value(target, new(cases[0]));
        }
        // A copy or a count is written as one, with the exceptions before it.
        let offset = |case: &Case, cell: CellId| match (
            &cells[cell].values[case.tested(cell)?],
            &cells[target].values[new(case)],
        ) {
            (Value::Int(old), Value::Int(new)) => Some(i64::from(*new) - i64::from(*old)),
            (old, new) => (old == new).then_some(0),
        };
        let shifted = |cell| {
            let mut counts = BTreeMap::new();
            cases
                .iter()
                .filter_map(|case| offset(case, cell))
                .for_each(|it| *counts.entry(it).or_insert(0) += 1);
            counts
                .into_iter()
                .max_by_key(|&(_, count)| count)
                .filter(|&(_, count)| count > 1)
                .map(|(it, _)| it)
        };
        let first =
            cases.iter().flat_map(|case| &case.tests).map(|test| test.0).filter(|&it| Some(it) > from).min();
        let shift = first.and_then(shifted);
        let rest =
            |part: &[&Case], cell| match shift.filter(|_| part.iter().all(|it| offset(it, cell) == shift)) {
                Some(0) => self.read(cell),
                Some(more @ 1..) => Expr::binary(BinaryOp::Add, self.read(cell), Expr::Const(more)),
                Some(less) => Expr::binary(BinaryOp::Sub, self.read(cell), Expr::Const(-less)),
                None => self.result(part, target, Some(cell)),
            };
        let (cell, mut groups) =
            self.split(cases, from, rest).expect("cases of one variant differ in a test");
        groups.sort_by_key(|(_, values)| std::cmp::Reverse(values.len()));
        let (usual, _) = groups.remove(0);
        match groups.len() {
            0..=8 => groups
                .into_iter()
                .fold(usual, |rest, (result, values)| Expr::choose(self.among(cell, &values), result, rest)),
            // A chain this long would nest too deeply.
            _ => {
                let elsewhere = groups.iter().map(|(_, values)| self.among(cell, values)).collect::<Vec<_>>();
                let terms = groups
                    .into_iter()
                    .zip(elsewhere.clone())
                    .map(|((result, _), is)| Expr::choose(is, result, Expr::Const(0)));
                Expr::choose(Expr::any(elsewhere), Expr::Sum(terms.collect()), usual)
            }
        }
    }

    /// The cells that `cases` both test and set, in an update of several.
    fn overwritten(cases: &[&Case]) -> Vec<CellId> {
        let sets = cases[0].sets.split_last().map_or(&[][..], |(_, earlier)| earlier);
        sets.iter()
            .map(|set| set.0)
            .filter(|&cell| cases.iter().any(|case| case.tested(cell).is_some()))
            .collect()
    }

    /// Declares what the updates of `cases` need.
    pub fn prepare(&mut self, cases: &[Case], globals: &mut Globals) {
        for cell in Self::overwritten(&cases.iter().collect::<Vec<_>>()) {
            self.spares[cell].get_or_insert_with(|| {
                let variable = globals.network.variable(self.variables[cell]).clone();
                globals.declare(
                    &format!("{}_new", variable.name),
                    variable.ty,
                    Storage::Meta,
                    variable.initial,
                )
            });
        }
    }

    /// A guard and an update for each variant among `cases`.
    pub fn alternatives(&self, cases: &[Case]) -> Vec<(Expr, Vec<Statement>)> {
        let mut sorted: Vec<_> = cases.iter().collect();
        sorted.sort_by_key(|case| &case.variant);
        let alternative = |cases: &[&Case]| {
            let (mut update, mut late, overwritten) = (Vec::new(), Vec::new(), Self::overwritten(cases));
            for &(cell, _) in &cases[0].sets {
                let spare = self.spares[cell].filter(|_| overwritten.contains(&cell));
                update.push(Statement::assign(
                    spare.unwrap_or(self.variables[cell]),
                    self.result(cases, cell, None),
                ));
                late.extend(
                    spare.map(|spare| Statement::assign(self.variables[cell], Expr::Read(spare.into()))),
                );
            }
            (self.guard(cases), [update, late].concat())
        };
        sorted.chunk_by(|a, b| a.variant == b.variant).map(alternative).collect()
    }
}
