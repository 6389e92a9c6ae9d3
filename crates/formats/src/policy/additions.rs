//! `[performers]` and `[access]`: what the model does not show, added to the workflow.

use flowproof_model::name::{collapse, fold};
use flowproof_model::words::quoted;
use flowproof_model::{
    Access, AccessMode, DataItem, Diagnostic, Element, ElementKind, Party, Position, Workflow,
};
use hashbrown::{HashMap, HashSet};

use super::data::Data;
use super::directory::{Directory, Kind};
use super::parse::Parser;
use super::{Name, ResolveError};

#[derive(Debug, Default)]
pub(super) struct Additions {
    pub performers: Vec<(Name, Vec<Name>)>,
    access: Vec<(Name, Vec<(Name, AccessMode)>)>,
}

impl Additions {
    pub fn parse(parser: &Parser<'_>) -> Result<Self, Diagnostic> {
        let performers = parser.section("performers", |value| parser.names(value, "a task's name"))?;
        let access = parser.section("access", |value| {
            let record = parser.record("access", &["reads", "writes"], value)?;
            let mut uses = Vec::new();
            for (key, mode) in [("reads", AccessMode::Read), ("writes", AccessMode::Write)] {
                uses.extend(record.names(key, "a data item's name", 0)?.into_iter().map(|item| (item, mode)));
            }
            Ok(uses)
        })?;
        Ok(Self { performers, access })
    }

    pub fn apply(&self, workflow: &mut Workflow, data: &Data) -> Result<(), ResolveError> {
        if !self.performers.is_empty() {
            self.add_parties(workflow)?;
            self.assign(workflow)?;
        }
        if !self.access.is_empty() {
            self.add_items(workflow, data)?;
            self.add_accesses(workflow)?;
        }
        Ok(())
    }

    fn add_parties(&self, workflow: &mut Workflow) -> Result<(), ResolveError> {
        let directory = Directory::new(workflow);
        let names = unknown(&directory, self.performers.iter().map(|(name, _)| name), Kind::Party);
        let known: Vec<_> =
            workflow.parties.ids().map(|party| workflow.party_element(party).label()).collect();
        for name in &names {
            if directory.knows(&name.text, &[Kind::Task]) {
                let help = "an entry reads \"Party\" = [\"Task\", \"Another task\"]";
                return Err(
                    name.error(format!("{} is a task, not a party", quoted(&name.text)), Some(help.into()))
                );
            }
            refuse_slip(name, "party", known.iter().copied())?;
        }
        drop(directory);
        for name in names {
            let element = workflow.elements.push(new_element(name, ElementKind::Party));
            workflow.parties.push(Party { element, parent: None });
        }
        Ok(())
    }

    fn assign(&self, workflow: &mut Workflow) -> Result<(), ResolveError> {
        let directory = Directory::new(workflow);
        let mut assigned = HashMap::new();
        for (party, steps) in &self.performers {
            let Some(party) = directory.parties(party)?.pop() else { continue };
            for name in steps {
                for element in directory.elements(std::slice::from_ref(name), Kind::STEPS)? {
                    if assigned.insert(element, party).is_some_and(|other| other != party) {
                        return Err(
                            name.error(format!("{} already has a performer", quoted(&name.text)), None)
                        );
                    }
                }
            }
        }
        drop(directory);
        for task in workflow.tasks.as_mut_slice() {
            task.party = assigned.get(&task.element).copied().or(task.party);
        }
        let members = &mut workflow.diagram.members;
        members.retain(|(element, _)| !assigned.contains_key(element));
        members.extend(assigned);
        members.sort_unstable();
        Ok(())
    }

    fn add_items(&self, workflow: &mut Workflow, data: &Data) -> Result<(), ResolveError> {
        let used = self.access.iter().flat_map(|(_, uses)| uses).map(|(item, _)| item);
        let names = unknown(&Directory::new(workflow), used.clone(), Kind::Item);
        let mut mentions = HashMap::<_, usize>::new();
        used.chain(data.item_names()).for_each(|name| *mentions.entry(fold(&name.text)).or_default() += 1);
        let items = workflow.diagram.items.ids().map(|item| workflow.item_element(item).label());
        let known = items.chain(names.iter().map(|name| name.text.as_str()));
        for name in names.iter().filter(|name| mentions[&fold(&name.text)] == 1) {
            refuse_slip(name, "data item", known.clone())?;
        }
        for name in names {
            let element = workflow.elements.push(new_element(name, ElementKind::DataObject));
            workflow.diagram.items.push(DataItem { element, persistent: false });
        }
        Ok(())
    }

    fn add_accesses(&self, workflow: &mut Workflow) -> Result<(), ResolveError> {
        let directory = Directory::new(workflow);
        let mut accesses = workflow.diagram.accesses.clone();
        for (step, uses) in &self.access {
            let steps = directory.elements(std::slice::from_ref(step), Kind::STEPS)?;
            for (name, mode) in uses {
                for item in directory.items(name)? {
                    accesses.extend(steps.iter().map(|&by| Access { by, item, mode: *mode }));
                }
            }
        }
        drop(directory);
        accesses.sort_unstable();
        accesses.dedup();
        workflow.diagram.accesses = accesses;
        Ok(())
    }
}

/// The first spelling of each of `names` that stands for nothing of this `kind`.
fn unknown<'n>(
    directory: &Directory<'_>,
    names: impl Iterator<Item = &'n Name>,
    kind: Kind,
) -> Vec<&'n Name> {
    let mut seen = HashSet::new();
    names.filter(|name| !directory.knows(&name.text, &[kind]) && seen.insert(fold(&name.text))).collect()
}

fn new_element(name: &Name, kind: ElementKind) -> Element {
    Element {
        id: collapse(&name.text),
        name: None,
        kind,
        position: Position { line: 1, column: 1 },
        file: None,
    }
}

/// Any new name makes a new thing, so one that is a slip of the pen away from a `known` one would pass unseen.
fn refuse_slip<'a>(
    name: &Name,
    noun: &str,
    mut known: impl Iterator<Item = &'a str>,
) -> Result<(), ResolveError> {
    let folded = fold(&name.text);
    match known.find(|other| is_slip(&folded, other)) {
        Some(other) => Err(name.error(
            format!("{} would be a new {noun}, but is nearly the name of another", quoted(&name.text)),
            Some(format!("did you mean {}? If not, choose a name that differs more", quoted(other))),
        )),
        None => Ok(()),
    }
}

/// Whether one letter of a word is wrong. Numbers and short words tell things apart on purpose: "Bank A", "form2".
fn is_slip(folded: &str, other: &str) -> bool {
    const SHORTEST_WORD: usize = 5;
    if folded.len().abs_diff(other.len()) > 4 {
        return false;
    }
    let other = fold(other);
    let is_separator = |c: char| c == ' ' || c == '_' || c == '-';
    let mut differing = folded.split(is_separator).zip(other.split(is_separator)).filter(|(a, b)| a != b);
    differing.next().is_some_and(|(a, b)| {
        let digits = |word: &str| word.chars().filter(char::is_ascii_digit).collect::<String>();
        a.len().max(b.len()) >= SHORTEST_WORD && digits(a) == digits(b) && !is_lettered(a, b)
    }) && strsim::osa_distance(folded, &other) == 1
}

/// Whether only the last letter differs, as in "fileA" and "fileB".
fn is_lettered(a: &str, b: &str) -> bool {
    let stem = |word: &str| word.char_indices().last().map_or(0, |(at, _)| at);
    a[..stem(a)] == b[..stem(b)]
}
