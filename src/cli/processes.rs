//! What `check` and `assess` share: each model is read with its policy, and answered under a budget.

use std::path::PathBuf;
use std::time::Duration;

use flowproof::{Budget, Error, Input, Process};

use super::batch::{self, Answer};
use super::inputs;
use super::log_options::LogArgs;
use super::options::{PolicyOptions, RunOptions};
use super::status::Status;

/// Some questions about nets have no end, and a forgotten flag should not hang a pipeline.
pub const DEFAULT_TIME: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Processes {
    /// Models, folders of models, event logs, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    pub policy: PolicyOptions,
    #[command(flatten)]
    pub run: RunOptions,
    #[command(flatten)]
    log: LogArgs,
}

impl Processes {
    pub fn models(&self) -> Result<Vec<PathBuf>, Error> {
        inputs::models(&self.paths)
    }

    pub fn answer(
        &self,
        models: &[PathBuf],
        job: impl Fn(&Process, &Budget) -> Result<Answer, Error> + Sync,
    ) -> Result<Status, Error> {
        let (policies, library) = (self.policy.load()?, flowproof::library(models));
        let limits = self.run.limits(Some(DEFAULT_TIME));
        let inputs = self.policy.inputs(models);
        let inputs: Vec<_> = inputs.iter().map(PathBuf::as_path).collect();
        batch::run(models, &inputs, &self.run, limits, |path, budget| {
            let source = Input::open(path)?.into_model(&self.log.options(), budget)?;
            let process = policies.apply(path, &source, &library)?;
            job(&process, budget)
        })
    }
}
