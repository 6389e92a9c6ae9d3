//! The data findings equal taint tracking over all runs, on random nets and random diagrams.

use std::collections::BTreeMap;

use fastrand::Rng;
use flowproof::Library;
use flowproof::model::Rule;
use flowproof_formats::Source;
use flowproof_testing::nets::{StateSpace, show};
use flowproof_testing::seeds;

use crate::oracle::{Case, cases};
use crate::taint::{Carriers, ITEMS, Step, compare};

fn assert_all_rules_occur(broken: &[Rule]) {
    for rule in [Rule::ReadUp, Rule::WriteDown, Rule::Duty, Rule::ChineseWall] {
        assert!(broken.iter().filter(|&&it| it == rule).count() > 100, "too few of {rule:?}");
    }
}

#[test]
fn on_nets_of_any_shape() {
    let mut broken = Vec::new();
    for Case { workflow, space, mut rng } in cases(2000, 16, false) {
        let steps = workflow.tasks.iter().map(|task| (task.element, Step::random(&mut rng))).collect();
        let context = show(&workflow.net);
        broken.extend(compare(workflow, &space, steps, &mut rng, &context));
    }
    assert_all_rules_occur(&broken);
}

/// A diagram of nested blocks, in which what a decision controls is known from the nesting.
struct Drawing {
    rng: Rng,
    steps: BTreeMap<String, Step>,
    names: usize,
    carriers: usize,
    /// Message flows to add at the end.
    messages: String,
    /// A second pool, in which one task follows another.
    partner: String,
}

/// A part of a diagram with one way in and one way out.
struct Block {
    sketch: String,
    steps: Vec<String>,
    /// What each run through it writes.
    writes: Carriers,
}

impl Drawing {
    fn name(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}{}", self.names)
    }

    fn carrier(&mut self) -> Carriers {
        self.carriers += 1;
        1 << (ITEMS + self.carriers)
    }

    fn task(&mut self, repeats: bool) -> Block {
        let (name, mut step) = (self.name("T"), Step::random(&mut self.rng));
        if !repeats && self.rng.u8(..6) == 0 {
            let (message, receiver, mut receiving) =
                (self.carrier(), self.name("R"), Step::random(&mut self.rng));
            (step.writes, receiving.reads) = (step.writes | message, receiving.reads | message);
            self.messages += &format!(" {name} ~> {receiver}");
            self.partner += &format!(" > {receiver}");
            self.steps.insert(receiver, receiving);
        }
        let writes = step.writes;
        self.steps.insert(name.clone(), step);
        Block { sketch: name.clone(), steps: vec![name], writes }
    }

    /// Lets `gateway` decide on the `steps`, except for what is written `anyway`.
    fn decide(&mut self, gateway: &str, steps: &[String], anyway: Carriers) {
        let decision = self.carrier();
        for step in self.steps.iter_mut().filter(|(name, _)| name.starts_with('T') && steps.contains(name)) {
            step.1.guards.push((decision, step.1.writes & !anyway));
        }
        let reads = Step::random(&mut self.rng).reads;
        let step = self.steps.entry(gateway.to_owned()).or_default();
        (step.reads, step.writes) = (reads, decision);
    }

    fn block(&mut self, size: usize, repeats: bool) -> Block {
        if size <= 1 {
            return self.task(repeats);
        }
        let (kind, left) = (self.rng.u8(..8), self.rng.usize(1..size));
        let [a, b] = [left, size - left].map(|size| self.block(size, repeats || kind == 0));
        let (steps, both) = ([a.steps.clone(), b.steps].concat(), a.writes | b.writes);
        let (x, y) = (&a.sketch, &b.sketch);
        let gateway = match kind {
            3 if a.writes & b.writes == 0 => "or",
            3 | 4 => "and",
            5 => "sub",
            _ => "xor",
        };
        let [open, close] = [(); 2].map(|()| self.name(gateway));
        let (sketch, writes) = match (kind, gateway) {
            (0, _) => {
                self.decide(&close, &steps, 0);
                (format!("{open} > {x} > {close} > {y} > {open} {close}"), a.writes)
            }
            (1, _) => {
                self.decide(&open, &a.steps, 0);
                (format!("{open} > {x} > {close} {open} > {close} > {y}"), b.writes)
            }
            (2, _) | (_, "or") => {
                self.decide(&open, &steps, a.writes & b.writes);
                (format!("{open} > {x} > {close} {open} > {y} > {close}"), a.writes & b.writes)
            }
            (_, "and") => (format!("{open} > {x} > {close} {open} > {y} > {close}"), both),
            (_, "sub") => (format!("{open} {{ start{open} > {x} > end{open} }} > {y}"), both),
            _ => (format!("{x} > {y}"), both),
        };
        Block { sketch, steps, writes }
    }
}

#[test]
fn on_diagrams_with_decisions_loops_subprocesses_and_messages() {
    let mut broken = Vec::new();
    for seed in seeds(600) {
        let (steps, messages, partner) = Default::default();
        let mut drawing =
            Drawing { rng: Rng::with_seed(seed), steps, names: 0, carriers: 0, messages, partner };
        let main = drawing.block(2 + seed as usize % 9, false).sketch;
        let Drawing { mut rng, mut steps, messages, partner, .. } = drawing;
        let sketch =
            format!("pool1 {{ start > {main} > end }} pool2 {{ startR {partner} > endR }} {messages}");
        let source = Source::new("model.bpmn", crate::sketch::bpmn(&sketch).into_bytes()).unwrap();
        let workflow = flowproof_formats::read_workflow(&source, &Library::default()).unwrap();
        let Some(space) = StateSpace::of(&workflow.net, 2000) else { continue };
        let steps =
            workflow.elements.entries().filter_map(|(id, it)| Some((id, steps.remove(&it.id)?))).collect();
        broken.extend(compare(workflow, &space, steps, &mut rng, &sketch));
    }
    assert_all_rules_occur(&broken);
}
