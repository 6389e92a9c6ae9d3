//! `--save-traces`, for `check` and `verify`.

use std::path::{Component, Path, PathBuf};

use flowproof::Error;
use flowproof::simulate::Trace;

use crate::output::{Sink, tell};

#[derive(clap::Args)]
pub struct TraceOptions {
    /// Save each witness in this folder, for `flowproof simulate --replay`
    #[arg(long, value_name = "FOLDER")]
    save_traces: Option<PathBuf>,
}

impl TraceOptions {
    /// Saves each trace as `MODEL.NAME.trace.json`. Of several `models`, each keeps the folders that tell it apart.
    pub fn save(
        &self,
        model: &str,
        models: &[PathBuf],
        traces: impl Iterator<Item = (String, Trace)>,
    ) -> Result<(), Error> {
        let Some(folder) = &self.save_traces else { return Ok(()) };
        let model = Path::new(model);
        let is_common = |outer: &&Path| models.iter().all(|other| other.starts_with(outer));
        let own = model.ancestors().skip(1).find(is_common).and_then(|outer| model.strip_prefix(outer).ok());
        let parts = own.unwrap_or(model).components().filter_map(|part| match part {
            Component::Normal(name) if name == "-" => Some("stdin".as_ref()),
            Component::Normal(name) => Some(name),
            Component::ParentDir => Some("_".as_ref()),
            _ => None,
        });
        let base = folder.join(PathBuf::from_iter::<Vec<&std::ffi::OsStr>>(parts.collect()));
        for (name, trace) in traces {
            let path = base.with_added_extension(format!("{name}.trace.json"));
            let parent = path.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent).map_err(|error| {
                Error::about(parent.display(), format_args!("cannot make the folder: {error}"))
            })?;
            Sink::new(Some(&path), [model])?.finish(&trace.to_json())?;
            tell(&flowproof::report::simulation::remark_text(&format!("Saved {}", path.display())));
        }
        Ok(())
    }
}
