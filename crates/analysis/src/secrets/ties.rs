//! Decisions that test one condition agree, unless something writes what it names in between.
//!
//! Conditions are not evaluated, so the net lets such decisions differ, and a run that no engine takes can cover a
//! secret. Here each of them gets two places, on which the others leave what they have found.

use std::collections::{BTreeMap, VecDeque};

use flowproof_budget::{Budget, Exhausted};
use flowproof_index::{IdVec, distinct};
use flowproof_model::{AccessMode, ElementId, Place, Role, Workflow};
use flowproof_net::{Arcs, PlaceId, TransitionId};
use hashbrown::HashMap;

use super::condition::Literal;
use super::stage::net_of;
use crate::behaviour::occurrences::Occurrences;
use crate::data::Names;

/// A workflow whose decisions agree. It has the transitions and elements of the original.
pub struct Tied {
    pub workflow: Workflow,
    /// The steps that take those decisions.
    pub decisions: Vec<ElementId>,
}

/// One copy of a decision, as far as it tests one statement.
struct Test<'a> {
    step: ElementId,
    flow: ElementId,
    text: &'a str,
    /// The transitions that settle the statement, each with what it finds.
    ways: Vec<(TransitionId, bool)>,
    /// Those of them that are taken even if the statement is known to be otherwise, since another comes first.
    overriding: Vec<TransitionId>,
}

/// `None` if no two decisions of `workflow` test the same.
pub fn tie(workflow: &Workflow, budget: &Budget) -> Result<Option<Tied>, Exhausted> {
    let groups = groups(workflow);
    if groups.is_empty() {
        return Ok(None);
    }
    let (net, names, occurrences) = (&workflow.net, Names::new(workflow), Occurrences::new(workflow));
    let depths = distances(workflow, net.enabled(net.initial()));
    let mut arcs: IdVec<TransitionId, Arcs> = net.transitions().map(|t| net.arcs(t)).collect();
    let (mut initial, mut places, mut decisions) =
        (net.initial().clone(), workflow.places.clone(), Vec::new());
    for tests in &groups {
        let later = |test: &Test<'_>| {
            budget.poll(0, tests.len() * arcs.len() * size_of::<Option<u32>>())?;
            Ok(distances(workflow, test.ways.iter().map(|way| way.0)))
        };
        let later: Vec<_> = tests.iter().map(later).collect::<Result<_, Exhausted>>()?;
        let first = |at: usize| tests[at].ways[0].0;
        let leads = |from: usize, to: usize| tests[to].ways.iter().any(|way| later[from][way.0].is_some());
        let is_copied = |at: usize| tests.iter().filter(|it| it.step == tests[at].step).count() > 1;
        // What a loop tests must change from round to round, so nothing is carried back to an earlier decision.
        let binds = |from: usize, to: usize| match (leads(from, to), leads(to, from)) {
            _ if tests[from].step == tests[to].step => false,
            (true, true) => depths[first(from)] < depths[first(to)],
            (false, false) => !is_copied(from) && !is_copied(to),
            (forward, _) => forward,
        };
        for (at, test) in tests.iter().enumerate() {
            budget.poll(0, 0)?;
            let sources = Vec::from_iter((0..tests.len()).filter(|&from| binds(from, at)));
            if sources.is_empty() {
                continue;
            }
            let known = [(); 2].map(|()| {
                places.push(Place { element: test.flow, role: Role::Memory });
                initial.push(0)
            });
            for &(t, found) in sources.iter().flat_map(|&from| &tests[from].ways) {
                arcs[t].resets.extend(known);
                arcs[t].outputs.push(known[usize::from(found)].into());
            }
            for &(t, found) in &test.ways {
                let contrary = known[usize::from(!found)];
                arcs[t].inhibitors.extend((!test.overriding.contains(&t)).then_some(contrary.into()));
                arcs[t].resets.extend(known);
            }
            let items = names.mentioned(test.text, test.step);
            let writes = workflow.diagram.accesses.iter().filter(|it| it.mode == AccessMode::Write);
            for t in writes.filter(|it| items.contains(&it.item)).flat_map(|it| occurrences.ends(it.by)) {
                arcs[t].resets.extend(known);
            }
            decisions.extend(sources.iter().chain([&at]).map(|&it| tests[it].step));
        }
    }
    let tied = || Workflow { net: net_of(&initial, arcs), places, ..workflow.clone() };
    Ok((!decisions.is_empty()).then(|| Tied { workflow: tied(), decisions: distinct(decisions) }))
}

/// The tests of each statement that several decisions of one pool make.
fn groups(workflow: &Workflow) -> Vec<Vec<Test<'_>>> {
    let (net, diagram, performers) = (&workflow.net, &workflow.diagram, workflow.performers());
    let pool = |step| performers[step].and_then(|party| workflow.party_and_parents(party).last());
    let flows = diagram.sequence_flows.iter().chain(&diagram.guarded_branches).enumerate();
    let conditions: HashMap<_, _> = flows
        .filter_map(|(rank, flow)| {
            let text = flow.condition.as_deref()?;
            Some((flow.element, (rank, flow.source, text, Literal::parse(text)?)))
        })
        .collect();
    // The alternatives of a decision take one token.
    let mut choices = BTreeMap::<PlaceId, Vec<_>>::new();
    for &(t, flow) in &diagram.branches {
        if let Some((condition, [input])) = conditions.get(&flow).map(|it| (it, net.inputs(t))) {
            choices.entry(input.place).or_default().push((t, flow, condition));
        }
    }
    let mut groups = BTreeMap::<_, Vec<Test<'_>>>::new();
    for (&place, branches) in &choices {
        for &(t, flow, (rank, step, text, literal)) in branches {
            let alike = || branches.iter().filter(|it| it.2.3.statement == literal.statement);
            // The same condition on two branches is a placeholder, and its negation adds nothing.
            if alike().any(|it| it.0 != t && (it.2.3.holds == literal.holds || it.2.0 < *rank)) {
                continue;
            }
            let (mut ways, mut overriding) = (vec![(t, literal.holds)], Vec::new());
            let is_branch = |&u: &TransitionId| {
                u != t && workflow.transitions[u].element == workflow.transitions[t].element
            };
            for other in net.consumers(place).iter().copied().filter(is_branch) {
                let earlier = branches.iter().find(|it| it.0 == other && it.2.0 < *rank).map(|it| &it.2.3);
                let earlier = earlier.filter(|it| it.statement != literal.statement);
                if earlier
                    .is_none_or(|it| !(diagram.automated || it.is_threshold() && literal.is_threshold()))
                {
                    ways.push((other, !literal.holds));
                    overriding.extend(earlier.map(|_| other));
                }
            }
            let test = Test { step: *step, flow, text, ways, overriding };
            groups.entry((pool(*step), &literal.statement)).or_default().push(test);
        }
    }
    groups.into_values().filter(|tests| tests.iter().any(|it| it.step != tests[0].step)).collect()
}

/// How many steps of control flow lead from `starts` to each transition.
fn distances(
    workflow: &Workflow,
    starts: impl Iterator<Item = TransitionId>,
) -> IdVec<TransitionId, Option<u32>> {
    let net = &workflow.net;
    let mut distances = IdVec::filled(workflow.transitions.len(), None);
    let mut pending = VecDeque::from_iter(starts.map(|t| (t, 0)));
    let mut passed = IdVec::filled(workflow.places.len(), [false; 2]);
    while let Some((t, distance)) = pending.pop_front() {
        if distances[t].is_some() {
            continue;
        }
        distances[t] = Some(distance);
        let given = net.outputs(t).iter().filter(|arc| net.can_increase(t, arc.place)).map(|arc| (arc, true));
        let taken = net.inputs(t).iter().filter(|arc| net.can_decrease(t, arc.place)).map(|arc| (arc, false));
        for (place, is_given) in given.chain(taken).map(|(arc, is_given)| (arc.place, is_given)) {
            if !std::mem::replace(&mut passed[place][usize::from(is_given)], true) {
                // A thread that ends goes on in whatever waits for it to be gone.
                let next = if is_given { net.consumers(place) } else { net.inhibited_by(place) };
                let next = next.iter().filter(|&&it| !workflow.diagram.only_paces(it, place));
                pending.extend(next.map(|&it| (it, distance + 1)));
            }
        }
    }
    distances
}
