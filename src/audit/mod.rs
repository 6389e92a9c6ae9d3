//! A log judged by a policy: what its cases show, and what its workflow merely allows.

mod possible;

use flowproof_budget::Budget;
use flowproof_formats::bpmn::Library;
use flowproof_logs::Binding;
pub use flowproof_logs::Tally;
use flowproof_logs::audit::Subject;
pub use flowproof_logs::audit::{
    ActivitySummary, Bar, Details, Finding, Measure, Observations, Punctuality, Summary, Tell,
};
use flowproof_model::{Preset, Verdict};

use crate::{Error, Log, PolicySource, Process, Source};

/// What a log is judged by.
#[derive(Clone, Copy)]
pub struct Terms<'t> {
    /// The policy. Its names are those of the log and of the model.
    pub policy: &'t PolicySource,
    /// Additions to the policy's `[tasks]`.
    pub labels: &'t [(String, Preset)],
    /// The model that the cases are to fit. Without one, the workflow is mined from the log.
    pub model: Option<&'t Source>,
    /// Seeds the permutation tests.
    pub seed: u64,
}

impl<'t> Terms<'t> {
    /// By `policy` alone.
    pub fn of(policy: &'t PolicySource) -> Self {
        Self { policy, labels: &[], model: None, seed: 0 }
    }
}

/// The result of [`Log::audit`].
#[derive(Clone, Debug)]
pub struct Audit<'l> {
    /// The log.
    pub log: &'l Log,
    /// The model or the mined workflow, with the log's parties and data, to look up the ids in the results.
    pub process: Process,
    /// The log's names in it.
    pub binding: Binding,
    /// What the cases show.
    pub observed: Observations,
    /// What the workflow allows and no case shows. These are warnings.
    pub possible: Vec<flowproof_model::Finding>,
}

impl Audit<'_> {
    /// The overall answer.
    pub fn verdict(&self) -> Verdict {
        self.observed.verdict()
    }
}

impl Log {
    /// What leaked in the runs that really took place?
    ///
    /// ```
    /// use flowproof::audit::Terms;
    /// use flowproof::{Budget, Log, PolicySource};
    ///
    /// let log = Log::open("examples/logs/claims.csv")?;
    /// let policy = PolicySource::open("examples/logs/claims.flowproof.toml")?;
    /// let audit = log.audit(Terms::of(&policy), &Budget::unlimited())?;
    /// let leaks = audit.observed.channels.iter().filter(|measure| measure.is_leak);
    /// assert!(leaks.map(|measure| measure.channel.name()).eq(["timing"]));
    /// # Ok::<(), flowproof::Error>(())
    /// ```
    pub fn audit(&self, terms: Terms<'_>, budget: &Budget) -> Result<Audit<'_>, Error> {
        let log = self.events();
        let (mut workflow, mut binding) = match terms.model {
            None => self.discover(budget)?,
            Some(model) => {
                let mut workflow = model.workflow(&Library::default(), terms.policy, &[])?;
                if model.format().is_none() {
                    // What another log shows of its performers and data is no rule for this one.
                    workflow.tasks.as_mut_slice().iter_mut().for_each(|task| task.party = None);
                    workflow.diagram.accesses.clear();
                }
                workflow.assumptions.splice(0..0, log.assumptions.iter().cloned());
                let binding = Binding::new(log, &mut workflow);
                (workflow, binding)
            }
        };
        binding.add_missing_tasks(log, &mut workflow);
        let name = terms.model.map_or(self.name(), Source::name);
        let resolve = |workflow| Process::of_workflow(name, workflow, terms.policy, terms.labels);
        let process = resolve(workflow.clone())?;
        binding.withdraw_accesses(&mut workflow);
        let declared = resolve(workflow)?;

        let (workflow, policy) = (declared.workflow(), declared.policy());
        let subject = Subject {
            log,
            workflow,
            binding: &binding,
            policy,
            is_model: terms.model.is_some(),
            seed: terms.seed,
        };
        let mut observed = flowproof_logs::audit::audit(subject, budget);
        observed.assumptions.splice(0..0, workflow.assumptions.iter().cloned());
        let possible = possible::findings(&process, terms.model.is_some(), &mut observed, budget);
        Ok(Audit { log: self, process, binding, observed, possible })
    }
}
