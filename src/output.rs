//! Standard output, standard error, and files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use flowproof::Error;
use same_file::Handle;
use tempfile::TempPath;

/// Whether the last line of the terminal holds a progress bar.
pub static IS_BAR_SHOWN: AtomicBool = AtomicBool::new(false);

/// Writes a message to standard error. There is nowhere to report it if that fails.
pub fn tell(message: &str) {
    // The bar is wiped first, and draws itself again below the message.
    let wipe = if IS_BAR_SHOWN.load(Ordering::Relaxed) { "\r\x1B[2K" } else { "" };
    let _ = io::stderr().write_all([wipe, message].concat().as_bytes());
}

/// Where results go.
pub enum Sink {
    Stdout { writer: BufWriter<Stdout>, live: bool },
    File { path: PathBuf, text: String },
}

impl Sink {
    /// Standard output, or the file at `path`, which must be no policy and none of `inputs` under any name.
    /// The path `-` is standard output, and among `inputs` standard input.
    pub fn new<'a>(path: Option<&Path>, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Self, Error> {
        let sink = Self::for_policy(path, inputs)?;
        let is_policy = |it: &Path| it.is_file() && it.to_string_lossy().ends_with(".flowproof.toml");
        match (path, &sink) {
            (Some(named), Self::File { path, .. }) if is_policy(named) || is_policy(path) => {
                Err(Error::about(named.display(), "this file is a policy, and will not be overwritten"))
            }
            _ => Ok(sink),
        }
    }

    /// The same for a command whose job is to write a policy.
    pub fn for_policy<'a>(
        path: Option<&Path>,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self, Error> {
        let Some(path) = path.filter(|&path| path != Path::new("-")) else {
            return Ok(Self::Stdout {
                writer: BufWriter::new(io::stdout()),
                live: io::stdout().is_terminal(),
            });
        };
        // A wrong path shows now, and not when the work is done.
        let target = resolve(path).map_err(|error| unwritable(path, &error))?;
        let existing = handle(&target);
        let is_target = |input: &Path| match &existing {
            Some(_) if input == Path::new("-") => Handle::stdin().ok() == existing,
            Some(_) => handle(input) == existing,
            None => {
                input.file_name() == target.file_name()
                    && !is_stream(&target)
                    && resolve(input).is_ok_and(|input| input == target)
            }
        };
        if inputs.into_iter().any(is_target) {
            let message = match existing {
                Some(_) => "this file is an input, and will not be overwritten",
                None => "the command has another use for a file of this name",
            };
            return Err(Error::about(path.display(), message));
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
            Self::File { path, text } => {
                let written = if is_stream(&path) { append(&path, &text) } else { replace(&path, &text) };
                written.map_err(|error| unwritable(&path, &error))
            }
        }
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::about(path.display(), format_args!("cannot write the file: {error}"))
}

/// A reader that has gone away, as `head` does, is no error: the exit status still gives the verdict.
fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn stdout_result(result: io::Result<()>) -> Result<(), Error> {
    unless_closed(result)
        .map_err(|error| Error::about("standard output", format_args!("cannot write the results: {error}")))
}

/// What tells a regular file from all others. Opening anything else, such as a pipe, could block.
fn handle(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// Whether `path` is a device, a pipe or a descriptor that the shell has opened. None of them can be replaced.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|name| path.starts_with(name))
        || fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

/// The file that writing to `path` makes or replaces: a link's target, and not the link.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (fs::metadata(path), path.file_name()) {
        _ if is_stream(path) => Ok(path.to_owned()),
        (Ok(existing), _) if existing.is_dir() => Err(io::Error::other("it is a folder")),
        (Ok(existing), _) if existing.permissions().readonly() => Err(io::Error::other("it is read-only")),
        (Ok(_), _) => path.canonicalize(),
        (Err(_), _) if path.is_symlink() => Err(io::Error::other("it is a link that leads nowhere")),
        (Err(error), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(folder_of(path).canonicalize()?.join(name))
        }
        (Err(error), _) => Err(error),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    unless_closed(File::options().append(true).open(path)?.write_all(text.as_bytes()))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let fill = |mut file: &File| {
        if let Ok(existing) = fs::metadata(path) {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(text.as_bytes())
    };
    let written = match nameless(folder_of(path), fill)? {
        Some(written) => written,
        None => {
            let file = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
            fill(file.as_file())?;
            file.into_temp_path()
        }
    };
    Ok(written.persist(path)?)
}

/// A file in `folder` that gets a name only once it is filled, so that a signal in between leaves nothing behind.
/// `None` if the file system has no such files.
#[cfg(target_os = "linux")]
fn nameless(folder: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<Option<TempPath>> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, OFlags, linkat, open};

    let Ok(file) = open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, 0o666.into()) else {
        return Ok(None);
    };
    let file = File::from(file);
    fill(&file)?;
    let own = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |path: &Path| Ok(linkat(CWD, &own, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
    Ok(tempfile::Builder::new().make_in(folder, link).ok().map(tempfile::NamedTempFile::into_temp_path))
}

#[cfg(not(target_os = "linux"))]
fn nameless(_: &Path, _: impl Fn(&File) -> io::Result<()>) -> io::Result<Option<TempPath>> {
    Ok(None)
}
