//! `[[resource]]`.

use flowproof_model::name::{collapse, fold};
use flowproof_model::words::quoted;
use flowproof_model::{Diagnostic, Policy, Resource};
use flowproof_net::Tokens;
use hashbrown::HashSet;

use super::directory::{Directory, Kind};
use super::parse::Parser;
use super::{Name, ResolveError};

const MAX_CAPACITY: Tokens = 1_000_000;

#[derive(Debug, Default)]
pub(super) struct Resources(Vec<Declared>);

#[derive(Debug)]
struct Declared {
    name: Name,
    acquire: Vec<Name>,
    release: Vec<Name>,
    capacity: Tokens,
    isolate: bool,
}

impl Resources {
    pub fn parse(parser: &Parser<'_>) -> Result<Self, Diagnostic> {
        let keys = ["name", "acquire", "release", "capacity", "isolate"];
        let resources = parser.records("resource", &keys, |record| {
            Ok(Declared {
                name: parser.one_name(record.required("name")?, "a name")?,
                acquire: record.names("acquire", "a task's name", 1)?,
                release: record.names("release", "a task's name", 1)?,
                capacity: record.get("capacity").map_or(Ok(1), |it| parser.count(it, 1..=MAX_CAPACITY))?,
                isolate: record.get("isolate").map_or(Ok(true), |it| parser.switch(it))?,
            })
        })?;
        let mut seen = HashSet::new();
        match resources.iter().find(|resource| !seen.insert(fold(&resource.name.text))) {
            Some(Declared { name, .. }) => Err(Diagnostic {
                message: format!("there is already a resource called {}", quoted(&name.text)),
                position: name.position,
                help: Some("`acquire` and `release` may be lists".into()),
            }),
            None => Ok(Self(resources)),
        }
    }

    pub fn resolve(&self, directory: &Directory<'_>, policy: &mut Policy) -> Result<(), ResolveError> {
        const KINDS: &[Kind] = &[Kind::Task, Kind::Event, Kind::Subprocess];
        for Declared { name, acquire, release, capacity, isolate } in &self.0 {
            policy.resources.push(Resource {
                name: collapse(&name.text),
                acquire: directory.elements(acquire, KINDS)?,
                release: directory.elements(release, KINDS)?,
                capacity: *capacity,
                isolate: *isolate,
                position: name.position,
            });
        }
        Ok(())
    }
}
