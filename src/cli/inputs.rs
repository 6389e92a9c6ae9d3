//! From the paths on the command line to the list of models.

use std::path::{Path, PathBuf};

use flowproof::{Error, is_model};
use walkdir::{DirEntry, WalkDir};

/// The files that `paths` name, and the process models under the folders among them, in order of their names.
pub fn models(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut models = Vec::new();
    for path in paths {
        if !path.is_dir() {
            models.push(path.clone());
            continue;
        }
        let before = models.len();
        let visible =
            |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in
            WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_model(entry.path()) => {
                    models.push(entry.into_path())
                }
                // What cannot be opened might hold models, so it becomes an input that fails.
                Err(error) if error.loop_ancestor().is_none() => {
                    models.extend(
                        error.path().filter(|path| path.is_dir() || is_model(path)).map(Path::to_owned),
                    );
                }
                _ => {}
            }
        }
        if models.len() == before {
            return Err(Error::about(path.display(), "there is no process model in this folder"));
        }
    }
    Ok(models)
}
