//! `[clearances]`, `[data]`, `[readers]`, `[[separate]]`, `[[bind]]` and `[[wall]]`.

use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Duty, DutyKind, Level, Policy};

use super::directory::{Directory, Kind, Target};
use super::levels::Levels;
use super::parse::Parser;
use super::{Name, ResolveError};

#[derive(Debug, Default)]
pub(super) struct Data {
    pub clearances: Vec<(Name, Level)>,
    pub levels: Vec<(Name, Level)>,
    pub readers: Vec<(Name, Vec<Name>)>,
    duties: Vec<(DutyKind, Vec<Name>)>,
    walls: Vec<Vec<Name>>,
}

impl Data {
    pub fn parse(parser: &Parser<'_>, levels: &Levels<'_>) -> Result<Self, Diagnostic> {
        let duties = |section, kind| {
            parser
                .records(section, &["tasks"], |record| Ok((kind, record.names("tasks", "a task's name", 2)?)))
        };
        Ok(Self {
            clearances: parser.section("clearances", |value| levels.level(value))?,
            levels: parser.section("data", |value| levels.level(value))?,
            readers: parser.section("readers", |value| parser.names(value, "a party's name"))?,
            duties: [duties("separate", DutyKind::Separate)?, duties("bind", DutyKind::Bind)?].concat(),
            walls: parser
                .records("wall", &["data"], |record| record.names("data", "a data item's name", 2))?,
        })
    }

    /// Each mention of an item.
    pub fn item_names(&self) -> impl Iterator<Item = &Name> {
        let levels = self.levels.iter().map(|(name, _)| name);
        levels.chain(self.readers.iter().map(|(name, _)| name)).chain(self.walls.iter().flatten())
    }

    pub fn resolve(&self, directory: &Directory<'_>, policy: &mut Policy) -> Result<(), ResolveError> {
        let Policy { lattice, data, .. } = policy;
        let show = |level| quoted(lattice.name(level));
        let clearances = directory.values(&self.clearances, &[Kind::Party], "clearance", show)?;
        let levels = directory.values(&self.levels, &[Kind::Item], "level", show)?;
        for (target, level) in clearances.into_iter().chain(levels) {
            match target {
                Target::Party(party) => data.clearances.insert(party, level),
                Target::Item(item) => data.levels.insert(item, level),
                Target::Task(_) | Target::Other(_) => None,
            };
        }
        for (name, readers) in &self.readers {
            let parties =
                readers.iter().map(|name| directory.parties(name)).collect::<Result<Vec<_>, _>>()?;
            for item in directory.items(name)? {
                if data.readers.insert(item, parties.concat()).is_some() {
                    return Err(name.error(format!("{} already has its readers", quoted(&name.text)), None));
                }
            }
        }
        for (kind, names) in &self.duties {
            let tasks =
                each_once(names, |name| directory.elements(std::slice::from_ref(name), &[Kind::Task]))?;
            data.duties.push(Duty { kind: *kind, tasks });
        }
        for names in &self.walls {
            data.walls.push(each_once(names, |name| directory.items(name))?);
        }
        Ok(())
    }
}

/// What `names` stand for, in their order. A repeat is refused, since another name was probably meant.
fn each_once<T: PartialEq>(
    names: &[Name],
    find: impl Fn(&Name) -> Result<Vec<T>, ResolveError>,
) -> Result<Vec<T>, ResolveError> {
    let mut all = Vec::new();
    for name in names {
        let found = find(name)?;
        if found.iter().any(|it| all.contains(it)) {
            return Err(name.error(format!("{} is in this list twice", quoted(&name.text)), None));
        }
        all.extend(found);
    }
    Ok(all)
}
