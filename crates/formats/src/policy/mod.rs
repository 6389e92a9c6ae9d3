//! The policy file: parsed once, then resolved against each workflow.
//!
//! Each group of sections has a file with a `parse` and a `resolve`. They share `parse::Parser` for values and
//! `directory::Directory` for names.

mod additions;
mod data;
mod derive;
mod directory;
mod edit;
mod levels;
mod parse;
mod resources;
mod secrets;
mod side;
mod spread;
mod starter;
mod tasks;
mod timing;

use flowproof_model::{Crowd, Diagnostic, Lattice, Policy, Position, Preset, Workflow};

use crate::bpel::{self, Faults};
use crate::bpmn::Library;
use crate::{Format, ReadError, Source, read_workflow, text};
use directory::Directory;
pub use edit::relabel;
use parse::Parser;
pub use starter::starter;

/// The value in `[tasks]` that is no level.
const DECLASSIFY: &str = "declassify";

/// Every key that a policy file may have.
const SECTIONS: &[&str] = &[
    "levels",
    "derive_task_levels",
    "unhandled_faults",
    "tasks",
    "costs",
    "resource",
    "clearances",
    "data",
    "readers",
    "separate",
    "bind",
    "wall",
    "secret",
    "durations",
    "repeats",
    "deadline",
    "performers",
    "access",
];

/// A parsed policy file whose names are not yet resolved.
#[derive(Debug, Default)]
pub struct PolicyFile {
    lattice: Lattice,
    faults: Faults,
    additions: additions::Additions,
    tasks: tasks::Tasks,
    derive: derive::Derive,
    resources: resources::Resources,
    data: data::Data,
    secrets: secrets::Secrets,
    times: timing::Times,
    labeling: Option<side::Labeling>,
    is_context: bool,
}

impl PolicyFile {
    /// Parses a policy file or a side file of an IF-net, and checks everything in it that does not depend on a model.
    pub fn parse(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let text = text::decode(bytes.to_vec())?;
        if text.trim_start().starts_with('<') {
            return side::parse(&text);
        }
        let parser = Parser::new(&text, SECTIONS)?;
        let lattice = levels::parse(&parser)?;
        let levels = levels::Levels::new(&parser, &lattice);
        let data = data::Data::parse(&parser, &levels)?;
        let unhandled = parser.get("unhandled_faults").map_or(Ok(true), |value| parser.switch(value))?;
        Ok(Self {
            faults: if unhandled { Faults::Any } else { Faults::Handled },
            additions: additions::Additions::parse(&parser)?,
            tasks: tasks::Tasks::parse(&parser, &levels)?,
            derive: derive::Derive::parse(&parser, &data)?,
            resources: resources::Resources::parse(&parser)?,
            secrets: secrets::Secrets::parse(&parser)?,
            times: timing::Times::parse(&parser)?,
            data,
            lattice,
            labeling: None,
            is_context: false,
        })
    }

    /// Whether it is the analysis context of an IF-net, which only says who performs what.
    pub fn is_context(&self) -> bool {
        self.is_context
    }

    /// Reads the process that it is for, which may call those in `library`. The elements in `room` get that
    /// many slots for their instances, and all keep their ids.
    pub fn read_workflow(
        &self,
        source: &Source,
        library: &Library<'_>,
        room: &[Crowd],
    ) -> Result<Workflow, ReadError> {
        match source.format() {
            Format::Bpel => bpel::read_with(source, self.faults, room),
            Format::Bpmn => crate::bpmn::read_with(source, library, room),
            _ => read_workflow(source, library),
        }
    }

    /// Adds what `[performers]` and `[access]` say to `workflow`, and resolves the other names against it.
    /// `extra` adds to `[tasks]`, as `--high NAME` does.
    pub fn resolve(
        &self,
        workflow: &mut Workflow,
        extra: &[(String, Preset)],
    ) -> Result<Policy, ResolveError> {
        let mut policy = Policy { lattice: self.lattice.clone(), ..Policy::empty(workflow.tasks.len()) };
        self.additions.apply(workflow, &self.data)?;
        let directory = Directory::new(workflow);
        self.data.resolve(&directory, &mut policy)?;
        self.tasks.resolve(&directory, extra, &mut policy)?;
        self.derive.resolve(workflow, &mut policy)?;
        self.labeling.iter().try_for_each(|labeling| labeling.resolve(&directory, &mut policy))?;
        tasks::add_presets(&directory, &mut policy);
        self.resources.resolve(&directory, &mut policy)?;
        self.secrets.resolve(&directory, &mut policy)?;
        self.times.resolve(&directory, &mut policy)?;
        Ok(policy)
    }
}

/// A name as the user wrote it.
#[derive(Clone, Debug)]
struct Name {
    text: String,
    /// `None` if it was given on the command line.
    position: Option<Position>,
}

/// Why a policy does not fit a workflow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResolveError {
    /// The fault is in the policy file.
    File(Diagnostic),
    /// The fault is in an extra label.
    Extra(Diagnostic),
}

impl Name {
    fn error(&self, message: String, help: Option<String>) -> ResolveError {
        let diagnostic = Diagnostic { message, position: self.position, help };
        if self.position.is_some() { ResolveError::File(diagnostic) } else { ResolveError::Extra(diagnostic) }
    }
}
