//! What a provider could learn from a set of tasks.

use flowproof_index::{Id, distinct};
use flowproof_model::{
    Channel, Conclusion, DutyKind, ElementId, ItemId, Observer, Policy, Secret, SecretId, TaskId, Workflow,
};
use hashbrown::HashMap;

use super::Ground;
use crate::data::Source;
use crate::secrets::channels::{Channels, ready};
use crate::secrets::order::Setting;
use crate::secrets::sight::Sight;
use crate::secrets::view::Reading;
use crate::secrets::{Obstacle, Question, timing};

pub struct Oracle<'a> {
    workflow: &'a Workflow,
    policy: &'a Policy,
    channels: &'a Channels<'a>,
    /// The channels that were given up, with the reason.
    pub open: Vec<(Channel, Obstacle)>,
}

/// One secret through one channel.
#[derive(Clone, Copy)]
pub struct Probe {
    secret: SecretId,
    reading: Reading,
    channel: Channel,
    /// For the channel `data`: a branch that the secret steers, and what telling it comes to.
    steered: Option<(ElementId, Conclusion)>,
}

impl<'a> Oracle<'a> {
    pub fn new(workflow: &'a Workflow, policy: &'a Policy, channels: &'a Channels<'a>) -> Self {
        Self { workflow, policy, channels, open: Vec::new() }
    }

    fn tasks_of(&self, elements: &[ElementId]) -> Vec<TaskId> {
        self.workflow.tasks.entries().filter(|it| elements.contains(&it.1.element)).map(|it| it.0).collect()
    }

    /// The sets of tasks that data and duties keep from one provider.
    pub fn by_rules(&mut self) -> Vec<(Vec<TaskId>, Ground)> {
        let mut cores = self.by_data().unwrap_or_else(|obstacle| {
            self.open.push((Channel::Data, obstacle));
            Vec::new()
        });
        for duty in self.policy.data.duties.iter().filter(|duty| duty.kind == DutyKind::Separate) {
            let tasks = self.tasks_of(&duty.tasks);
            for (at, &first) in tasks.iter().enumerate() {
                cores.extend(tasks[..at].iter().map(|&second| (vec![second, first], Ground::Separate)));
            }
        }
        cores
    }

    /// The pairs of tasks that one party has to perform.
    pub fn bound_together(&self) -> Vec<(TaskId, TaskId)> {
        let binding = self.policy.data.duties.iter().filter(|duty| duty.kind == DutyKind::Bind);
        let pairs = |tasks: Vec<TaskId>| {
            Vec::from_iter(tasks.iter().copied().zip(tasks.iter().copied().cycle().skip(1)))
        };
        binding.flat_map(|duty| pairs(self.tasks_of(&duty.tasks))).collect()
    }

    fn by_data(&self) -> Result<Vec<(Vec<TaskId>, Ground)>, Obstacle> {
        let (workflow, Policy { data: rules, lattice, secrets, .. }) = (self.workflow, self.policy);
        let Some(propagation) = &self.channels.propagation else { return Ok(Vec::new()) };
        let learning = |source| -> Result<Vec<TaskId>, Obstacle> {
            let learners = ready(propagation)?.spread(source)?.learners()?;
            Ok(self.tasks_of(&Vec::from_iter(learners.iter().map(|learner| learner.element))))
        };
        let mut cores = Vec::new();
        for item in
            workflow.diagram.items.ids().filter(|&item| !rules.may_learn(workflow, lattice, None, item))
        {
            cores.extend(
                learning(Source::Item(item))?.into_iter().map(|task| (vec![task], Ground::Reads(item))),
            );
        }
        for secret in secrets {
            let mut writers = Vec::new();
            for reading in self.channels.readings(&secret.elements) {
                writers
                    .extend(self.channels.imprints(ready(propagation)?, &secret.elements, reading)?.writers);
            }
            for (writer, conclusion) in distinct(writers) {
                let ground =
                    Ground::Infers { secret: secret.elements[0], channel: Channel::Data, conclusion };
                cores.extend(learning(Source::Step(writer))?.into_iter().map(|task| (vec![task], ground)));
            }
        }
        for wall in &rules.walls {
            let learners = wall.iter().map(|&item| Ok((item, learning(Source::Item(item))?)));
            let learners: HashMap<ItemId, _> = learners.collect::<Result<_, Obstacle>>()?;
            for (at, &a) in wall.iter().enumerate() {
                for (&b, &first) in
                    wall[..at].iter().flat_map(|b| learners[b].iter().map(move |task| (b, task)))
                {
                    cores.extend(
                        learners[&a].iter().map(|&second| (distinct([first, second]), Ground::Wall(b, a))),
                    );
                }
            }
        }
        Ok(cores)
    }

    /// The questions by order, waiting and time, the cheap ones first. The observers of the secrets do not matter.
    pub fn probes(&self) -> Vec<Probe> {
        let secrets = &self.policy.secrets;
        let is_first =
            |&at: &SecretId| secrets.iter().take(at.index()).all(|it| it.elements != secrets[at].elements);
        let readings =
            |at: SecretId| self.channels.readings(&secrets[at].elements).into_iter().map(move |it| (at, it));
        let subjects = Vec::from_iter(secrets.ids().filter(is_first).flat_map(readings));
        let mut all = Vec::new();
        for channel in [Channel::Choice, Channel::Contention, Channel::Timing] {
            let is_asked = |&&(_, reading): &&(SecretId, Reading)| match channel {
                Channel::Contention => !self.channels.view(reading).contended.is_empty() && !reading.started,
                Channel::Timing => self.channels.view(reading).timed.is_some(),
                _ => true,
            };
            let probe = |&(secret, reading)| Probe { secret, reading, channel, steered: None };
            all.extend(subjects.iter().filter(is_asked).map(probe));
        }
        for (&(secret, reading), propagation) in
            subjects.iter().zip(self.channels.propagation.iter().flatten().cycle())
        {
            let imprints = self.channels.imprints(propagation, &secrets[secret].elements, reading);
            let steered =
                imprints.unwrap_or_default().steered.into_iter().map(|it| Some((it.branch, it.conclusion)));
            all.extend(steered.map(|steered| Probe { secret, reading, channel: Channel::Data, steered }));
        }
        all
    }

    /// What a provider of `task` alone infers, if that task is itself a secret.
    pub fn as_secret(&mut self, task: TaskId) -> Option<Ground> {
        let element = self.workflow.tasks[task].element;
        let secret = self.policy.secrets.entries().find(|it| it.1.elements.contains(&element))?.0;
        self.ask(
            Probe { secret, reading: Reading::default(), channel: Channel::Choice, steered: None },
            &[task],
            false,
        )
    }

    /// What a provider of `tasks` infers, if anything. A channel that meets a limit is given up.
    pub fn ask(&mut self, probe: Probe, tasks: &[TaskId], excuses_own_doing: bool) -> Option<Ground> {
        if self.open.iter().any(|it| it.0 == probe.channel) {
            return None;
        }
        let Self { workflow, policy, channels, .. } = *self;
        let observer = Observer {
            parties: Vec::new(),
            steps: tasks.iter().map(|&it| workflow.tasks[it].element).collect(),
        };
        let sight = Sight::new(workflow, &observer);
        let own = &policy.secrets[probe.secret].elements;
        let elements = probe.steered.map_or_else(|| own.clone(), |(branch, _)| vec![branch]);
        let secret = Secret { elements, observer, accepted: Vec::new(), position: None };
        let question = Question::new(workflow, policy, &secret, &sight).read(probe.reading.started);
        let view = channels.view(probe.reading);
        let by_order =
            |setting| match ready::<Setting>(setting)?.leak(&question, excuses_own_doing, channels.budget) {
                Err(Obstacle::NeverEnds) if probe.reading.tied => Ok(None),
                answer => answer,
            };
        let conclusion = match (probe.channel, &view.timed) {
            (Channel::Timing, Some(net)) => {
                ready(net).and_then(|net| timing::leak(ready(&view.plain)?, net, &question, channels.budget))
            }
            (Channel::Contention, _) => {
                view.contended.iter().find_map(|it| by_order(it).transpose()).transpose()
            }
            _ => by_order(&view.plain),
        };
        let conclusion = conclusion.map_err(|obstacle| self.open.push((probe.channel, obstacle))).ok()??;
        let conclusion = probe.steered.map_or(conclusion, |it| it.1);
        Some(Ground::Infers { secret: own[0], channel: probe.channel, conclusion })
    }
}
