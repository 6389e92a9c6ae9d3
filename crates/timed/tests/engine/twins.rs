//! Networks in which locations have been copied, with and without merging the copies.

use fastrand::Rng;
use flowproof_timed::model::{Condition, Edge, Expr, LocationId, Network, ProcessId, Query};
use flowproof_timed::{Optimisations, Options, Simulator, Trace};

use crate::generate::{Family, Generator};
use crate::reductions::run;

/// Copies a location of each process, and leads some edges to the copy. Now and then the copy differs a little.
fn split(network: &mut Network, rng: &mut Rng) {
    for process in &mut network.processes {
        let [old, copy] =
            [rng.usize(..process.locations.len()), process.locations.len()].map(LocationId::new);
        process.locations.push(process.locations[old.index()].clone());
        process
            .edges
            .iter_mut()
            .filter(|edge| edge.target == old && rng.bool())
            .for_each(|edge| edge.target = copy);
        let leaving = process.edges.iter().filter(|edge| edge.source == old);
        let mut copies = Vec::from_iter(leaving.map(|edge| Edge { source: copy, ..edge.clone() }));
        match (rng.u8(..12), copies.first_mut()) {
            (0, Some(edge)) => edge.guard = Condition::Data(Expr::Const(0)),
            (1, Some(edge)) => edge.update.clear(),
            (2, Some(edge)) => edge.target = copy,
            (3, _) => process.locations[copy.index()].invariant = Condition::TRUE,
            _ => {}
        }
        process.edges.append(&mut copies);
    }
}

fn assert_replays(network: &Network, trace: &Trace) {
    let simulator = Simulator::new(network);
    let mut run = simulator.start_at(&trace.start).unwrap().unwrap();
    for step in &trace.steps {
        assert!(run.wait(step.delay) && run.take(&step.edges).unwrap().is_some(), "{trace:?}");
    }
    assert_eq!(run.locations(), trace.end.locations);
}

#[test]
fn merging_twins_changes_no_answer() {
    let (mut savings, mut traces) = (0, 0);
    for seed in crate::seeds(400) {
        let family = [Family::Loose, Family::Entangled][seed as usize % 2];
        let mut generator = Generator::with_processes(seed, family, false, 2..=3);
        let [p, q] = [generator.formula(), generator.formula()].map(|it| generator.toy.condition(&it));
        let mut network = generator.toy.network();
        split(&mut network, &mut Rng::with_seed(seed));
        let copy = LocationId::new(network.processes[0].locations.len() - 1);
        for query in [
            Query::Possibly(Condition::all([p.clone(), Condition::Data(Expr::At(ProcessId::new(0), copy))])),
            Query::Invariantly(Condition::any([p.clone(), q.clone()])),
            Query::Possibly(Condition::Deadlock(true)),
            Query::LeadsTo(p, q),
        ] {
            let report = |twins, memory| {
                let optimisations = Optimisations { twins, ..Optimisations::default() };
                run(&network, Some(&query), Options { optimisations, ..Options::default() }, memory)
            };
            let Some(plain) = report(false, 1 << 16) else { continue };
            let merged = report(true, 1 << 26).unwrap();
            assert_eq!(merged.answers[0].verdict, plain.answers[0].verdict, "seed {seed}: {query:?}");
            traces += merged.answers[0].trace.iter().inspect(|trace| assert_replays(&network, trace)).count();
            savings += usize::from(merged.statistics.stored < plain.statistics.stored);
        }
    }
    assert!(savings > 20 && traces > 200, "{savings} searches were reduced, and {traces} have a trace");
}
