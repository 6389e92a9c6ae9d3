//! Isolation against the definition of active triples, on the full product of two cases.

use std::collections::{BTreeSet, HashSet};

use flowproof::model::{Details, ElementId, Influence, Instance, Policy, Resource, Rule, Workflow};
use flowproof::net::TransitionId;
use flowproof::{Aspect, Budget};
use flowproof_testing::nets::{StateSpace, show};

/// The marking of each case, and the free units of each resource.
type State = ([usize; 2], [u32; 2]);
type Step = (usize, TransitionId);
type Clash = (String, Influence, ElementId, ElementId);

struct Product<'a> {
    workflow: &'a Workflow,
    space: &'a StateSpace,
    resources: &'a [Resource],
}

impl Product<'_> {
    fn task(&self, t: TransitionId) -> ElementId {
        self.workflow.transitions[t].element.unwrap()
    }

    fn steps(&self) -> impl Iterator<Item = Step> + Clone + '_ {
        (0..2).flat_map(|case| self.workflow.net.transitions().map(move |t| (case, t)))
    }

    fn fire(&self, (mut markings, mut free): State, (case, t): Step) -> Option<State> {
        markings[case] = self.space.after(markings[case], t)?;
        for (units, resource) in free.iter_mut().zip(self.resources) {
            *units = units.checked_sub(resource.acquire.contains(&self.task(t)).into())?;
            *units += u32::from(resource.release.contains(&self.task(t)));
        }
        Some((markings, free))
    }

    fn start(&self) -> State {
        ([0, 0], [0, 1].map(|at| self.resources.get(at).map_or(0, |it| it.capacity)))
    }

    /// The pairs of states that one sequence of `allowed` steps leads to. `None` if there are too many.
    fn in_step(
        &self,
        mut pending: Vec<[State; 2]>,
        allowed: impl Fn(Step) -> bool,
    ) -> Option<HashSet<[State; 2]>> {
        let mut seen = HashSet::new();
        while let Some([a, b]) = pending.pop().filter(|_| seen.len() < 5000) {
            if seen.insert([a, b]) {
                let steps = self.steps().filter(|&step| allowed(step));
                pending.extend(steps.filter_map(|step| Some([self.fire(a, step)?, self.fire(b, step)?])));
            }
        }
        (seen.len() < 5000).then_some(seen)
    }

    fn clashes(&self) -> Option<BTreeSet<Clash>> {
        let states: Vec<_> =
            self.in_step(vec![[self.start(); 2]], |_| true)?.into_iter().map(|it| it[0]).collect();
        let mut clashes = BTreeSet::new();
        for (at, resource) in self.resources.iter().enumerate() {
            let is_safe = states.iter().all(|state| state.1[at] <= 1);
            for high in self.workflow.net.transitions() {
                let kind = match self.task(high) {
                    task if resource.acquire.contains(&task) => Influence::Conflict,
                    task if resource.release.contains(&task) => Influence::Causal,
                    _ => continue,
                };
                // The side with more units comes first.
                let sides = states.iter().filter_map(|&before| {
                    let after = self.fire(before, (0, high))?;
                    let [more, fewer] =
                        if kind == Influence::Causal { [after, before] } else { [before, after] };
                    Some([more, if is_safe { more } else { fewer }])
                });
                let pairs = self.in_step(sides.collect(), |(_, t)| {
                    !is_safe || !resource.release.contains(&self.task(t))
                })?;
                for low in
                    self.workflow.net.transitions().filter(|&t| resource.acquire.contains(&self.task(t)))
                {
                    let shows = |[more, fewer]: &[State; 2]| {
                        self.fire(*more, (1, low)).is_some() && (is_safe || fewer.1[at] == 0)
                    };
                    if pairs.iter().any(shows) {
                        clashes.insert((resource.name.clone(), kind, self.task(high), self.task(low)));
                    }
                }
            }
        }
        Some(clashes)
    }
}

#[test]
fn the_findings_are_the_active_triples_and_their_capacities_are_the_least() {
    let mut seen = [0, 0];
    for crate::oracle::Case { workflow, space, mut rng } in crate::oracle::cases(1500, 10, false) {
        let mut resource = |name: usize| {
            let mut tasks: Vec<_> = workflow.tasks.iter().map(|task| task.element).collect();
            rng.shuffle(&mut tasks);
            let (acquire, release) = tasks.get(..rng.usize(2..5))?.split_at(rng.usize(1..3));
            let (acquire, release, capacity) = (acquire.to_vec(), release.to_vec(), rng.u32(1..4));
            Some(Resource {
                name: name.to_string(),
                acquire,
                release,
                capacity,
                isolate: true,
                position: None,
            })
        };
        let resources: Vec<_> = (0..1 + space.edges.len() % 2).filter_map(&mut resource).collect();
        let product = Product { workflow: &workflow, space: &space, resources: &resources };
        let Some(expected) = product.clashes().filter(|_| !resources.is_empty()) else { continue };
        let policy = Policy { resources: resources.clone().into(), ..Policy::empty(workflow.tasks.len()) };
        let check = flowproof_analysis::check(&workflow, &policy, &[Aspect::Isolation], &Budget::unlimited());
        let context = format!("{resources:?}{}", show(&workflow.net));
        assert_eq!((check.isolated, &check.undecided[..]), (Some(expected.is_empty()), &[][..]), "{context}");
        let mut found = BTreeSet::new();
        for finding in check.findings.iter().filter(|finding| finding.rule == Rule::Isolation) {
            let Details::Isolation(it) = &finding.details else { panic!("{finding:?}") };
            let clash = (it.resource.clone(), it.kind, it.high, it.low);
            let mut run = it.run.iter().map(|&(case, t)| (usize::from(case == Instance::Low), t));
            assert!(
                run.try_fold(product.start(), |state, step| product.fire(state, step)).is_some(),
                "{context}"
            );
            assert_eq!(
                it.run.last().map(|&(case, t)| (case, product.task(t))),
                Some((Instance::Low, it.low))
            );
            for (capacity, stays) in
                it.capacity.into_iter().flat_map(|least| [(least - 1, true), (least, false)])
            {
                let mut raised = resources.clone();
                raised
                    .iter_mut()
                    .filter(|other| other.name == it.resource)
                    .for_each(|it| it.capacity = capacity);
                let clashes = Product { resources: &raised, ..product }.clashes();
                assert!(clashes.is_none_or(|all| all.contains(&clash) == stays), "{finding:?} {context}");
            }
            found.insert(clash);
        }
        assert_eq!(found, expected, "{context}");
        seen[usize::from(expected.is_empty())] += 1;
    }
    assert!(seen.iter().all(|&count| count > 100), "too few of one kind: {seen:?}");
}
