//! Replay against a search that tries every silent transition.

use std::collections::BTreeSet;

use fastrand::Rng;
use flowproof::Budget;
use flowproof::model::{Ending, Transition, Workflow};
use flowproof::net::{Arcs, Id, Marking, NetBuilder, PlaceId};
use flowproof_logs::discovery::discover;
use flowproof_logs::replay::{Fit, replay};

use crate::of_traces;

const PLACES: usize = 6;

/// Replaces the net of `workflow` by a random one with inhibitor and reset arcs.
fn scramble(workflow: &mut Workflow, random: &mut Rng) {
    let mut net = NetBuilder::default();
    (0..PLACES).for_each(|at| _ = net.place(u32::from(at < 2)));
    workflow.places = vec![*workflow.places.first().unwrap(); PLACES].into();
    workflow.transitions = Default::default();
    for _ in 0..random.usize(6..14) {
        let mut places = |counts: &[usize]| -> Vec<PlaceId> {
            (0..counts[random.usize(..counts.len())])
                .map(|_| PlaceId::from_index(random.usize(..PLACES)))
                .collect()
        };
        let mut arcs = Arcs::moving(places(&[1, 1, 1, 2]), places(&[0, 1, 1, 1, 1, 2]));
        arcs.inhibitors.extend(places(&[0, 0, 0, 1]).into_iter().map(Into::into));
        arcs.resets.extend(places(&[0, 0, 0, 0, 1]));
        net.transition(arcs);
        let task = workflow.tasks.ids().nth(random.usize(..5));
        let element = task.map(|task| workflow.tasks[task].element);
        workflow.transitions.push(Transition {
            element,
            task,
            leads_to: Vec::new(),
            tempo: Default::default(),
        });
    }
    workflow.net = net.build();
    let mut end = || (0..PLACES).map(|_| u32::from(random.usize(..5) == 0)).collect();
    workflow.ending = Ending::Declared(vec![end(), end()]);
}

/// How many steps of `trace` are possible, and whether it can end. `None` if there are too many markings.
fn brute_force(workflow: &Workflow, trace: &[String]) -> Option<(usize, bool)> {
    let net = &workflow.net;
    let after = |marking: &Vec<u32>, label: Option<&String>| -> Vec<Vec<u32>> {
        let marking = Marking::from(marking.clone());
        let shows = |t| workflow.transitions[t].element.map(|it| &workflow.elements[it].id) == label;
        net.enabled(&marking)
            .filter(|&t| shows(t))
            .map(|t| net.replay_from(marking.clone(), &[t]).unwrap().to_vec())
            .collect()
    };
    let mut pending = vec![net.initial().to_vec()];
    for done in 0.. {
        let mut closure = BTreeSet::new();
        while let Some(marking) = pending.pop() {
            if closure.insert(marking.clone()) {
                pending.extend(after(&marking, None));
            }
            if closure.len() > 300 {
                return None;
            }
        }
        pending
            .extend(closure.iter().filter(|_| done < trace.len()).flat_map(|it| after(it, trace.get(done))));
        if pending.is_empty() {
            let Ending::Declared(ends) = &workflow.ending else { break };
            return Some((
                done,
                done == trace.len() && ends.iter().any(|end| closure.contains(&end.to_vec())),
            ));
        }
    }
    None
}

#[test]
fn replay_equals_brute_force() {
    let word =
        |length: usize, bits: usize| (0..length).map(|at| ["a", "b"][bits >> at & 1].to_owned()).collect();
    let traces: Vec<Vec<String>> =
        (0..4).flat_map(|length| (0..1 << length).map(move |bits| word(length, bits))).collect();
    let (log, budget) = (of_traces(&traces), Budget::unlimited());
    let (mut workflow, binding) = discover(log.events(), 0.0, &budget).unwrap();
    let mut fitting = 0;
    for seed in 0..1500 {
        scramble(&mut workflow, &mut Rng::with_seed(seed));
        let Some(expected) = traces.iter().map(|it| brute_force(&workflow, it)).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let fits = replay(log.events(), &workflow, &binding, &budget).unwrap();
        for ((fit, trace), expected) in fits.iter().zip(&traces).zip(expected) {
            let found = match fit {
                Fit::Deviates { after, .. } => (*after, false),
                _ => (trace.len(), *fit == Fit::Fits),
            };
            assert_eq!(found, expected, "seed {seed}, {trace:?}");
            fitting += usize::from(found.1);
        }
    }
    assert!(fitting > 300, "{fitting}");
}
