//! What a secret leaves behind in data, whoever watches.

use flowproof_budget::Budget;
use flowproof_index::distinct;
use flowproof_model::{AccessMode, Conclusion, ElementId, Observer, Policy, Secret, Workflow};

use super::knowledge::{Knowledge, Possible};
use super::order::Setting;
use super::sight::Sight;
use super::{Obstacle, Question};
use crate::data::{Propagation, Source, Trail};

#[derive(Clone, Default)]
pub struct Imprints {
    /// The steps whose writing tells: the secret itself, and those that take place only with it or only without.
    pub writers: Vec<(ElementId, Conclusion)>,
    /// The branches of the decisions that read what those wrote.
    pub steered: Vec<Steered>,
}

#[derive(Clone)]
pub struct Steered {
    pub branch: ElementId,
    pub conclusion: Conclusion,
    /// From the writer to the decision.
    pub trail: Trail,
}

impl Imprints {
    /// Without `plain` only the secret's own writes are found.
    pub fn new(
        (workflow, policy): (&Workflow, &Policy),
        (elements, started): (&[ElementId], bool),
        (plain, propagation): (Option<&Setting>, &Propagation<'_>),
        budget: &Budget,
    ) -> Result<Self, Obstacle> {
        let mut writers = Vec::from_iter(elements.iter().map(|&element| (element, Conclusion::Proves)));
        let writes = workflow.diagram.accesses.iter().filter(|access| access.mode == AccessMode::Write);
        let steps = distinct(writes.map(|access| access.by).filter(|step| !elements.contains(step)));
        if let Some(plain) = plain.filter(|_| !steps.is_empty()) {
            let observer = Observer { parties: Vec::new(), steps };
            let sight = Sight::new(workflow, &observer);
            let secret =
                Secret { elements: elements.to_vec(), observer, accepted: Vec::new(), position: None };
            let (watched, sightings) =
                plain.watch(&Question::new(workflow, policy, &secret, &sight).read(started));
            let mut knowledge = Knowledge::new(&watched, budget)?;
            let start = knowledge.start()?;
            let varies = knowledge.possible(start, false)? == Possible::Both;
            for (sign, sighting) in sightings.entries().filter(|_| varies) {
                if let Possible::Only(conclusion) = knowledge.after_alone(sign)? {
                    writers.extend(sighting.step().map(|step| (step, conclusion)));
                }
            }
        }
        let (mut steered, flows) = (Vec::<Steered>::new(), &workflow.diagram.sequence_flows);
        let is_conditional = |at| flows.iter().any(|flow| flow.source == at && flow.condition.is_some());
        for &(writer, conclusion) in &writers {
            let mut spread = propagation.spread(Source::Step(writer))?;
            for decision in propagation.learners().iter().filter(|it| is_conditional(it.element)) {
                let Some(trail) = spread.trail_to_learner(|it| it == decision)? else { continue };
                for branch in
                    flows.iter().filter(|flow| flow.source == decision.element).map(|flow| flow.element)
                {
                    if !elements.contains(&branch) && steered.iter().all(|it| it.branch != branch) {
                        steered.push(Steered { branch, conclusion, trail: trail.clone() });
                    }
                }
            }
        }
        Ok(Self { writers, steered })
    }
}
