//! Reading files and standard input: models up to the size limit, logs as a stream.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use flowproof_budget::Budget;
use flowproof_formats::bpmn::Library;
use flowproof_formats::{self as formats, Format, MAX_INPUT_BYTES, log, may_be_process};

use crate::{Error, Log, LogOptions, Source};

/// Reads the model at `path` and finds its format. An event log gives the workflow that is mined from it.
/// The path `-` is standard input.
pub fn open(path: impl AsRef<Path>) -> Result<Source, Error> {
    Input::open(path)?.into_model(&LogOptions::default(), &Budget::unlimited())
}

/// A file or standard input, opened but not yet read.
pub struct Input {
    name: String,
    reader: Box<dyn Read>,
    length: Option<u64>,
}

impl Input {
    /// Opens the file at `path`. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let name = path.to_string_lossy().into_owned();
        if path == Path::new("-") {
            return Ok(Self { name, reader: Box::new(io::stdin().lock()), length: None });
        }
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        let length = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        Ok(Self { name, reader: Box::new(file), length })
    }

    /// Its size in bytes, if that is known.
    pub fn length(&self) -> Option<u64> {
        self.length
    }

    /// Tells `watch` the size of each piece that is read.
    #[must_use]
    pub fn watched(self, watch: impl FnMut(usize) + 'static) -> Self {
        Self { reader: Box::new(Watched(self.reader, watch)), ..self }
    }

    /// Reads it as a model or, if it is an event log, mines one from it.
    pub fn into_model(mut self, options: &LogOptions, budget: &Budget) -> Result<Source, Error> {
        let mut head = Vec::with_capacity(log::HEAD_BYTES);
        let read = self.reader.by_ref().take(log::HEAD_BYTES as u64).read_to_end(&mut head);
        read.map_err(|error| unreadable(&self.name, &error))?;
        let is_log = log::is_log(&self.name, &head, &options.reading);
        self.reader = Box::new(Cursor::new(head).chain(self.reader));
        if is_log {
            return self.into_log(options, budget)?.mine(budget);
        }
        let name = self.name.clone();
        Source::new(&name, self.into_bytes()?)
    }

    /// Reads it as an event log.
    pub fn into_log(self, options: &LogOptions, budget: &Budget) -> Result<Log, Error> {
        Log::read(&self.name, self.reader, options, budget)
    }

    fn into_bytes(self) -> Result<Vec<u8>, Error> {
        read_capped(self.reader, self.length.unwrap_or(0)).map_err(|error| unreadable(&self.name, &error))
    }
}

struct Watched<W>(Box<dyn Read>, W);

impl<W: FnMut(usize)> Read for Watched<W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| self.1(bytes))
    }
}

/// Whether the file at `path`, met in a folder, is a process model. One that cannot be told from a model counts as
/// one, so that it is reported and not passed over.
pub fn is_model(path: &Path) -> bool {
    let has = |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    Format::PROCESS_EXTENSIONS.into_iter().any(has) || has("xml") && read(path).map_or(true, may_be_process)
}

/// The processes in the files at `paths`, for call activities. A file that cannot be read defines none.
pub fn library(paths: &[PathBuf]) -> Library<'_> {
    let text = |path: &PathBuf| formats::Source::new(&path.to_string_lossy(), read(path).ok()?).ok();
    Library::new(move || {
        let texts = paths.iter().filter(|path| path.is_file()).filter_map(text);
        texts.filter(|source| source.format() == Format::Bpmn).collect()
    })
}

/// The bytes at `path`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    Input::open(path)?.into_bytes()
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::about(name, format_args!("cannot read the file: {error}"))
}

fn read_capped(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = MAX_INPUT_BYTES as u64;
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    Ok(bytes)
}
