//! XES (IEEE 1849): a log of traces of events, each with typed attributes.

use flowproof_model::Diagnostic;

use super::Options;
use super::builder::Builder;
use super::columns::Keys;
use super::field::Field;
use super::markup::{Handler, Here, Tag, fault};
use crate::ReadError;

pub(super) const ROOT: &str = "log";

pub(super) struct Reader<'r, 'b> {
    builder: &'r mut Builder<'b>,
    keys: Keys<'r>,
    /// The key that names a trace.
    case_key: &'r str,
    case: String,
    /// Whether any trace had that key.
    has_case: bool,
    is_in_trace: bool,
    is_in_event: bool,
}

impl<'r, 'b> Reader<'r, 'b> {
    pub fn new(options: &'r Options, builder: &'r mut Builder<'b>) -> Self {
        let case_key = Field::Case.named_in(options).unwrap_or("concept:name");
        let keys = Keys::new(options);
        Self {
            builder,
            keys,
            case_key,
            case: String::new(),
            has_case: false,
            is_in_trace: false,
            is_in_event: false,
        }
    }
}

impl Handler for Reader<'_, '_> {
    #[inline]
    fn open(&mut self, tag: &Tag<'_>, depth: usize, here: &mut Here<'_>) -> Result<(), ReadError> {
        match (depth, tag.name) {
            (3, name) if self.is_in_event && name != "event" && name != "trace" => {
                if let Some(key) = tag.key {
                    // A list or a container has no value of its own, and is one item of data.
                    self.keys.put(key, tag.value.unwrap_or(name), self.builder)?;
                }
            }
            (0, ROOT) => {}
            (0, name) => {
                let error = Diagnostic::new(format!("this is no event log: its root element is <{name}>"));
                return Err(error.with_help("logs are read from XES, MXML and CSV").into());
            }
            (1, "trace") => self.is_in_trace = true,
            (2, "event") if self.is_in_trace => {
                self.is_in_event = true;
                self.builder.begin_event(here.line());
            }
            (_, "event") => {
                return Err(fault("this event is not directly inside a trace, so it has no case"));
            }
            (_, "trace") => return Err(fault("this trace is not directly inside the log")),
            (2, _) if self.is_in_trace && tag.key == Some(self.case_key) => {
                tag.value.unwrap_or_default().trim().clone_into(&mut self.case);
                self.has_case = true;
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn close(&mut self, depth: usize) -> Result<(), ReadError> {
        match depth {
            2 if std::mem::take(&mut self.is_in_event) => self.builder.end_event(),
            1 if std::mem::take(&mut self.is_in_trace) => {
                self.builder.end_case(&self.case)?;
                self.case.clear();
                Ok(())
            }
            0 => Ok(self.keys.check_named(self.has_case)?),
            _ => Ok(()),
        }
    }
}
