//! Whether it is allowed that information gets where a case takes it.

use std::collections::BTreeSet;

use flowproof_index::IdVec;
use flowproof_model::log::CaseId;
use flowproof_model::{Breach, Channel, ElementId, ItemId, PartyId, Rule, SecretId};

use super::Origin;
use crate::audit::actors::ActorId;
use crate::audit::finding::{Details, Gathering};
use crate::audit::walls::Walls;
use crate::audit::{Context, Observations, Subject};

/// A step of a case.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub case: CaseId,
    /// How many steps the case has had, this one included.
    pub steps: usize,
    /// Its index in the log.
    pub index: usize,
    pub element: ElementId,
}

#[derive(PartialEq, Eq, Hash)]
enum Cause {
    ReadUp(PartyId, ItemId, ElementId),
    WriteDown(ItemId, ItemId, ElementId),
    Secret(SecretId),
}

pub(super) struct Judge<'j> {
    context: Context<'j>,
    learners: IdVec<ActorId, Vec<Vec<PartyId>>>,
    /// For each secret, the actors that observe.
    observers: IdVec<SecretId, IdVec<ActorId, bool>>,
    findings: Gathering<Cause>,
    walls: Walls<'j>,
    /// The steps that read a protected item and have no performer.
    anonymous: BTreeSet<ElementId>,
}

impl<'j> Judge<'j> {
    pub fn new(context: Context<'j>) -> Self {
        let Context { subject, actors, .. } = context;
        Self {
            context,
            learners: actors.all.iter().map(|actor| actor.learners()).collect(),
            observers: subject
                .policy
                .secrets
                .iter()
                .map(|it| actors.seen_by(subject, &it.observer))
                .collect(),
            findings: Gathering::new(),
            walls: Walls::new(subject),
            anonymous: BTreeSet::new(),
        }
    }

    /// The step reads information from `origin`.
    pub fn reads(&mut self, moment: Moment, origin: Origin, path: impl Fn() -> Vec<ElementId>) {
        let Subject { workflow, policy, .. } = self.context.subject;
        let actor = self.context.actors.of_steps[moment.index];
        match origin {
            Origin::Secret(secret) if self.observers[secret][actor] => self.discloses(moment, secret, path),
            Origin::Secret(_) => {}
            Origin::Item(item) => {
                let learners = std::mem::take(&mut self.learners[actor]);
                learners.iter().for_each(|parties| self.learns(moment, parties, item, &path));
                let matters = || {
                    self.walls.surrounds(item)
                        || !policy.data.may_learn(workflow, &policy.lattice, None, item)
                };
                if learners.is_empty() && !workflow.diagram.automated && matters() {
                    self.anonymous.insert(moment.element);
                }
                self.learners[actor] = learners;
            }
        }
    }

    /// The step's event carries a value of `item` that is new to the case, which its performers therefore know.
    pub fn supplies(&mut self, moment: Moment, item: ItemId) {
        if self.walls.surrounds(item) {
            let path = vec![self.context.subject.workflow.diagram.items[item].element, moment.element];
            for parties in &self.learners[self.context.actors.of_steps[moment.index]] {
                self.walls.learn(parties[0], item, path.clone(), moment.case, moment.steps);
            }
        }
    }

    /// The step sends information from `origin` to `party`.
    pub fn tells(
        &mut self,
        moment: Moment,
        party: PartyId,
        origin: Origin,
        path: impl Fn() -> Vec<ElementId>,
    ) {
        let Subject { workflow, policy, .. } = self.context.subject;
        let observes = |secret: SecretId| {
            workflow.party_and_parents(party).any(|it| policy.secrets[secret].observer.parties.contains(&it))
        };
        match origin {
            Origin::Item(item) => self.learns(moment, &[party], item, &path),
            Origin::Secret(secret) if observes(secret) => self.discloses(moment, secret, path),
            Origin::Secret(_) => {}
        }
    }

    /// The first of `parties` learns `item`, in the name of the others.
    fn learns(
        &mut self,
        moment: Moment,
        parties: &[PartyId],
        item: ItemId,
        path: &impl Fn() -> Vec<ElementId>,
    ) {
        let subject = self.context.subject;
        let Subject { workflow, policy, .. } = subject;
        let (data, lattice) = (&policy.data, &policy.lattice);
        if self.walls.surrounds(item) {
            self.walls.learn(parties[0], item, path(), moment.case, moment.steps);
        }
        let has_clearance =
            |&party: &PartyId| workflow.party_and_parents(party).any(|it| data.clearances.contains_key(&it));
        let cleared = parties.iter().copied().find(has_clearance);
        let is_cleared = data.is_cleared(workflow, lattice, cleared, item);
        if is_cleared && parties.iter().any(|&party| data.is_reader(workflow, Some(party), item)) {
            return;
        }
        // The finding is about the party that has the clearance, or else about the role and not each of its members.
        let named =
            cleared.and_then(|it| workflow.party_and_parents(it).find(|it| data.clearances.contains_key(it)));
        let party = named.unwrap_or(parties[1.min(parties.len() - 1)]);
        self.findings.add(Cause::ReadUp(party, item, moment.element), moment.case, moment.steps, || {
            let why = match is_cleared {
                true => "is not among its readers".to_owned(),
                false => format!(
                    "is cleared for {} only",
                    lattice.name(data.clearance(workflow, lattice, cleared))
                ),
            };
            let (who, what, step) = (subject.party(party), name(subject, item), subject.name(moment.element));
            let breach = Breach { party: Some(party), data: vec![item], path: path() };
            (format!("{who} learnt {what} through {step}, but {why}."), Details::Data(Rule::ReadUp, breach))
        });
    }

    /// The step writes information from `origin` into `target`.
    pub fn writes(
        &mut self,
        moment: Moment,
        origin: ItemId,
        target: ItemId,
        path: impl Fn() -> Vec<ElementId>,
    ) {
        let subject = self.context.subject;
        let (data, lattice) = (&subject.policy.data, &subject.policy.lattice);
        let levels = data.levels.get(&origin).zip(data.levels.get(&target));
        let is_lower = levels.is_some_and(|(&high, &low)| !lattice.leq(high, low));
        let mut readers = data.readers.get(&target).into_iter().flatten();
        let outsider = readers.find(|&&party| !data.is_reader(subject.workflow, Some(party), origin));
        if !is_lower && outsider.is_none() {
            return;
        }
        self.findings.add(
            Cause::WriteDown(origin, target, moment.element),
            moment.case,
            moment.steps,
            || {
                let why = outsider
                    .map_or("is less protected".into(), |&it| format!("{} may read too", subject.party(it)));
                let (from, to, step) =
                    (name(subject, origin), name(subject, target), subject.name(moment.element));
                let party = self.learners[self.context.actors.of_steps[moment.index]]
                    .first()
                    .map(|parties| parties[0]);
                let breach = Breach { party, data: vec![origin], path: path() };
                (
                    format!("{from} flowed into {to}, which {why}, when {step} wrote it."),
                    Details::Data(Rule::WriteDown, breach),
                )
            },
        );
    }

    fn discloses(&mut self, moment: Moment, index: SecretId, path: impl Fn() -> Vec<ElementId>) {
        let subject = self.context.subject;
        let secret = &subject.policy.secrets[index];
        if secret.accepted.iter().any(|accepted| accepted.covers(Channel::Data, Some(moment.element))) {
            return;
        }
        self.findings.add(Cause::Secret(index), moment.case, moment.steps, || {
            let (who, way) = (
                subject.names(&secret.observer.members(subject.workflow), "with"),
                subject.names(&path(), "->"),
            );
            let message =
                format!("{who} read data that comes from {}: {way}.", subject.names(&secret.elements, "or"));
            (message, Details::Secret { secret: index, channel: Channel::Data, proves: true, measure: None })
        });
    }

    pub fn finish(self, audit: &mut Observations) {
        audit.findings.extend(self.findings.finish());
        audit.findings.extend(self.walls.finish());
        audit.undecided.extend(self.anonymous.iter().map(|&step| {
            let step = self.context.subject.name(step);
            format!("{step} reads protected data, and the log does not always say who performs it; [performers] can.")
        }));
    }
}

/// `item`, with its level if it has one.
fn name(subject: Subject<'_>, item: ItemId) -> String {
    let name = subject.name(subject.workflow.diagram.items[item].element);
    match subject.policy.data.levels.get(&item) {
        Some(&level) => format!("{name} ({})", subject.policy.lattice.name(level)),
        None => name,
    }
}
