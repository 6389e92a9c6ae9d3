//! A process with its policy: what `check`, `assess`, `init` and `convert` work on.

use std::path::Path;
use std::sync::Arc;

use flowproof_analysis::assessment::{self, Choices};
use flowproof_analysis::behaviour::IfNet;
use flowproof_analysis::data::Graph;
use flowproof_analysis::secrets::{self, Disclosure};
use flowproof_analysis::{Aspect, AssessOptions, Assessment, Check, time};
use flowproof_budget::Budget;
use flowproof_formats::bpmn::Library;
use flowproof_formats::policy::starter;
use flowproof_formats::{self as formats, Format};
use flowproof_model::{Crowd, Policy, Preset, Workflow};

use crate::policy::PolicyText;
use crate::{Error, PolicySource, Source, input};

/// A workflow and the policy that it must meet.
#[derive(Clone, Debug)]
pub struct Process {
    name: String,
    workflow: Workflow,
    policy: Policy,
    /// The file that the workflow was read from.
    file: Option<Arc<formats::Source>>,
    policy_file: PolicyText,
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
        let read = |room: &[Crowd]| {
            Self::of_workflow(source.name(), source.workflow(library, policy, room)?, policy, labels)
        };
        let process = read(&[])?;
        // Times are exact only if no instance has to wait for a slot.
        let cramped = time::cramped(&process.workflow, &process.policy);
        let is_exact = |it: &Self| time::cramped(&it.workflow, &it.policy).is_empty();
        let roomier =
            time::rooms(&process.workflow, &cramped).iter().find_map(|room| read(room).ok().filter(is_exact));
        let process = roomier.unwrap_or(process);
        Ok(Self { file: source.file().cloned(), ..process })
    }

    /// The same for a workflow that was built in memory. Reports call it `name`.
    pub fn of_workflow(
        name: &str,
        mut workflow: Workflow,
        policy: &PolicySource,
        labels: &[(String, Preset)],
    ) -> Result<Self, Error> {
        let policy_file = policy.text.clone();
        let policy = policy.resolve(name, &mut workflow, labels)?;
        Ok(Self { name: name.to_owned(), workflow, policy, file: None, policy_file })
    }

    /// The file that it was read from, if that has this `format`.
    pub(crate) fn file_in(&self, format: Format) -> Option<&Arc<formats::Source>> {
        self.file.as_ref().filter(|file| file.format() == format)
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
    ///
    /// The error is a fault of the policy that only the analysis can find, such as a deadline whose `to` can never
    /// follow its `from`.
    pub fn check(&self, aspects: &[Aspect], budget: &Budget) -> Result<Check, Error> {
        let mut check = flowproof_analysis::check(&self.workflow, &self.policy, aspects, budget);
        check.refusal.take().map_or(Ok(check), |fault| Err(self.policy_file.error(fault)))
    }

    /// Which tasks must stay confidential, which can be outsourced, and what is the cheapest plan?
    pub fn assess(&self, options: AssessOptions, budget: &Budget) -> Assessment {
        flowproof_analysis::assess(&self.workflow, &self.policy, options, budget)
    }

    /// The levels that the task with the id `task` can be given, whatever its label is now.
    pub fn levels_for(&self, task: &str, budget: &Budget) -> Result<Choices, Error> {
        let tasks = self.workflow.tasks.ids().filter(|&it| self.workflow.task_element(it).id == task);
        match &Vec::from_iter(tasks)[..] {
            [] => Err(Error::about(&self.name, format_args!("no task has the id \"{task}\""))),
            tasks => Ok(assessment::choices(&self.workflow, &self.policy, tasks, budget)),
        }
    }

    /// The propagation graph: how data can flow.
    pub fn propagation(&self, budget: &Budget) -> Result<Graph, Error> {
        Graph::new(&self.workflow, &self.policy, budget).map_err(|limit| Error::about(&self.name, limit))
    }

    /// The IFnet: a High and a Low case of the process, labelled so, that share the policy's resources.
    pub fn ifnet(&self) -> Result<Self, Error> {
        let resources = Vec::from_iter(self.policy.resources.iter().filter(|it| it.isolate).cloned());
        if resources.is_empty() {
            return Err(Error::about(&self.name, "an IFnet needs a [[resource]] to isolate in the policy"));
        }
        let workflow = IfNet::two_cases(&self.workflow, &resources).workflow;
        let mut policy = Policy::empty(workflow.tasks.len());
        policy.labels =
            workflow.tasks.iter().map(|task| task.preset.map(|it| it.label(&policy.lattice))).collect();
        Ok(Self {
            name: self.name.clone(),
            workflow,
            policy,
            file: None,
            policy_file: self.policy_file.clone(),
        })
    }

    /// What can each party infer or read of the others' optional tasks, decisions and data?
    pub fn disclosure(&self, budget: &Budget) -> Disclosure {
        secrets::disclosure(&self.workflow, &self.policy, budget)
    }

    /// A commented policy file that lists the model's own names, and proposes as secrets the tasks that
    /// [`Self::disclosure`] finds other parties able to infer within `budget`.
    pub fn starter_policy(&self, budget: &Budget) -> String {
        let file = Path::new(&self.name).file_name().unwrap_or_default();
        starter(&self.workflow, &file.to_string_lossy(), &self.disclosure(budget).proposals())
    }
}
