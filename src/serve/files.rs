//! The model and its policy on disk: the only files that the server touches.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use flowproof::{Budget, Error, Library, Limits, PolicySource, Process, Source};

use super::Refusal;
use crate::output::Sink;

/// Task ids with a level, `"declassify"`, or `None` for no entry of their own.
pub type Edits = BTreeMap<String, Option<String>>;

type Open = Box<dyn Fn(&Path, &Budget) -> Result<Source, Error> + Send + Sync>;

pub struct Files {
    pub(super) model: PathBuf,
    /// The policy that labels are saved in. It need not exist yet.
    pub(super) policy: PathBuf,
    /// The analysis contexts of an IF-net.
    contexts: Vec<PathBuf>,
    /// What the page starts with, from `--high` and its like.
    pub first_edits: Edits,
    limits: Limits,
    open: Open,
    /// The model with its stamp, since mining one from a log can take long.
    cached: Mutex<Option<(String, Source)>>,
    saving: Mutex<()>,
}

/// The model and the policy as they were at one moment.
pub(super) struct Snapshot<'a> {
    files: &'a Files,
    pub source: Source,
    policy: Option<Vec<u8>>,
}

fn digest(content: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

fn stamp(path: &Path) -> String {
    digest(fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok())))
}

impl Files {
    /// `policies` are those that the user has named.
    pub fn new(model: &Path, policies: &[PathBuf], limits: Limits, open: Open) -> Self {
        let mut contexts = policies.to_vec();
        let toml = contexts.iter().position(|path| path.extension().is_some_and(|it| it == "toml"));
        let own = toml.or((!contexts.is_empty()).then_some(0)).map(|at| contexts.remove(at));
        Self {
            model: model.to_owned(),
            policy: own.unwrap_or_else(|| PolicySource::path_beside(model)),
            contexts,
            first_edits: Edits::new(),
            limits,
            open,
            cached: Mutex::default(),
            saving: Mutex::default(),
        }
    }

    pub(super) fn budget(&self) -> Budget {
        Budget::start(self.limits)
    }

    pub(super) fn queries(&self) -> PathBuf {
        flowproof::timed::queries_beside(&self.model)
    }

    /// Changes whenever one of the files does.
    pub(super) fn revision(&self) -> String {
        let others = [&self.model, &self.queries()].map(|path| stamp(path));
        digest((
            others,
            Vec::from_iter(self.contexts.iter().map(|path| stamp(path))),
            self.read_policy().ok(),
        ))
    }

    fn read_policy(&self) -> Result<Option<Vec<u8>>, Error> {
        PolicySource::read_if_present(&self.policy)
    }

    /// The model as it is now.
    pub fn source(&self) -> Result<Source, Error> {
        let (mut cached, now) =
            (self.cached.lock().unwrap_or_else(PoisonError::into_inner), stamp(&self.model));
        match &*cached {
            Some((then, source)) if *then == now => Ok(source.clone()),
            _ => Ok(cached.insert((now, (self.open)(&self.model, &self.budget())?)).1.clone()),
        }
    }

    pub(super) fn snapshot(&self) -> Result<Snapshot<'_>, Error> {
        Ok(Snapshot { files: self, source: self.source()?, policy: self.read_policy()? })
    }

    /// Writes `edits` into the policy, unless that is no longer the one with the digest `seen`.
    pub(super) fn save(&self, edits: &Edits, seen: &str) -> Result<(), Refusal> {
        let _only_one = self.saving.lock().unwrap_or_else(PoisonError::into_inner);
        let snapshot = self.snapshot()?;
        let text = snapshot.edited(edits)?;
        snapshot.under(text.as_bytes())?;
        // The file is read once more, so that next to no time lies between the comparison and the write.
        if snapshot.policy_digest() != seen || self.read_policy()? != snapshot.policy {
            let name = self.policy.display();
            return Err(Refusal(409, format!("{name} has changed on disk, so nothing was saved")));
        }
        Ok(Sink::for_policy(Some(&self.policy), [self.model.as_path()])?.finish(&text)?)
    }
}

impl Snapshot<'_> {
    pub fn policy_digest(&self) -> String {
        digest(&self.policy)
    }

    /// The process under the policy with `edits`.
    pub fn process(&self, edits: &Edits) -> Result<Process, Error> {
        if edits.is_empty() { self.under(self.saved()) } else { self.under(self.edited(edits)?.as_bytes()) }
    }

    fn saved(&self) -> &[u8] {
        self.policy.as_deref().unwrap_or_default()
    }

    fn edited(&self, edits: &Edits) -> Result<String, Error> {
        let labels = Vec::from_iter(edits.iter().map(|(id, label)| (id.as_str(), label.as_deref())));
        self.parse(self.saved())?.relabel(self.under(self.saved())?.workflow(), &labels)
    }

    fn parse(&self, policy: &[u8]) -> Result<PolicySource, Error> {
        PolicySource::parse(&self.files.policy.to_string_lossy(), policy)
    }

    fn under(&self, policy: &[u8]) -> Result<Process, Error> {
        let policy = self.parse(policy)?;
        let policy =
            self.files.contexts.iter().try_fold(policy, |all, path| all.and(PolicySource::open(path)?))?;
        Process::new(&self.source, &Library::default(), &policy, &[])
    }
}
