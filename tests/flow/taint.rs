//! Taint tracking over all runs: the definition that the data findings are tested against.

use std::collections::{BTreeSet, HashMap, HashSet};

use fastrand::Rng;
use flowproof::model::*;
use flowproof::net::Id;
use flowproof::{Aspect, Budget};
use flowproof_testing::nets::StateSpace;

pub const ITEMS: usize = 5;
const PARTIES: usize = 3;

/// A set of items, in the lowest bits, and of messages and decisions.
pub type Carriers = u64;

/// What a step does with data.
#[derive(Clone, Debug, Default)]
pub struct Step {
    pub reads: Carriers,
    pub writes: Carriers,
    /// Decisions, each with those of `writes` that depend on it.
    pub guards: Vec<(Carriers, Carriers)>,
    party: usize,
    declassifies: bool,
}

impl Step {
    pub fn random(rng: &mut Rng) -> Self {
        let mut items = || (0..rng.u8(0..3)).fold(0, |set, _| set | 1 << rng.usize(..ITEMS));
        Self { reads: items(), writes: items(), ..Self::default() }
    }

    fn taints(&self, tainted: Carriers) -> Carriers {
        let passed = if self.reads & tainted == 0 { 0 } else { self.writes };
        let implied =
            self.guards.iter().filter(|guard| guard.0 & tainted != 0).fold(0, |all, guard| all | guard.1);
        if self.declassifies { tainted } else { tainted | passed | implied }
    }
}

/// What is tainted, and who has seen any of it.
type Taint = (Carriers, u8);
/// The rule, the item or first task, and the party, item or task that it gets to; for a wall, the other item too.
type Key = (Rule, usize, usize, usize);

struct Runs<'a> {
    workflow: &'a Workflow,
    space: &'a StateSpace,
    steps: HashMap<ElementId, Step>,
}

impl Runs<'_> {
    /// Each state that `update` gives, from `start`, along some run.
    fn explore<S: Copy + Eq + std::hash::Hash>(
        &self,
        start: S,
        update: impl Fn(S, ElementId) -> S,
    ) -> HashSet<S> {
        let (mut seen, mut pending) = (HashSet::new(), vec![(0, start)]);
        while let Some((marking, state)) = pending.pop() {
            for &(t, next) in self.space.edges[marking].iter().filter(|_| !seen.contains(&(marking, state))) {
                let step = self.workflow.transitions[t].element.filter(|it| self.steps.contains_key(it));
                pending.push((next, step.map_or(state, |step| update(state, step))));
            }
            seen.insert((marking, state));
        }
        seen.into_iter().map(|it| it.1).collect()
    }

    fn after(&self, (tainted, informed): Taint, step: ElementId) -> Taint {
        let step = &self.steps[&step];
        (step.taints(tainted), informed | u8::from(step.reads & tainted != 0) << step.party)
    }

    /// All that `start` taints in any number of cases, where `stores` keep their taint.
    fn taint(&self, start: Carriers, stores: Carriers) -> Taint {
        let all = self.explore((start, 0), |taint, step| self.after(taint, step));
        let all = all.into_iter().fold((0, 0), |a, b| (a.0 | b.0, a.1 | b.1));
        if all.0 & stores & !start == 0 { all } else { self.taint(start | all.0 & stores, stores) }
    }

    fn expected(&self, policy: &Policy, stores: Carriers) -> BTreeSet<Key> {
        let (mut keys, DataPolicy { levels, clearances, readers, walls, duties }) =
            (BTreeSet::new(), &policy.data);
        let taints: Vec<_> = (0..ITEMS).map(|item| self.taint(1 << item, stores)).collect();
        let leq =
            |a: Option<&Level>, b: Option<&Level>| a.zip(b).is_none_or(|(&a, &b)| policy.lattice.leq(a, b));
        for (at, &(tainted, informed)) in taints.iter().enumerate() {
            let (level, list) = (levels.get(&Id::from_index(at)), readers.get(&Id::from_index(at)));
            let is_outsider = |party: &PartyId| list.is_some_and(|list| !list.contains(party));
            for party in self.workflow.parties.ids().skip(self.workflow.parties.len() - PARTIES) {
                let number = self.workflow.parties.len() - 1 - party.index();
                if informed >> number & 1 == 1 && (!leq(level, clearances.get(&party)) || is_outsider(&party))
                {
                    keys.insert((Rule::ReadUp, at, number, 0));
                }
            }
            for other in (0..ITEMS).filter(|other| tainted >> other & 1 == 1).map(ItemId::from_index) {
                if !leq(level, levels.get(&other))
                    || readers.get(&other).is_some_and(|it| it.iter().any(is_outsider))
                {
                    keys.insert((Rule::WriteDown, at, other.index(), 0));
                }
            }
        }
        let [a, b] = [0, 1].map(|at| walls[0][at].index());
        let lasting = |item: usize| self.taint(taints[item].0 & stores, stores).1;
        let together =
            self.explore([(1 << a, 0), (1 << b, 0)], |both, step| both.map(|it| self.after(it, step)));
        let informed = together.iter().fold(lasting(a) | lasting(b), |all, [a, b]| all | a.1 & b.1);
        let informed = informed & taints[a].1 & taints[b].1;
        keys.extend(
            (0..PARTIES).filter(|party| informed >> party & 1 == 1).map(|it| (Rule::ChineseWall, a, it, b)),
        );
        for Duty { kind, tasks } in duties {
            let done = self.explore([false; 2], |done, step| [0, 1].map(|at| done[at] || tasks[at] == step));
            let is_one_party = self.steps[&tasks[0]].party == self.steps[&tasks[1]].party;
            if done.contains(&[true; 2]) && is_one_party == (*kind == DutyKind::Separate) {
                keys.insert((Rule::Duty, tasks[0].index(), tasks[1].index(), 0));
            }
        }
        keys
    }
}

/// Gives `workflow` the data of `steps`, random parties and a random policy, and compares the findings.
/// Returns the rules that were broken.
pub fn compare(
    mut workflow: Workflow,
    space: &StateSpace,
    mut steps: Vec<(ElementId, Step)>,
    rng: &mut Rng,
    context: &str,
) -> Vec<Rule> {
    let mut policy = Policy::empty(workflow.tasks.len());
    policy.lattice = Lattice::from_chains(&[vec!["0", "x", "1"], vec!["0", "y", "1"]]).unwrap();
    let position = Position { line: 1, column: 1 };
    let mut element =
        |id, kind| workflow.elements.push(Element { id, name: None, kind, position, file: None });
    let mut parties = Vec::new();
    for number in (0..PARTIES).rev() {
        let element = element(format!("P{number}"), ElementKind::Party);
        parties.insert(0, workflow.parties.push(Party { element, parent: None }));
        policy.data.clearances.insert(parties[0], rng.choice(policy.lattice.levels()).unwrap());
    }
    let stores = if rng.bool() { 0 } else { rng.u64(..) & rng.u64(..1 << ITEMS) };
    for at in 0..ITEMS {
        let element = element(format!("I{at}"), ElementKind::DataObject);
        let item = workflow.diagram.items.push(DataItem { element, persistent: stores >> at & 1 == 1 });
        policy
            .data
            .levels
            .extend(rng.choice(policy.lattice.levels()).filter(|_| rng.bool()).map(|it| (item, it)));
        let readers = parties.iter().copied().filter(|_| rng.bool()).collect();
        policy.data.readers.extend((rng.u8(..4) == 0).then_some((item, readers)));
    }
    policy.data.walls.push(vec![Id::from_index(0), Id::from_index(1)]);
    workflow.diagram.members.clear();
    for (by, step) in &mut steps {
        step.party = rng.usize(..PARTIES);
        workflow.diagram.members.push((*by, parties[step.party]));
        if let Some(task) = workflow.tasks.ids().find(|&task| workflow.tasks[task].element == *by) {
            (workflow.tasks[task].party, step.declassifies) = (None, rng.u8(..10) == 0);
            policy.labels[task] = step.declassifies.then_some(Label::Declassify);
        }
        for (items, mode) in [(step.reads, AccessMode::Read), (step.writes, AccessMode::Write)] {
            let items = (0..ITEMS).filter(|at| items >> at & 1 == 1).map(Id::from_index);
            workflow.diagram.accesses.extend(items.map(|item| Access { by: *by, item, mode }));
        }
    }
    rng.shuffle(&mut steps);
    for (pair, kind) in steps.chunks_exact(2).zip([DutyKind::Separate, DutyKind::Bind]) {
        policy.data.duties.push(Duty { kind, tasks: vec![pair[0].0, pair[1].0] });
    }
    let runs = Runs { workflow: &workflow, space, steps: steps.into_iter().collect() };
    let check = flowproof_analysis::check(&workflow, &policy, &[Aspect::Data], &Budget::unlimited());
    let key = |finding: &Finding| {
        let Details::Data(Breach { party, data, path }) = &finding.details else { panic!("{finding:?}") };
        assert!(workflow.net.replay(&finding.witness.run).is_ok() && !finding.witness.run.is_empty());
        let party = parties.iter().position(|&it| Some(it) == *party).unwrap();
        let item =
            |element| workflow.diagram.items.iter().position(|it| Some(&it.element) == element).unwrap();
        if stores == 0 && finding.rule != Rule::Duty {
            let run = finding.witness.run.iter().filter_map(|&t| workflow.transitions[t].element);
            let run = run.filter(|step| runs.steps.contains_key(step));
            let (tainted, informed) =
                run.fold((1 << data[0].index(), 0), |taint, step| runs.after(taint, step));
            let shows = if finding.rule == Rule::WriteDown {
                tainted >> item(path.last())
            } else {
                (informed >> party).into()
            };
            assert_eq!(shows & 1, 1, "the run does not show {finding:?} in {context}");
        }
        match finding.rule {
            Rule::ReadUp => (Rule::ReadUp, item(path.first()), party, 0),
            Rule::WriteDown => (Rule::WriteDown, item(path.first()), item(path.last()), 0),
            Rule::ChineseWall => (Rule::ChineseWall, data[0].index(), party, data[1].index()),
            rule => (rule, path[0].index(), path[1].index(), 0),
        }
    };
    let found: BTreeSet<_> = check.findings.iter().map(key).collect();
    let named: Vec<_> = runs.steps.iter().map(|(&by, step)| (&workflow.elements[by].id, step)).collect();
    assert_eq!(
        found,
        runs.expected(&policy, stores),
        "{context}\n{named:?}\n{:?}\nstores {stores:b}",
        policy.data
    );
    assert!(check.undecided.is_empty() && found.len() == check.findings.len());
    found.into_iter().map(|key| key.0).collect()
}
