//! Standard output, standard error, and files that appear whole or not at all.

use std::fs;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::{Path, PathBuf};

use flowproof::Error;

/// Writes a message to standard error. There is nowhere to report it if that fails.
pub fn tell(message: &str) {
    let _ = io::stderr().write_all(message.as_bytes());
}

/// Where results go.
pub enum Sink {
    Stdout { writer: BufWriter<Stdout>, live: bool },
    File { path: PathBuf, text: String },
}

impl Sink {
    /// Standard output, or the file at `path`, which must be none of `inputs`. The path `-` is standard output.
    pub fn new<'a>(path: Option<&Path>, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self, Error> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self::Stdout {
                writer: BufWriter::new(io::stdout()),
                live: io::stdout().is_terminal(),
            });
        };
        // Resolving links also makes the write go to a link's target, not over the link.
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if target.is_file()
            && inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
        {
            return Err(Error::about(path.display(), "this file is an input, and will not be overwritten"));
        }
        Ok(Self::File { path: target, text: String::new() })
    }

    pub fn write(&mut self, part: &str) -> Result<(), Error> {
        match self {
            Self::Stdout { writer, live } => stdout_result(
                writer.write_all(part.as_bytes()).and_then(|()| if *live { writer.flush() } else { Ok(()) }),
            ),
            Self::File { text, .. } => {
                text.push_str(part);
                Ok(())
            }
        }
    }

    /// Writes `last` and completes the output.
    pub fn finish(mut self, last: &str) -> Result<(), Error> {
        self.write(last)?;
        match self {
            Self::Stdout { mut writer, .. } => stdout_result(writer.flush()),
            Self::File { path, text } => replace(&path, &text).map_err(|error| {
                Error::about(path.display(), format_args!("cannot write the file: {error}"))
            }),
        }
    }
}

/// A reader that has gone away, as `head` does, is no error: the exit status still gives the verdict.
fn stdout_result(result: io::Result<()>) -> Result<(), Error> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::about("standard output", format_args!("cannot write the results: {error}")))
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        // A device or a pipe cannot be replaced.
        return fs::write(path, text);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.persist(path)?;
    Ok(())
}
