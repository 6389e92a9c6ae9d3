//! A process with its policy: what `check`, `assess`, `init` and `convert` work on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use flowproof_analysis::isolation::{self, Unfolding};
use flowproof_analysis::secrets::{self, Disclosure};
use flowproof_analysis::{Aspect, AssessOptions, Assessment, Check};
use flowproof_budget::Budget;
use flowproof_formats::bpmn::Library;
use flowproof_formats::policy::{PolicyFile, ResolveError, starter};
use flowproof_formats::{Source, dot, lola, pnml, read_workflow, svg};
use flowproof_model::{Policy, Preset, Workflow};

use crate::timed::Automata;
use crate::{Error, input};

/// A parsed policy file, ready to be applied to any number of processes.
#[derive(Debug, Default)]
pub struct PolicySource {
    name: String,
    text: Arc<str>,
    file: PolicyFile,
    /// The analysis contexts of an IF-net, which are applied first.
    contexts: Vec<Self>,
}

impl PolicySource {
    /// Reads the policy file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path.as_ref().to_string_lossy(), &input::read(path.as_ref())?)
    }

    /// Parses a policy. Errors call it `name`.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let text: Arc<str> = String::from_utf8_lossy(bytes).into();
        let file = PolicyFile::parse(bytes).map_err(|error| Error::in_text(name, &text, error))?;
        Ok(Self { name: name.to_owned(), text, file, contexts: Vec::new() })
    }

    /// Both as one. One of them must be the analysis context of an IF-net.
    pub fn and(self, other: Self) -> Result<Self, Error> {
        let (mut main, mut context) = if other.file.is_context() { (self, other) } else { (other, self) };
        if !context.file.is_context() {
            let message = "a model has one policy; only the analysis context of an IF-net can be added to it";
            return Err(Error::about(&main.name, message));
        }
        main.contexts.append(&mut context.contexts);
        main.contexts.push(context);
        Ok(main)
    }

    fn resolve(
        &self,
        model: &str,
        workflow: &mut Workflow,
        labels: &[(String, Preset)],
    ) -> Result<Policy, Error> {
        self.contexts.iter().try_for_each(|context| context.resolve(model, workflow, &[]).map(drop))?;
        let in_file = |diagnostic| Error::in_text(&self.name, &self.text, diagnostic);
        let policy = self.file.resolve(workflow, labels).map_err(|error| match error {
            ResolveError::File(diagnostic) => in_file(diagnostic),
            ResolveError::Extra(diagnostic) => Error::in_text(model, "", diagnostic),
        })?;
        isolation::validate(workflow, &policy).map_err(in_file)?;
        Ok(policy)
    }

    /// Where the policy of the model at `model` is looked for: `NAME.flowproof.toml` beside `NAME.bpmn`.
    pub fn path_beside(model: &Path) -> PathBuf {
        let is_packed = model.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        if is_packed { model.with_extension("") } else { model.to_owned() }.with_extension("flowproof.toml")
    }

    /// The policy beside the model at `model`, or the empty policy if there is none.
    pub fn beside(model: &Path) -> Result<Self, Error> {
        let path = Self::path_beside(model);
        // A link that leads nowhere is a policy that cannot be read, not a missing one.
        if model != Path::new("-") && path.symlink_metadata().is_ok() {
            Self::open(path)
        } else {
            Ok(Self::default())
        }
    }
}

/// The formats that `convert` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// PNML.
    Pnml,
    /// LoLA's text format, with Anica's labels.
    Lola,
    /// A drawing for Graphviz.
    Dot,
    /// A picture.
    Svg,
    /// UPPAAL's XML.
    Uppaal,
    /// TChecker's text format.
    Tck,
}

impl Target {
    /// Each format with the file extension that asks for it.
    pub const EXTENSIONS: [(&'static str, Self); 6] = [
        ("pnml", Self::Pnml),
        ("lola", Self::Lola),
        ("dot", Self::Dot),
        ("svg", Self::Svg),
        ("xml", Self::Uppaal),
        ("tck", Self::Tck),
    ];
}

/// A workflow and the policy that it must meet.
#[derive(Clone, Debug)]
pub struct Process {
    name: String,
    workflow: Workflow,
    policy: Policy,
    /// The name and the text of the policy file.
    policy_file: (String, Arc<str>),
}

impl Process {
    /// Reads the model at `path`, with the policy beside it if there is one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::new(&input::open(path)?, &Library::default(), &PolicySource::beside(path)?, &[])
    }

    /// Reads `source`, which may call the processes in `library`, and resolves `policy` against it.
    /// `labels` adds to the policy's `[tasks]`.
    pub fn new(
        source: &Source,
        library: &Library<'_>,
        policy: &PolicySource,
        labels: &[(String, Preset)],
    ) -> Result<Self, Error> {
        let mut workflow = read_workflow(source, library).map_err(|error| Error::in_source(source, error))?;
        let policy_file = (policy.name.clone(), policy.text.clone());
        let policy = policy.resolve(source.name(), &mut workflow, labels)?;
        Ok(Self { name: source.name().to_owned(), workflow, policy, policy_file })
    }

    /// The name of the model's file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The workflow, to look up the ids in results.
    pub fn workflow(&self) -> &Workflow {
        &self.workflow
    }

    /// The resolved policy.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Is it sound, and does it meet its policy? Only the questions among `aspects` are asked.
    pub fn check(&self, aspects: &[Aspect], budget: &Budget) -> Check {
        flowproof_analysis::check(&self.workflow, &self.policy, aspects, budget)
    }

    /// The fault that `check` found in the policy, such as a deadline whose `to` can never follow its `from`.
    pub fn refusal(&self, check: &Check) -> Option<Error> {
        let (name, text) = &self.policy_file;
        check.refusal.clone().map(|diagnostic| Error::in_text(name, text, diagnostic))
    }

    /// Which tasks must stay confidential, which can be outsourced, and what is the cheapest plan?
    pub fn assess(&self, options: AssessOptions, budget: &Budget) -> Assessment {
        flowproof_analysis::assess(&self.workflow, &self.policy, options, budget)
    }

    /// The IFnet: a High and a Low case of the process, labelled so, that share the policy's resources.
    pub fn ifnet(&self) -> Result<Self, Error> {
        let resources = Vec::from_iter(self.policy.resources.iter().filter(|it| it.isolate).cloned());
        if resources.is_empty() {
            return Err(Error::about(&self.name, "an IFnet needs a [[resource]] to isolate in the policy"));
        }
        let workflow = Unfolding::two_cases(&self.workflow, &resources).workflow;
        let mut policy = Policy::empty(workflow.tasks.len());
        policy.labels =
            workflow.tasks.iter().map(|task| task.preset.map(|it| it.label(&policy.lattice))).collect();
        Ok(Self { name: self.name.clone(), workflow, policy, policy_file: self.policy_file.clone() })
    }

    /// What can each party infer or read of the others' optional tasks, decisions and data?
    pub fn disclosure(&self, budget: &Budget) -> Disclosure {
        secrets::disclosure(&self.workflow, &self.policy, budget)
    }

    /// The same model in another format.
    pub fn convert(&self, target: Target) -> Result<String, Error> {
        let failed = |diagnostic| Error::in_text(&self.name, "", diagnostic);
        match target {
            Target::Pnml => pnml::write(&self.workflow, &self.policy).map_err(failed),
            Target::Lola => lola::write(&self.workflow, &self.policy).map_err(failed),
            Target::Dot => Ok(dot::write(&self.workflow, &self.policy)),
            Target::Svg => svg::write(&self.workflow, Some(&self.policy)).map_err(failed),
            Target::Uppaal | Target::Tck => Automata::translated(self).convert(target),
        }
    }

    /// A commented policy file that lists the model's own names, and proposes as secrets the tasks that
    /// [`Self::disclosure`] finds other parties able to infer within `budget`.
    pub fn starter_policy(&self, budget: &Budget) -> String {
        let file = Path::new(&self.name).file_name().unwrap_or_default();
        starter(&self.workflow, &file.to_string_lossy(), &self.disclosure(budget).proposals())
    }
}
