//! The policy file: what it means for a workflow, and how mistakes are told.

use flowproof_formats::policy::{PolicyFile, ResolveError, starter};
use flowproof_formats::{Source, lola};
use flowproof_model::{Element, ElementKind, Label, Party, Policy, Preset, Workflow};

/// The pool Insurer holds the lanes Desk (t0, t1) and Fraud unit (t2), and t3. Bank has no tasks.
fn claims(names: [&str; 4]) -> Workflow {
    let steps =
        ["t0", "t1", "t2", "t3 LOW"].map(|name| format!("TRANSITION {name} CONSUME start; PRODUCE end;"));
    let text = format!("PLACE start, end; MARKING start; {}", steps.concat());
    let mut workflow = lola::read(&Source::new("-", text.into()).unwrap()).unwrap();
    let mut party = |id: &str, name: &str, parent| {
        let template = workflow.elements.first().unwrap().clone();
        let element =
            Element { id: id.into(), name: Some(name.into()), kind: ElementKind::Party, ..template };
        Some(workflow.parties.push(Party { element: workflow.elements.push(element), parent }))
    };
    let pool = party("pool", "Insurer", None);
    let (desk, fraud) = (party("lane1", "Desk", pool), party("lane2", "Fraud unit", pool));
    party("bank", "Bank", None);
    for ((task, name), party) in
        workflow.tasks.as_mut_slice().iter_mut().zip(names).zip([desk, desk, fraud, pool])
    {
        workflow.elements[task.element].name = Some(name.into());
        task.party = party;
    }
    workflow
}

fn resolve(text: &str, extra: &[(&str, Preset)]) -> Result<Policy, ResolveError> {
    let extra: Vec<_> = extra.iter().map(|&(name, preset)| (name.to_owned(), preset)).collect();
    let file = PolicyFile::parse(text.as_bytes()).map_err(ResolveError::File)?;
    file.resolve(&mut claims(["Submit\n claim", "Review", "review", "Pay"]), &extra)
}

fn labels(policy: &Policy) -> Vec<&str> {
    let name = |label: &Option<Label>| match *label {
        Some(Label::Level(level)) => policy.lattice.name(level),
        Some(Label::Declassify) => "declassify",
        None => "-",
    };
    policy.labels.iter().map(name).collect()
}

#[test]
fn names_match_ids_and_labels_in_any_case_and_spacing() {
    let text = "\u{FEFF}levels = ['public<internal', 'Internal < secret']\r\n[tasks]\r\n\
                ' SUBMIT  claim' = 'Internal'\r\nt2 = 'declassify'\r\n";
    let policy = resolve(text, &[("t1", Preset::High)]).unwrap();
    assert_eq!(labels(&policy), ["internal", "secret", "declassify", "public"]);
    assert!(policy.assumptions.is_empty());
}

#[test]
fn the_innermost_entry_decides() {
    let policy =
        resolve("[tasks]\nt0 = 'declassify'\nDesk = 'low'\nInsurer = 'high'\nBank = 'low'", &[]).unwrap();
    assert_eq!(labels(&policy), ["declassify", "low", "high", "high"]);
    assert_eq!(
        policy.assumptions,
        [
            "\"Bank\" has no tasks, so its label has no effect.",
            "The model's own label is overridden for \"Pay\"."
        ]
    );
}

#[test]
fn performers_add_parties_and_move_tasks() {
    let text = "[performers]\nProvider = ['t1', 't2']\n[tasks]\nprovider = 'low'\nDesk = 'high'";
    assert_eq!(labels(&resolve(text, &[]).unwrap()), ["high", "low", "low", "low"]);
}

#[test]
fn costs_may_be_decimal_negative_or_a_partys() {
    let policy = resolve("[costs]\nDesk = 1_200\nt1 = -0.25\nPay = 0", &[]).unwrap();
    assert_eq!(policy.costs.iter().map(ToString::to_string).collect::<Vec<_>>(), ["1200", "-0.25", "1", "0"]);
}

#[test]
fn mistakes_are_told_with_their_place_and_the_nearest_names() {
    for (text, expected) in [
        ("[task]", "1:2: a policy has no key \"task\" (did you mean \"tasks\"?)"),
        ("[[secret]]\nform = []", "2:1: `secret` has no key \"form\" (did you mean \"from\"?)"),
        ("[access]\nPay = { read = [] }", "2:9: `access` has no key \"read\""),
        ("[secret]\ntask = 'Pay'", "1:1: expected [[secret]]"),
        (
            "[tasks]\n'Sumbit claim' = 'low'",
            "2:1: no task or party is called \"Sumbit claim\" (did you mean \"Submit claim\"?)",
        ),
        (
            "[tasks]\nreview = 'low'",
            "2:1: \"review\" is the label of several elements (name each by its id: \"t1\" (line 1), \"t2\" (line 1))",
        ),
        ("[tasks]\nstart = 'low'", "2:1: the place \"start\" is no task or party"),
        ("[tasks]\nPay = 'hihg'", "2:7: no level is called \"hihg\" (did you mean \"high\"?)"),
        (
            "[tasks]\nt3 = 'low'\nPay = 'high'",
            "3:1: \"Pay\" gets the label \"high\", but has \"low\" on line 2",
        ),
        ("[tasks]\nPay = 'low'\nPay = 'low'", "3:1: this is not valid TOML: duplicate key"),
        (
            "[tasks]\nlevels = ['a < b']",
            "2:10: expected a level or \"declassify\" in quotes, but found this array (`levels` belongs",
        ),
        ("[costs]\nPay = '12'", "2:7: expected a number"),
        ("[costs]\nPay = nan", "2:7: a cost must be a number"),
        ("[costs]\nPya = 1", "2:1: no task or party"),
        ("[performers]\nA = 'Pay'\nB = 'Pay'", "3:5: \"Pay\" already has a performer"),
        ("levels = ['high > low']", "1:11: \"high > low\" cannot be the name of a level"),
        ("levels = ['a < b', 'a < c']", "1:10: the levels \"b\" and \"c\" need one lowest level above both"),
    ] {
        let Err(ResolveError::File(error)) = resolve(text, &[]) else { panic!("{text} is not refused") };
        assert!(error.to_string().starts_with(expected), "{text}: {error}");
    }
}

#[test]
fn a_flag_must_name_something_and_agree_with_the_file() {
    for (flag, expected) in [("t0", "but has \"low\" on line 2 of the policy"), ("t9", "no task or party")] {
        let result = resolve("[tasks]\nt0 = 'low'", &[(flag, Preset::High)]);
        assert!(matches!(result, Err(ResolveError::Extra(it)) if it.message.contains(expected)));
    }
}

#[test]
fn every_line_of_the_starter_works_whatever_the_names() {
    for names in [
        ["Submit", "Check", "Review", "Pay"],
        ["a \"b\"\\\n#c\u{7F}", "Desk", "desk", "t0"],
        [" ", "", "ß", "SS"],
    ] {
        let workflow = claims(names);
        let text = starter(&workflow, "odd\nname.lola", &[]);
        let resolve = |text: &str| {
            PolicyFile::parse(text.as_bytes()).unwrap().resolve(&mut workflow.clone(), &[]).unwrap()
        };
        assert_eq!(resolve(&text), resolve(""));

        let switched_on: Vec<_> = text.lines().map(|line| line.strip_prefix('#').unwrap_or(line)).collect();
        let policy = resolve(&switched_on.join("\n").replace("= 1", "= 7"));
        assert_eq!(labels(&policy), ["low"; 4]);
        assert!(policy.costs.iter().all(|cost| cost.to_string() == "7"), "{text}");
    }
}

#[test]
fn performers_and_access_become_part_of_the_workflow() {
    let text = "[performers]\nProvider = 't1'\n[access]\nPay = { reads = 'Bill', writes = ['Receipt'] }\n\
                [data]\nbill = 'high'\n[clearances]\nInsurer = 'high'";
    let mut workflow = claims(["Submit", "Check", "Review", "Pay"]);
    let policy = PolicyFile::parse(text.as_bytes()).unwrap().resolve(&mut workflow, &[]).unwrap();
    let bill = workflow.diagram.accesses[0].item;
    assert_eq!((workflow.item_element(bill).label(), workflow.diagram.accesses.len()), ("Bill", 2));
    let performers = workflow.performers();
    let who: Vec<_> = (workflow.tasks.iter().map(|task| performers[task.element]))
        .map(|party| {
            let cleared = policy.data.may_learn(&workflow, &policy.lattice, party, bill);
            (workflow.party_element(party.unwrap()).label(), cleared)
        })
        .collect();
    assert_eq!(who, [("Desk", true), ("Provider", false), ("Fraud unit", true), ("Insurer", true)]);
}

#[test]
fn task_levels_follow_from_clearances_or_readers() {
    let derived = |text: &str| {
        let access = "[access]\nPay = { reads = ['A', 'B'] }";
        labels(&resolve(&format!("derive_task_levels = true\n{text}\n{access}"), &[]).unwrap()).join("; ")
    };
    assert_eq!(
        derived("[clearances]\nInsurer = 'high'\nDesk = 'low'\n[tasks]\nt0 = 'high'"),
        "high; low; high; high"
    );
    assert_eq!(derived("[readers]\nA = 'Fraud unit'"), "low; low; high; low");
    assert_eq!(derived("[readers]\nA = 'Fraud unit'\nB = 'Desk'"), "may read B; may read B; may read A; low");
}

#[test]
fn mistakes_about_resources_and_data_are_refused() {
    for (text, expected) in [
        ("[[resource]]\nname = 'R'\nacquire = 't0'", "1:1: this `resource` lacks the key `release`"),
        ("[[resource]]\nname = 'R'\nacquire = []", "3:11: `acquire` needs at least one name"),
        (
            "[[resource]]\nname = 'R'\nacquire = 't0'\nrelease = 't1'\ncapacity = 0",
            "5:12: expected a whole number",
        ),
        ("[data]\nBill = 'high'", "2:1: no data item is called \"Bill\" (the model shows no data"),
        ("[clearances]\nPay = 'high'", "2:1: the task \"Pay\" is no party"),
        ("[clearances]\nDesk = 'declassify'", "2:8: no level is called"),
        ("[[separate]]\ntasks = ['Pay']", "2:9: `tasks` needs at least 2 names"),
        ("[[bind]]\ntasks = ['Pay', 't3']", "2:17: \"t3\" is in this list twice"),
        ("[performers]\n'Fruad unit' = 'Pay'", "2:1: \"Fruad unit\" would be a new party"),
        (
            "[data]\nSalary = 'high'\n[access]\nt0 = { writes = 'Salary' }\nPay = { reads = 'Salery' }",
            "5:17: \"Salery\" would be a new data item",
        ),
        ("derive_task_levels = true", "1:22: there is nothing to derive"),
    ] {
        let Err(ResolveError::File(error)) = resolve(text, &[]) else { panic!("{text} is not refused") };
        assert!(error.to_string().starts_with(expected), "{text}: {error}");
    }
    let distinct =
        "[access]\nPay = { reads = ['Bank A file', 'Bank B file', 'form1', 'form2', 'fileA', 'fileB'] }";
    assert!(resolve(distinct, &[]).is_ok());
}
