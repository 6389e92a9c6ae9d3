//! IF-nets and their side files.

use crate::common::Folder;
use crate::summary;

/// `fetch` creates red. The second transition turns it into green, which `publish` reads.
fn net(kind: &str, capacity: &str) -> String {
    let function = |colour: &str, mode: &str| {
        format!(
            "<accessfunction><color>{colour}</color><accessmodes><{mode}>true</{mode}><delete>false</delete>\
             </accessmodes></accessfunction>"
        )
    };
    let transition = |id: &str, name: &str, kind: &str, functions: &str| {
        format!(
            "<transition id='{id}'><name><text>{name}</text></name><transitiontype>{kind}</transitiontype>\
             <accessfunctions>{functions}</accessfunctions></transition>\n"
        )
    };
    let arc = |from: &str, to: &str, colours: &str| {
        let colours: String = colours.split_whitespace().map(|it| format!("<color>{it}</color>")).collect();
        format!(
            "<arc id='{from}{to}' source='{from}' target='{to}'><inscription><text>1</text><colors>{colours}</colors>\
             </inscription></arc>\n"
        )
    };
    let converting = function("red", "read") + &function("green", "create");
    let parts = [
        transition("t1", "fetch", "regular", &function("red", "create")),
        transition("t2", "summarise", kind, if kind == "regular" { &converting } else { "" }),
        transition("t3", "publish", "regular", &function("green", "read")),
        arc("i", "t1", ""),
        arc("t1", "p", "red red"),
        arc("p", "t2", "red"),
        arc("t2", "q", "green"),
        arc("q", "t3", "green"),
        arc("t3", "o", "green"),
    ];
    format!(
        "<pnml><net id='n' type='http://ifnml.process-security.de/grammar/v1.0/ifnet'><page id='top'>\n\
         <place id='i'><initialMarking><text>1</text></initialMarking></place><place id='q'/><place id='o'/>\n\
         <place id='p'><capacities><colorcapacity><color>red</color><capacity>{capacity}</capacity></colorcapacity>\
         </capacities></place>\n{}</page></net></pnml>",
        parts.concat()
    )
}

fn entries(list: &str, keys: [&str; 2], pairs: &[[&str; 2]]) -> String {
    let [key, value] = keys;
    let entry = |[a, b]: &[&str; 2]| format!("<{list}><{key}>{a}</{key}><{value}>{b}</{value}></{list}>\n");
    format!("<{list}s>\n{}</{list}s>\n", pairs.iter().map(entry).collect::<String>())
}

fn folder(kind: &str) -> Folder {
    let subjects = [["fetch", "ann"], ["summarise", "ann"], ["publish", "bob"]];
    let subjects = entries("subjectdescriptor", ["activity", "subject"], &subjects);
    let levels = entries(
        "classification",
        ["activity", "securitydomain"],
        &[["fetch", "high"], ["summarise", "high"]],
    ) + &entries("tokenlabel", ["color", "securitydomain"], &[["red", "high"]])
        + &entries("clearance", ["subject", "securitydomain"], &[["ann", "high"], ["idle", "low"]]);
    Folder::with(&[
        ("net.pnml", &net(kind, "2")),
        ("context.xml", &format!("<analysiscontext><acmodel>ACM</acmodel>{subjects}</analysiscontext>")),
        ("labeling.xml", &format!("<labeling><defaultlevel>low</defaultlevel>{levels}</labeling>")),
        ("both.xml", &format!("<analysiscontext>{levels}{subjects}</analysiscontext>")),
    ])
}

#[test]
fn side_files_give_subjects_and_levels_in_one_file_or_two() {
    let (leaky, declassified) = (folder("regular"), folder("declassification"));
    for files in ["both.xml", "labeling.xml --policy context.xml", "context.xml --policy labeling.xml"] {
        let line = format!("check net.pnml --format json --policy {files}");
        let result = leaky.run(&line).json();
        let mut findings = summary(&result, &["party", "path"]);
        findings.dedup();
        let expected =
            ["interference null null", "read-up bob red>t2>green>t3", "write-down ann red>t2>green"];
        assert_eq!((&result["sound"], findings), (&true.into(), expected.map(String::from).into()));
        assert_eq!(declassified.run(&line).code, 0);
    }
}

#[test]
fn a_capacity_bounds_its_colour() {
    let result =
        Folder::with(&[("net.pnml", &net("regular", "1"))]).run("check net.pnml --format json").json();
    assert_eq!(result["findings"][0]["rule"], "deadlock");
}

#[test]
fn faulty_files_are_refused_with_their_cause() {
    let folder = folder("regular");
    let both = folder.read("both.xml");
    folder.write("typo.xml", both.replace("<color>red", "<color>rde"));
    folder.write("level.xml", both.replace("high", "top"));
    folder.write("kind.pnml", net("special", "2"));
    for (arguments, cause) in [
        ("net.pnml --policy labeling.xml", "give the analysis context"),
        ("net.pnml --policy labeling.xml --policy both.xml", "a model has one policy"),
        ("net.pnml --policy typo.xml", "no data item is called \"rde\""),
        ("net.pnml --policy level.xml", "a level is low or high"),
        ("net.pnml --policy net.pnml", "is no policy"),
        ("kind.pnml", "regular or a declassification"),
    ] {
        let outcome = folder.run(&format!("check {arguments}"));
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{outcome:?}");
    }
}
