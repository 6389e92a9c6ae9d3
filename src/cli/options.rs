//! Options that several commands share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use flowproof::model::Preset;
use flowproof::report::Form;
use flowproof::timed::Automata;
use flowproof::{Error, Library, Limits, PolicySource, Process, Source};

// How results are written, and what may be spent on them.
#[derive(Args)]
pub struct RunOptions {
    /// The form of the results
    #[arg(long, value_enum, default_value = "text")]
    pub format: Form,
    /// Write the results to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Use this many threads [default: one per core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    limits: LimitOptions,
}

// What may be spent on one model.
#[derive(Args)]
pub struct LimitOptions {
    /// Answer "unknown" after this long on one model [default: 60 for a process, none for timed automata]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    memory: MemoryOption,
}

#[derive(Args)]
pub struct MemoryOption {
    /// Answer "unknown" when the search of one model needs more, such as 512M or 8G
    #[arg(long, value_name = "SIZE", value_parser = bytes, default_value = "4G")]
    max_memory: usize,
}

impl RunOptions {
    /// The limits for one model. `default_time` applies without `--timeout`.
    pub fn limits(&self, default_time: Option<Duration>) -> Limits {
        self.limits.or_time(default_time)
    }
}

impl LimitOptions {
    pub fn or_time(&self, default_time: Option<Duration>) -> Limits {
        self.memory.and_time(self.timeout.or(default_time))
    }
}

impl MemoryOption {
    pub fn and_time(&self, time: Option<Duration>) -> Limits {
        Limits { time, memory: Some(self.max_memory) }
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected seconds, such as 30 or 0.5")
}

fn bytes(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.map(|size| usize::try_from(size).unwrap_or(usize::MAX))
        .map_err(|_| "expected a size, such as 512M or 8G")
}

// Where the policy comes from.
#[derive(Args)]
pub struct PolicyOptions {
    /// The policy file, or an IF-net's side files [default: NAME.flowproof.toml beside the model, if it exists]
    #[arg(long, value_name = "FILE")]
    pub policy: Vec<PathBuf>,
    /// A task or party that is confidential (the top level)
    #[arg(long, value_name = "NAME")]
    high: Vec<String>,
    /// A task or party that is public (the bottom level)
    #[arg(long, value_name = "NAME")]
    low: Vec<String>,
    /// A task or party that may pass information downwards
    #[arg(long, value_name = "NAME")]
    declassify: Vec<String>,
}

impl PolicyOptions {
    /// `models` and the policy files that go with them: what no output may replace.
    pub fn inputs(&self, models: &[PathBuf]) -> Vec<PathBuf> {
        let beside = models.iter().map(|model| PolicySource::path_beside(model));
        beside.chain(models.iter().chain(&self.policy).cloned()).collect()
    }

    /// The automata in `source`, which was read from `path`. Those of a process take their durations from its policy.
    pub fn automata(&self, path: &Path, source: &Source) -> Result<Automata, Error> {
        if source.is_process() {
            Automata::of_process(&self.load()?.apply(path, source, &Library::default())?)
        } else {
            Automata::read(source)
        }
    }

    /// What `--high`, `--low` and `--declassify` add to `[tasks]`.
    pub fn labels(&self) -> Vec<(String, Preset)> {
        let flags =
            [(&self.high, Preset::High), (&self.low, Preset::Low), (&self.declassify, Preset::Declassify)];
        flags
            .into_iter()
            .flat_map(|(names, label)| names.iter().map(move |name| (name.clone(), label)))
            .collect()
    }

    /// Reads the named policy file, once for all models.
    pub fn load(&self) -> Result<Policies, Error> {
        Ok(Policies { named: self.named()?, labels: self.labels() })
    }

    /// The policy that `--policy` names, if it is given.
    pub fn named(&self) -> Result<Option<PolicySource>, Error> {
        self.policy.iter().map(PolicySource::open).reduce(|all, next| all?.and(next?)).transpose()
    }
}

/// Gives each model its policy.
pub struct Policies {
    named: Option<PolicySource>,
    labels: Vec<(String, Preset)>,
}

impl Policies {
    /// The process in `source`, which was read from `path`.
    pub fn apply(&self, path: &Path, source: &Source, library: &Library<'_>) -> Result<Process, Error> {
        match &self.named {
            Some(policy) => Process::new(source, library, policy, &self.labels),
            None => Process::new(source, library, &PolicySource::beside(path)?, &self.labels),
        }
    }
}
