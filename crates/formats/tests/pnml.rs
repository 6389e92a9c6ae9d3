//! PNML in the dialects of many editors, and what is refused.

use std::collections::BTreeSet;

use flowproof_formats::{ReadError, Source, pnml};
use flowproof_model::{Ending, Role, Workflow};

/// Reads the content of a net. In it, `{a > b}` is short for an arc, and `{a > b | labels}` for one with labels.
fn read(content: &str) -> Result<Workflow, ReadError> {
    let mut text = String::from("<pnml><net id='n'>");
    for (number, piece) in content.split(['{', '}']).enumerate() {
        if number % 2 == 0 {
            text += piece;
        } else {
            let (ends, labels) = piece.split_once(" | ").unwrap_or((piece, ""));
            let (source, target) = ends.split_once(" > ").unwrap();
            text += &format!("<arc id='a' source='{source}' target='{target}'>{labels}</arc>");
        }
    }
    read_file(&(text + "</net></pnml>"))
}

fn read_file(text: &str) -> Result<Workflow, ReadError> {
    pnml::read(&Source::new("net.pnml", text.into())?)
}

const START: &str = "<place id='i'><initialMarking><text>1</text></initialMarking></place>";

/// `i`, then `t` with these labels or `u`, then `o`.
fn choice(labels: &str) -> String {
    format!("{START}<place id='o'/><transition id='t'>{labels}</transition><transition id='u'/>")
        + "{i > t}{t > o}{i > u}{u > o}"
}

/// The maximal runs, by the ids of their transitions.
fn runs(workflow: &Workflow) -> Vec<String> {
    let net = &workflow.net;
    let (mut runs, mut open) = (BTreeSet::new(), vec![Vec::new()]);
    while let Some(run) = open.pop() {
        let marking = net.replay(&run).unwrap();
        open.extend(net.enabled(&marking).map(|t| [&run[..], &[t]].concat()));
        if net.enabled(&marking).next().is_none() {
            let ids = run.iter().map(|&t| &*workflow.elements[workflow.transitions[t].element.unwrap()].id);
            runs.insert(ids.collect::<Vec<_>>().join(" "));
        }
    }
    runs.into_iter().collect()
}

fn task_ids(workflow: &Workflow) -> Vec<&str> {
    workflow.tasks.ids().map(|task| &*workflow.task_element(task).id).collect()
}

fn refusal(result: Result<Workflow, ReadError>) -> String {
    match result {
        Err(ReadError::Unsupported(refusal)) => refusal.message,
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn every_spelling_of_tokens_is_read() {
    for place in [
        "<place id='p'><initialMarking><text> 3\n</text></initialMarking></place>",
        "<place id='p'><initialMarking><graphics/><value>Default,3,Red,0</value></initialMarking></place>",
        "<place id='p'><marking><value>3</value></marking></place>",
        "<place id='p'><initialMarking>3</initialMarking></place>",
        "<place id='p' initialMarking='3' invariant='&lt; inf'/>",
    ] {
        for arc in [
            "{p > t | <inscription><text>2</text></inscription>}",
            "{p > t | <inscription><value>Default,2</value></inscription><type value='normal'/>}",
            "{p > t}{p > t | <inscription><text/></inscription>}",
            "<arc source='p' target='t' type='timed' inscription='[0,inf)' weight='2'/>",
        ] {
            let net = read(&format!("{place}<transition id='t'/>{arc}")).unwrap().net;
            assert_eq!(*net.replay(&net.transitions().collect::<Vec<_>>()).unwrap(), [1], "{place}{arc}");
        }
    }
}

#[test]
fn special_arcs_are_read_in_either_direction() {
    let guarded = |arc: &str| {
        let rest = "<place id='j' initialMarking='1'/><transition id='t'/><transition id='u'/>{i > t}{j > u}";
        runs(&read(&format!("{START}{rest}{arc}")).unwrap())
    };
    assert_eq!(guarded("{i > u | <type value='inhibitor'/>}"), ["t u"]);
    assert_eq!(guarded("{u > i | <type><text>inhibitor</text></type>}"), ["t u"]);
    assert_eq!(guarded("<arc source='i' target='u' type='tapnInhibitor' weight='2'/>"), ["t u", "u t"]);
    assert_eq!(guarded("{i > u | <arctype><text>reset</text></arctype>}"), ["t u", "u"]);
    assert_eq!(guarded("{i > u | <type value='test'/>}"), ["t", "u t"]);
    assert_eq!(guarded("{i > u | <type value='test'/>}{i > u}"), ["t", "u"]);
}

#[test]
fn a_capacity_blocks_producers_and_leaves_the_end_an_end() {
    let workflow = read(
        "<place id='i' initialMarking='2'/><place id='p'><capacity><value>1</value></capacity></place>
         <place id='o'><capacity>2</capacity></place><transition id='t'/><transition id='u'/>
         {i > t}{t > p}{p > u}{u > o}
         <finalmarkings><marking><place idref='o'><text>2</text></place></marking></finalmarkings>",
    )
    .unwrap();
    assert_eq!(runs(&workflow), ["t u t u"]);
    assert_eq!(workflow.ending, Ending::Declared(vec![vec![0, 0, 2, 1, 0].into()]));
    let room = workflow.places.ids().nth(3).unwrap();
    assert_eq!(
        (workflow.place_element(room).label(), workflow.places[room].role),
        ("free room in p", Role::Memory)
    );
}

#[test]
fn reference_nodes_join_pages() {
    let workflow = read(&format!(
        "<page id='a'>{START}<referenceTransition id='r' ref='t'/>{{i > r}}
           <page id='b'><transition id='t'/><referencePlace id='r1' ref='r2'/>{{t > r1}}</page></page>
         <page id='c'><referencePlace id='r2' ref='o'/><place id='o'/></page>"
    ))
    .unwrap();
    assert_eq!(*workflow.net.replay(&workflow.net.transitions().collect::<Vec<_>>()).unwrap(), [0, 1]);
}

#[test]
fn woped_operators_roles_and_subprocesses_are_understood() {
    let branch = |number| {
        format!(
            "<transition id='x_op_{number}'><name><text>Decide</text></name><toolspecific tool='WoPeD'>
             <operator id='x' type='104'/><transitionResource roleName='Clerk'/></toolspecific></transition>"
        )
    };
    let workflow = read(&format!(
        "{START}<place id='p'/><place id='o'/>{}{}<transition id='sub'/>
         {{i > x_op_1}}{{i > x_op_2}}{{x_op_1 > p}}{{x_op_2 > o}}{{p > sub}}{{sub > o}}
         <page id='sub'><net><place id='p'/><place id='o'/><transition id='inner'/>{{p > inner}}{{inner > o}}</net></page>",
        branch(1),
        branch(2)
    ))
    .unwrap();
    assert_eq!(runs(&workflow), ["x_op_1 inner", "x_op_2"]);
    assert_eq!(task_ids(&workflow), ["x", "inner"]);
    let party = workflow.tasks.first().unwrap().party.unwrap();
    assert_eq!(workflow.elements[workflow.parties[party].element].label(), "Clerk");
}

#[test]
fn yaspers_xor_takes_one_branch_and_its_emitor_fires_once() {
    let workflow = read(
        "<transition id='e'><toolspecific tool='Yasper'><emitor><text>true</text></emitor></toolspecific></transition>
         <transition id='x'><type><text>XOR</text></type></transition><transition id='a'/><transition id='b'/>
         <place id='p'/><place id='q'/><place id='r'/>{e > p}{p > x}{x > q}{x > r}{q > a}{r > b}",
    )
    .unwrap();
    assert_eq!(runs(&workflow), ["e x a", "e x b"]);
    assert_eq!((task_ids(&workflow).len(), workflow.ending), (4, Ending::ByRoles));
}

#[test]
fn silent_transitions_are_no_tasks() {
    for labels in [
        "<toolspecific tool='ProM' activity='$invisible$'/>",
        "<toolspecific tool='StochasticPetriNet'><property key='invisible'>true</property></toolspecific>",
        "<silent>true</silent>",
    ] {
        assert_eq!(task_ids(&read(&choice(labels)).unwrap()), ["u"], "{labels}");
    }
}

#[test]
fn a_final_marking_without_tokens_declares_nothing() {
    let ending = |finals: &str| {
        read(&format!("{}<finalmarkings>{finals}</finalmarkings>", choice(""))).unwrap().ending
    };
    assert_eq!(
        ending("<marking/><marking><place idref='o'><text>0</text></place></marking>"),
        Ending::ByRoles
    );
    let declared = Ending::Declared(vec![vec![0, 1].into()]);
    assert_eq!(ending("<marking><place idref='o'><text>1</text></place></marking>"), declared);
    let in_place =
        choice("").replace("<place id='o'/>", "<place id='o'><finalMarking>1</finalMarking></place>");
    assert_eq!(read(&in_place).unwrap().ending, declared);
}

#[test]
fn priorities_and_delays_are_accepted_only_where_they_decide_nothing() {
    let delay =
        |from, to| format!("<delay><interval closure='closed'><cn>{from}</cn>{to}</interval></delay>");
    let race = choice(&delay(0, "<cn>1</cn>")).replace(
        "<transition id='u'/>",
        &format!("<transition id='u'>{}</transition>", delay(2, "<ci>infty</ci>")),
    );
    for (content, cause) in [
        (choice("<timed><value>true</value></timed>"), "timed and immediate"),
        (choice("<priority><value>2</value></priority>"), "priority"),
        (race, "race"),
    ] {
        assert!(refusal(read(&content)).contains(cause), "{content}");
        let in_sequence = read(&content.replace("{i > u}{u > o}", "{o > u}")).unwrap();
        assert_eq!(runs(&in_sequence), ["t u"]);
        assert!(in_sequence.assumptions[0].starts_with("Priorities and delays"));
    }
    assert_eq!(runs(&read(&choice(&delay(5, "<ci>infty</ci>"))).unwrap()), ["t", "u"]);
}

#[test]
fn what_changes_behaviour_is_refused_by_name() {
    let with = |more: &str| choice("") + more;
    for (content, cause) in [
        (choice("<send idref='a'/>"), "open net"),
        (choice("<condition><text>x &gt; 1</text></condition>"), "guard"),
        (choice("").replace("id='u'", "id='u' guard='x'"), "guard"),
        (choice("").replace("id='u'", "id='u' urgent='true'"), "urgent"),
        (choice("<rate><value>#(i)</value></rate>"), "rate"),
        (choice("<firingRule>2</firingRule>"), "<firingRule> in <transition>"),
        (with("<inputArc source='i' target='t'/>"), "<inputArc> in <net>"),
        (with("{o > t | <type value='stopwatch'/>}"), "\"stopwatch\""),
        (with("<arc source='o' target='t' inscription='[0,5]'/>"), "timed arc"),
        (with("<place id='p' invariant='&lt;= 5'/>"), "invariant"),
        (with("<place id='p'><hlinitialMarking/></place>"), "coloured"),
        (with("<place id='p' initialMarking='Red,1'/><place id='q' initialMarking='Blue,1'/>"), "coloured"),
        (with("</net><net id='other'>"), "several nets"),
        (with("<page id='t'><net><transition id='inner'/></net></page>"), "subprocess"),
    ] {
        assert!(refusal(read(&content)).contains(cause), "{content}");
    }
    for (grammar, cause) in [("symmetricnet", "coloured"), ("cpnet", "coloured")] {
        assert!(
            refusal(read_file(&format!("<pnml><net type='http://a/{grammar}'/></pnml>"))).contains(cause)
        );
    }
    assert!(
        read(&choice("<guard><text>true</text></guard><toolspecific tool='x'><y/></toolspecific>")).is_ok()
    );
}

#[test]
fn broken_nets_are_errors_with_their_line() {
    for (fault, expected) in [
        ("<transition id='o'/>", "the id \"o\" is also used on line 1"),
        ("<referencePlace id='o' ref='i'/>", "the id \"o\" is also used on line 1"),
        ("<place/>", "this <place> has no `id`"),
        ("{i > nowhere}", "this <arc> refers to \"nowhere\""),
        ("{i > o}", "this arc joins two places"),
        ("{t > u}", "this arc joins two transitions"),
        ("{i > t | <inscription><text>-1</text></inscription>}", "\"-1\" is not a whole number"),
        ("<place id='p' initialMarking='1,5'/>", "\"1,5\" is not a whole number"),
        ("<place id='p' initialMarking='2' capacity='1'/>", "the initial marking puts more tokens in \"p\""),
        (
            "<referencePlace id='r' ref='s'/><referencePlace id='s' ref='r'/>",
            "reference nodes refer to each other",
        ),
        ("<referencePlace id='r' ref='t'/>", "this <referencePlace> refers to the other kind"),
        (
            "<finalmarkings><marking><place idref='x'/></marking></finalmarkings>",
            "this <place> refers to \"x\"",
        ),
    ] {
        let Err(ReadError::Invalid(error)) = read(&format!("{}\n{fault}", choice(""))) else {
            panic!("{fault}")
        };
        assert!(error.message.starts_with(expected) && error.position.unwrap().line == 2, "{fault}: {error}");
    }
    assert!(matches!(read(START), Err(ReadError::Invalid(it)) if it.message.contains("no transitions")));
}
