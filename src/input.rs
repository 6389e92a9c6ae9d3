//! Reading files and standard input, up to the size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flowproof_formats::{MAX_INPUT_BYTES, Source, may_be_process};

use crate::Error;

/// Reads the model at `path` and finds its format. The path `-` is standard input.
pub fn open(path: impl AsRef<Path>) -> Result<Source, Error> {
    let path = path.as_ref();
    let name = path.to_string_lossy();
    Source::new(&name, read(path)?).map_err(|error| Error::in_text(&name, "", error))
}

/// Whether the file at `path`, met in a folder, is a process model. One that cannot be told from a model counts as
/// one, so that it is reported and not passed over.
pub fn is_model(path: &Path) -> bool {
    const EXTENSIONS: [&str; 6] = ["pnml", "lola", "bpmn", "bpmn2", "bpel", "cdl"];
    let has = |wanted: &str| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    EXTENSIONS.into_iter().any(has) || has("xml") && read(path).map_or(true, may_be_process)
}

/// The bytes at `path`.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = if path == Path::new("-") {
        read_capped(io::stdin().lock(), 0)
    } else {
        File::open(path).and_then(|file| read_capped(&file, file.metadata()?.len()))
    };
    bytes.map_err(|error| Error::about(path.display(), format_args!("cannot read the file: {error}")))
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
