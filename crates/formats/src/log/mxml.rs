//! MXML, the format before XES: process instances of audit trail entries.

use super::Options;
use super::builder::Builder;
use super::columns::Keys;
use super::markup::{Handler, Here, Tag, fault};
use crate::ReadError;

pub(super) const ROOT: &str = "WorkflowLog";

pub(super) struct Reader<'r, 'b> {
    builder: &'r mut Builder<'b>,
    keys: Keys<'r>,
    /// The depth and the name of the open instance.
    case: Option<(usize, String)>,
    /// The depth of the open entry.
    entry: Option<usize>,
    /// The depth of the open element that holds a value, and its key in XES.
    field: Option<(usize, String)>,
    value: String,
}

impl<'r, 'b> Reader<'r, 'b> {
    pub fn new(options: &'r Options, builder: &'r mut Builder<'b>) -> Self {
        Self { builder, keys: Keys::new(options), case: None, entry: None, field: None, value: String::new() }
    }
}

impl Handler for Reader<'_, '_> {
    fn open(&mut self, tag: &Tag<'_>, depth: usize, here: &mut Here<'_>) -> Result<(), ReadError> {
        let key = match tag.name {
            "ProcessInstance" if self.case.is_none() => {
                self.case = Some((depth, tag.key.unwrap_or_default().trim().to_owned()));
                return Ok(());
            }
            "AuditTrailEntry" if self.case.is_some() && self.entry.is_none() => {
                self.entry = Some(depth);
                self.builder.begin_event(here.line());
                return Ok(());
            }
            "ProcessInstance" => return Err(fault("this process instance is inside another")),
            "AuditTrailEntry" => return Err(fault("this entry is not directly inside a process instance")),
            _ if self.entry.is_none() || self.field.is_some() => return Ok(()),
            "WorkflowModelElement" => "concept:name",
            "EventType" => "lifecycle:transition",
            "Timestamp" => "time:timestamp",
            "Originator" => "org:resource",
            "Attribute" => tag.key.ok_or_else(|| fault("this attribute has no name"))?,
            _ => return Ok(()),
        };
        self.field = Some((depth, key.to_owned()));
        self.value.clear();
        Ok(())
    }

    fn close(&mut self, depth: usize) -> Result<(), ReadError> {
        if let Some((_, key)) = self.field.take_if(|(opened, _)| *opened == depth) {
            self.keys.put(&key, &self.value, self.builder)?;
        } else if self.entry.take_if(|opened| *opened == depth).is_some() {
            self.builder.end_event()?;
        } else if let Some((_, name)) = self.case.take_if(|(opened, _)| *opened == depth) {
            self.builder.end_case(&name)?;
        } else if depth == 0 {
            self.keys.check_named(true)?;
        }
        Ok(())
    }

    fn text(&mut self) -> Option<&mut String> {
        self.field.is_some().then_some(&mut self.value)
    }
}
