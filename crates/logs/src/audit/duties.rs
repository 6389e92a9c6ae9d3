//! Separation and binding of duty, between the persons who took the steps of a case.

use flowproof_budget::Exhausted;
use flowproof_index::IdVec;
use flowproof_model::{Breach, Duty, DutyKind, ElementId, PartyId, Rule};

use super::actors::ActorId;
use super::finding::{Details, Gathering};
use super::{Context, Observations, cases};

pub(super) fn check(context: Context<'_>, audit: &mut Observations) -> Result<(), Exhausted> {
    for duty in &context.subject.policy.data.duties {
        context.chance.budget.poll(0, 0)?;
        judge(context, duty, audit);
    }
    Ok(())
}

fn judge(Context { subject, actors, .. }: Context<'_>, duty: &Duty, audit: &mut Observations) {
    let log = subject.log;
    let tasks: IdVec<ActorId, Option<ElementId>> = actors
        .all
        .iter()
        .map(|actor| actor.elements.iter().copied().find(|it| duty.tasks.contains(it)))
        .collect();
    let (mut breaches, mut unknown, mut is_tested) = (Gathering::new(), Vec::new(), false);
    // Each task of the duty that the case has had, with each of its performers.
    let mut done: Vec<(ElementId, Option<PartyId>)> = Vec::new();
    for case in log.cases() {
        done.clear();
        for (at, step) in log.range(case).enumerate() {
            let Some(task) = tasks[actors.of_steps[step]] else { continue };
            let persons = &actors.of(step).persons;
            for person in persons.iter().copied().map(Some).chain(persons.is_empty().then_some(None)) {
                if done.contains(&(task, person)) {
                    continue;
                }
                for &(earlier, other) in done.iter().filter(|(earlier, _)| *earlier != task) {
                    is_tested = true;
                    let Some((person, other)) = person.zip(other) else {
                        unknown.extend(Some(case).filter(|case| unknown.last() != Some(case)));
                        continue;
                    };
                    if (person == other) != (duty.kind == DutyKind::Separate) {
                        continue;
                    }
                    breaches.add((earlier.min(task), earlier.max(task), other), case, at + 1, || {
                        let (who, first, second) =
                            (subject.party(other), subject.name(earlier), subject.name(task));
                        let message = match duty.kind {
                            DutyKind::Separate => {
                                format!("{who} performed both {first} and {second}, which must be separate.")
                            }
                            DutyKind::Bind => format!(
                                "{who} performed {first} and another party {second}, but one must do both."
                            ),
                        };
                        let breach =
                            Breach { party: Some(other), data: Vec::new(), path: vec![earlier, task] };
                        (message, Details::Data(Rule::Duty, breach))
                    });
                }
                done.push((task, person));
            }
        }
    }
    audit.findings.extend(breaches.finish());
    let names = subject.names(&duty.tasks, "and");
    if let Some(&first) = unknown.first() {
        let (count, first) = (cases(unknown.len()), log.case_name(first));
        audit.undecided.push(format!(
            "The duty on {names} is undecided in {count}, such as {first}: the log does not say who took a step. \
             --resource-column or [performers] can."
        ));
    } else if !is_tested {
        audit.assumptions.push(format!("{names} never share a case, so their duty is met."));
    }
}
