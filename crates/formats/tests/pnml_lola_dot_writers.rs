//! What is written reads back with the same meaning, for any workflow.

use fastrand::Rng;
use flowproof_formats::policy::PolicyFile;
use flowproof_formats::{ReadError, Source, dot, lola, pnml, read_workflow};
use flowproof_index::{Id, IdVec};
use flowproof_model::{
    Diagram, Element, ElementId, ElementKind, Ending, Party, Place, Policy, Preset, Role, Task, Transition,
    Workflow,
};
use flowproof_net::{Arc, Arcs, NetBuilder};

const NAMES: [&str; 14] = [
    "a",
    "a_2",
    "a b",
    "a:b",
    "1",
    "PLACE",
    "LOW",
    "net",
    "arc",
    "/*",
    "{x}",
    "<&\"'>",
    "é\n€",
    "$invisible$",
];

fn read(text: &str) -> Result<Workflow, ReadError> {
    read_workflow(&Source::new("-", text.into())?, &Default::default())
}

fn policy(workflow: &Workflow, text: &str) -> Policy {
    PolicyFile::parse(text.as_bytes()).unwrap().resolve(&mut workflow.clone(), &[]).unwrap()
}

fn pick<T: Copy>(random: &mut Rng, among: &[T]) -> T {
    among[random.usize(..among.len())]
}

fn id<I: Id>(random: &mut Rng, count: usize) -> I {
    I::from_index(random.usize(..count))
}

fn maybe<I: Id>(random: &mut Rng, count: usize) -> Option<I> {
    (count > 0 && random.bool()).then(|| id(random, count))
}

/// Shared elements, glue, tasks of several or no transitions, any roles, and awkward names.
fn random_workflow(random: &mut Rng, is_plain: bool) -> Workflow {
    let [elements, places, transitions] = [(); 3].map(|()| random.usize(1..7));
    let [tasks, parties] = [(); 2].map(|()| random.usize(..4));
    let marking =
        |random: &mut Rng| (0..places).map(|_| pick(random, &[0, 0, 0, 1, 3])).collect::<IdVec<_, _>>();
    let mut net = NetBuilder::default();
    for tokens in marking(random) {
        net.place(tokens);
    }
    for _ in 0..transitions {
        let [inputs, outputs, inhibitors, resets] = [3, 3, 2, 2].map(|most| {
            let count = if is_plain && most == 2 { 0 } else { random.usize(..most) };
            (0..count).map(|_| Arc { place: id(random, places), weight: pick(random, &[1, 1, 2]) }).collect()
        });
        let mut arcs = Arcs { inputs, outputs, inhibitors, ..Arcs::default() };
        arcs.resets.extend(resets.iter().map(|arc: &Arc| arc.place));
        net.transition(arcs);
    }
    let element = |random: &mut Rng| Element {
        id: pick(random, &NAMES).into(),
        name: random.bool().then(|| pick(random, &NAMES).into()),
        kind: pick(random, &[ElementKind::Task, ElementKind::Place, ElementKind::ExclusiveGateway]),
        position: flowproof_model::Position { line: 1, column: 1 },
        file: None,
    };
    let roles = [Role::Control, Role::End, Role::Counter, Role::Memory, Role::Resource, Role::Buffer];
    let presets = [None, Some(Preset::High), Some(Preset::Low), Some(Preset::Declassify)];
    Workflow {
        net: net.build(),
        elements: (0..elements).map(|_| element(random)).collect(),
        places: (0..places)
            .map(|_| Place { element: id(random, elements), role: pick(random, &roles) })
            .collect(),
        transitions: (0..transitions)
            .map(|_| Transition {
                element: maybe(random, elements),
                task: maybe(random, tasks),
                leads_to: (0..2).filter_map(|_| maybe(random, tasks)).collect(),
                tempo: Default::default(),
            })
            .collect(),
        tasks: (0..tasks)
            .map(|_| Task {
                element: id(random, elements),
                party: maybe(random, parties),
                must_be_possible: random.bool(),
                preset: pick(random, &presets),
            })
            .collect(),
        parties: (0..parties)
            .map(|own| Party { element: id(random, elements), parent: maybe(random, own) })
            .collect(),
        diagram: Diagram {
            pacing: vec![(id(random, transitions), id(random, places))],
            ..Diagram::default()
        },
        ending: match random.usize(..3) {
            0 => Ending::ByRoles,
            1 => Ending::Never,
            _ => Ending::Declared((0..random.usize(1..3)).map(|_| marking(random)).collect()),
        },
        assumptions: vec![pick(random, &NAMES).into()],
    }
}

/// All that an analysis can see, with elements by their content and not their number.
fn meaning(workflow: &Workflow) -> String {
    let show = |id: ElementId| {
        let Element { id, name, kind, .. } = &workflow.elements[id];
        (id, name, kind)
    };
    let places: Vec<_> = workflow.places.iter().map(|it| (show(it.element), it.role)).collect();
    let steps: Vec<_> =
        workflow.transitions.iter().map(|it| (it.element.map(show), it.task, &it.leads_to)).collect();
    let tasks: Vec<_> = workflow
        .tasks
        .iter()
        .map(|it| (show(it.element), it.party, it.must_be_possible, it.preset))
        .collect();
    let parties: Vec<_> = workflow.parties.iter().map(|it| (show(it.element), it.parent)).collect();
    let Workflow { net, ending, diagram, assumptions, .. } = workflow;
    format!("{:?}", (net, places, steps, tasks, parties, ending, &diagram.pacing, assumptions))
}

#[test]
fn any_workflow_survives_pnml() {
    for seed in 0..500 {
        let workflow = random_workflow(&mut Rng::with_seed(seed), false);
        let text = pnml::write(&workflow, &policy(&workflow, "")).unwrap();
        assert_eq!(meaning(&read(&text).unwrap()), meaning(&workflow), "seed {seed}:\n{text}");

        let document = flowproof_formats::xml::Document::parse(&text).unwrap();
        let mut ids: Vec<_> = document.root().descendants().filter_map(|node| node.attribute("id")).collect();
        ids.sort_unstable();
        assert!(ids.windows(2).all(|pair| pair[0] != pair[1]), "seed {seed}: {ids:?}");
        assert!(
            ids.iter().all(|id| !id.starts_with(char::is_numeric) && !id.contains([' ', ':'])),
            "{ids:?}"
        );
    }
}

#[test]
fn any_workflow_without_special_arcs_survives_lola() {
    for seed in 0..500 {
        let workflow = random_workflow(&mut Rng::with_seed(seed), true);
        let text = lola::write(&workflow, &policy(&workflow, "")).unwrap();
        assert_eq!(meaning(&read(&text).unwrap()), meaning(&workflow), "seed {seed}:\n{text}");
    }
}

const PLAIN: &str = "PLACE\n  i,\n  o;\n\nMARKING\n  i:1;\n\nTRANSITION t\n  CONSUME i:1;\n  PRODUCE o:2;\n";

#[test]
fn a_plain_net_needs_no_record() {
    let workflow = read(PLAIN).unwrap();
    let as_pnml = pnml::write(&workflow, &policy(&workflow, "")).unwrap();
    assert!(!as_pnml.contains("flowproof"), "{as_pnml}");
    let labelled = lola::write(&read(&as_pnml).unwrap(), &policy(&workflow, "tasks.t = 'high'")).unwrap();
    let net = PLAIN.replace("TRANSITION t", "TRANSITION t HIGH");
    assert_eq!(labelled, format!("{{ Petri net created by flowproof }}\n\n{net}\n{{ END OF FILE }}\n"));
}

#[test]
fn a_record_that_no_longer_fits_its_net_is_an_error() {
    let workflow = read(PLAIN).unwrap();
    let text = pnml::write(&workflow, &policy(&workflow, "tasks.t = 'high'")).unwrap();
    for (old, new) in
        [("</page>", "<place id='new'/></page>"), ("task=\"0\"", "task=\"1\""), ("node=\"o\"", "node=\"x\"")]
    {
        let result = read(&text.replace(old, new));
        assert!(matches!(result, Err(ReadError::Invalid(it)) if it.message.contains("record")), "{new}");
    }
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    let mut workflow = read(PLAIN).unwrap();
    let middle = policy(&workflow, "levels = ['a < b < c']\ntasks.t = 'b'");
    assert!(lola::write(&workflow, &middle).unwrap_err().message.contains("no level between"));
    let copy = read(&pnml::write(&workflow, &middle).unwrap()).unwrap();
    assert!(copy.assumptions.last().unwrap().ends_with("it lacks those of \"t\"."));

    let mut net = workflow.net.to_builder();
    net.transition(Arcs { resets: workflow.net.places().collect(), ..Arcs::default() });
    workflow.net = net.build();
    workflow.transitions.push(Transition {
        element: None,
        task: None,
        leads_to: Vec::new(),
        tempo: Default::default(),
    });
    assert!(lola::write(&workflow, &policy(&workflow, "")).unwrap_err().message.contains("no reset arcs"));
}

#[test]
fn a_drawing_spells_out_labels_and_keeps_names_as_text() {
    let mut workflow = read(PLAIN).unwrap();
    workflow.elements.as_mut_slice()[2].name = Some(r#"Say "hi" \N &lt; to all of the customers"#.into());
    let drawing = dot::write(&workflow, &policy(&workflow, "tasks.t = 'high'"));
    assert!(
        drawing.contains(r#"label="Say \"hi\" \\N &amp;lt; to\nall of the customers\n[high]""#),
        "{drawing}"
    );
    assert!(drawing.contains("t0 -> p1 [label=\"2\"];"), "{drawing}");
}
