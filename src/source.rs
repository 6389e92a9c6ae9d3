//! A model before it has a policy.

use std::sync::Arc;

use flowproof_formats::bpmn::Library;
use flowproof_formats::{self as formats, Format};
use flowproof_model::{Crowd, Workflow};

use crate::{Error, PolicySource};

/// The text of a model in a known format, or the workflow that was mined from a log.
#[derive(Clone, Debug)]
pub struct Source(Content);

#[derive(Clone, Debug)]
enum Content {
    Text(Arc<formats::Source>),
    Mined { log: String, workflow: Arc<Workflow> },
}

impl Source {
    /// Decodes `bytes` and finds their format: from the content, else from the extension of `name`.
    pub fn new(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let text = formats::Source::new(name, bytes).map_err(|error| Error::in_text(name, "", error))?;
        Ok(Self(Content::Text(Arc::new(text))))
    }

    pub(crate) fn mined(log: &str, workflow: Workflow) -> Self {
        Self(Content::Mined { log: log.to_owned(), workflow: Arc::new(workflow) })
    }

    /// The file's name as the user gave it.
    pub fn name(&self) -> &str {
        match &self.0 {
            Content::Text(text) => text.name(),
            Content::Mined { log, .. } => log,
        }
    }

    /// Its format, unless it was mined.
    pub fn format(&self) -> Option<Format> {
        self.file().map(|file| file.format())
    }

    /// Whether it is a process, and not a network of timed automata.
    pub fn is_process(&self) -> bool {
        self.format().is_none_or(Format::is_process)
    }

    /// The decoded file, unless it was mined.
    pub(crate) fn file(&self) -> Option<&Arc<formats::Source>> {
        if let Content::Text(text) = &self.0 { Some(text) } else { None }
    }

    pub(crate) fn workflow(
        &self,
        library: &Library<'_>,
        policy: &PolicySource,
        room: &[Crowd],
    ) -> Result<Workflow, Error> {
        match &self.0 {
            Content::Text(text) => {
                policy.file.read_workflow(text, library, room).map_err(|error| Error::in_source(text, error))
            }
            Content::Mined { workflow, .. } => Ok(Workflow::clone(workflow)),
        }
    }
}
