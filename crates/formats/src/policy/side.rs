//! The side files of an IF-net, as SEPIA and SWAT save them: a labeling, an analysis context, or both in one.

use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Label, Lattice, Level, Policy, Preset};

use super::directory::{Directory, Kind};
use super::{Name, PolicyFile, ResolveError};
use crate::xml::{Document, Node};

/// What a labeling says beyond the sections of a policy file.
#[derive(Debug)]
pub(super) struct Labeling {
    /// The level of every activity, colour and subject that it does not list.
    default: Level,
    /// It lists all subjects of an organisation, also those that do nothing in this net.
    clearances: Vec<(Name, Level)>,
}

const PARTS: &[&str] = &[
    "acmodel",
    "analysiscontext",
    "subjectdescriptors",
    "defaultlevel",
    "classifications",
    "tokenlabels",
    "clearances",
];

pub(super) fn parse(text: &str) -> Result<PolicyFile, Diagnostic> {
    let document = Document::parse(text)?;
    let root = document.root();
    if !matches!(root.name(), "labeling" | "analysiscontext") {
        let help = "a policy is TOML, or the <labeling> or <analysiscontext> of an IF-net";
        return Err(root.error(format!("a <{}> is no policy", root.name())).with_help(help));
    }
    if let Some(other) = root.children().find(|part| !PARTS.contains(&part.name())) {
        return Err(other.error(format!("a <{}> has no <{}>", root.name(), other.name())));
    }
    let mut file = PolicyFile::default();
    let entries = |list| root.children_named(list).flat_map(Node::children);
    for entry in entries("subjectdescriptors") {
        file.additions.performers.push((name(entry, "subject")?, vec![name(entry, "activity")?]));
    }
    let levels = |list, key| -> Result<Vec<_>, Diagnostic> {
        entries(list).map(|entry| Ok((name(entry, key)?, level(name(entry, "securitydomain")?)?))).collect()
    };
    let activities = levels("classifications", "activity")?;
    file.tasks.labels = activities.into_iter().map(|(name, level)| (name, Label::Level(level))).collect();
    file.data.levels = levels("tokenlabels", "color")?;
    if root.name() == "labeling" || PARTS[3..].iter().any(|part| root.child(part).is_some()) {
        let default = match root.child("defaultlevel") {
            Some(_) => level(name(root, "defaultlevel")?)?,
            None => file.lattice.bottom(),
        };
        file.labeling = Some(Labeling { default, clearances: levels("clearances", "subject")? });
    }
    file.is_context = file.labeling.is_none();
    Ok(file)
}

fn name(entry: Node<'_>, key: &str) -> Result<Name, Diagnostic> {
    let node = entry.child(key).filter(|node| !node.text().trim().is_empty());
    let node = node.ok_or_else(|| entry.error(format!("this <{}> lacks its <{key}>", entry.name())))?;
    Ok(Name { text: node.text().trim().to_owned(), position: Some(node.position()) })
}

fn level(name: Name) -> Result<Level, Diagnostic> {
    let lattice = Lattice::default();
    lattice.levels().find(|&level| lattice.name(level).eq_ignore_ascii_case(&name.text)).ok_or_else(|| {
        Diagnostic {
            message: format!("a level is low or high, not {}", quoted(&name.text)),
            position: name.position,
            help: None,
        }
    })
}

impl Labeling {
    /// Completes `policy`, which has the listed activities and colours.
    pub fn resolve(&self, directory: &Directory<'_>, policy: &mut Policy) -> Result<(), ResolveError> {
        let workflow = directory.workflow;
        if let Some((subject, _)) = self.clearances.first().filter(|_| workflow.parties.is_empty()) {
            let message = format!("nothing says which activities {} performs", quoted(&subject.text));
            return Err(subject.error(message, Some("give the analysis context as a second --policy".into())));
        }
        for (subject, level) in &self.clearances {
            if directory.knows(&subject.text, &[Kind::Party]) {
                policy
                    .data
                    .clearances
                    .extend(directory.parties(subject)?.into_iter().map(|party| (party, *level)));
            } else {
                policy
                    .assumptions
                    .push(format!("The subject {} performs no activity.", quoted(&subject.text)));
            }
        }
        workflow
            .parties
            .ids()
            .for_each(|party| _ = policy.data.clearances.entry(party).or_insert(self.default));
        workflow
            .diagram
            .items
            .ids()
            .for_each(|item| _ = policy.data.levels.entry(item).or_insert(self.default));
        for (id, task) in workflow.tasks.entries() {
            match task.preset {
                // Their tools classify every declassification as high.
                Some(Preset::Declassify) => policy.labels[id] = Some(Label::Declassify),
                Some(_) => {}
                None => _ = policy.labels[id].get_or_insert(Label::Level(self.default)),
            }
        }
        Ok(())
    }
}
