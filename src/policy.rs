//! A policy file, before it is applied to a process.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flowproof_analysis::isolation;
use flowproof_formats::policy::{PolicyFile, ResolveError, relabel};
use flowproof_model::{Diagnostic, Policy, Preset, Workflow};

use crate::{Error, input};

/// A policy file as it was read.
#[derive(Clone, Debug, Default)]
pub(crate) struct PolicyText {
    name: String,
    bytes: Arc<[u8]>,
}

impl PolicyText {
    pub(crate) fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::in_text(&self.name, &String::from_utf8_lossy(&self.bytes), diagnostic)
    }
}

/// A parsed policy file, ready to be applied to any number of processes.
#[derive(Debug, Default)]
pub struct PolicySource {
    pub(crate) text: PolicyText,
    pub(crate) file: PolicyFile,
    /// The analysis contexts of an IF-net, which are applied first.
    contexts: Vec<Self>,
}

impl PolicySource {
    /// Reads the policy file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path.as_ref().to_string_lossy(), &input::read(path.as_ref())?)
    }

    /// Parses a policy. Errors call it `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let text = PolicyText { name: name.to_owned(), bytes: bytes.into() };
        let file = PolicyFile::parse(bytes).map_err(|error| text.error(error))?;
        Ok(Self { text, file, contexts: Vec::new() })
    }

    /// Both as one. One of them must be the analysis context of an IF-net.
    pub fn and(self, other: Self) -> Result<Self, Error> {
        let (mut main, mut context) = if other.file.is_context() { (self, other) } else { (other, self) };
        if !context.file.is_context() {
            let message = "a model has one policy; only the analysis context of an IF-net can be added to it";
            return Err(Error::about(&main.text.name, message));
        }
        main.contexts.append(&mut context.contexts);
        main.contexts.push(context);
        Ok(main)
    }

    pub(crate) fn resolve(
        &self,
        model: &str,
        workflow: &mut Workflow,
        labels: &[(String, Preset)],
    ) -> Result<Policy, Error> {
        self.contexts.iter().try_for_each(|context| context.resolve(model, workflow, &[]).map(drop))?;
        let in_file = |diagnostic| self.text.error(diagnostic);
        let policy = self.file.resolve(workflow, labels).map_err(|error| match error {
            ResolveError::File(diagnostic) => in_file(diagnostic),
            ResolveError::Extra(diagnostic) => Error::in_text(model, "", diagnostic),
        })?;
        isolation::validate(workflow, &policy).map_err(in_file)?;
        Ok(policy)
    }

    /// Where the policy of the model at `model` is looked for: `NAME.flowproof.toml` beside `NAME.bpmn`.
    pub fn path_beside(model: &Path) -> PathBuf {
        let is_packed = model.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        if is_packed { model.with_extension("") } else { model.to_owned() }.with_extension("flowproof.toml")
    }

    /// The policy beside the model at `model`, or the empty policy if there is none.
    pub fn beside(model: &Path) -> Result<Self, Error> {
        let path = Self::path_beside(model);
        let bytes = if model == Path::new("-") { None } else { Self::read_if_present(&path)? };
        bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&path.to_string_lossy(), &bytes))
    }

    /// The content of the policy file at `path`, if there is one.
    pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
        // A link that leads nowhere is a policy that cannot be read, not a missing one.
        path.symlink_metadata().is_ok().then(|| input::read(path)).transpose()
    }

    /// Its text with `labels` in `[tasks]`, and all else as it was. Each is the id of a task of `workflow` with a
    /// level, with `"declassify"`, or with `None` to remove the task's own entry.
    pub fn relabel(&self, workflow: &Workflow, labels: &[(&str, Option<&str>)]) -> Result<String, Error> {
        relabel(&self.text.bytes, workflow, labels).map_err(|diagnostic| self.text.error(diagnostic))
    }
}
