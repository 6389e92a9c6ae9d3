//! Changing labels in a policy changes nothing else.

use flowproof::{Library, PolicySource, Process, Source};
use flowproof_formats::policy::relabel;

fn process(model: &str, policy: &str) -> Process {
    let source = Source::new("m.pnml", model.into()).unwrap();
    let policy = PolicySource::parse("p.toml", policy.as_bytes()).unwrap();
    Process::new(&source, &Library::default(), &policy, &[]).unwrap()
}

/// The new policy, which is checked to give each task its label.
fn edit_in(model: &str, policy: &str, labels: &[(&str, Option<&str>)]) -> String {
    let text = relabel(policy.as_bytes(), process(model, policy).workflow(), labels).unwrap();
    let after = process(model, &text);
    for &(id, label) in labels {
        let task =
            after.workflow().tasks.ids().find(|&it| after.workflow().task_element(it).id == id).unwrap();
        assert_eq!(after.policy().labels[task].map(|it| it.name(&after.policy().lattice)), label, "{text}");
    }
    text
}

fn edit(policy: &str, labels: &[(&str, Option<&str>)]) -> String {
    edit_in(crate::INSURANCE, policy, labels)
}

#[test]
fn comments_order_and_line_ends_stay() {
    let before = "\u{feff}# Top\n[tasks] # here\n# first\n  'submit  CLAIM'='low' # why\ncollect = 'low'\n\
                  initiate = 'high' # kept\n\n# Money\n[costs]\nsubmit = 2\n";
    let after = "\u{feff}# Top\n[tasks] # here\n# first\n  'submit  CLAIM'=\"high\" # why\n\
                 # kept\n\"Prepare payment\" = \"low\"\n\n# Money\n[costs]\nsubmit = 2\n";
    let labels = [("submit", Some("high")), ("collect", None), ("initiate", None), ("prepare", Some("low"))];
    for end in ["\n", "\r\n"] {
        assert_eq!(edit(&before.replace('\n', end), &labels), after.replace('\n', end));
    }
}

#[test]
fn every_way_to_write_the_section_takes_every_change() {
    let policies = [
        "",
        "# only a comment",
        "[tasks]",
        "[tasks]\nsubmit = 'low'\n'Submit claim' = 'low'\ncollect = '''low'''",
        "[costs]\nsubmit = 1\n[[secret]]\ntask = 'initiate'\nfrom = 'submit'",
        "tasks = {}",
        "tasks = { submit = 'low', collect = 'low' } # end\n[costs]\n",
        "tasks.submit = 'low'\nlevels = ['low < high']\n'tasks' . collect = 'low'\n[costs]\n",
    ];
    for policy in policies {
        for code in 0..27 {
            let label = |place: usize| [None, Some("high"), Some("declassify")][code / place % 3];
            edit(policy, &[("submit", label(1)), ("collect", label(3)), ("prepare", label(9))]);
        }
    }
}

#[test]
fn a_name_that_two_tasks_share_is_written_as_an_id() {
    let twins = crate::INSURANCE.replace("Prepare payment", "Submit claim");
    assert_eq!(edit_in(&twins, "", &[("prepare", Some("high"))]), "[tasks]\n\"prepare\" = \"high\"\n");
}
