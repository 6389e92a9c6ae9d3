//! Intermediate events that throw, and end events.

use flowproof_net::PlaceId;

use super::compensation::Request;
use super::level::{Level, Site};
use super::{Result, Translator};
use crate::bpmn::graph::{Definition, NodeId, Termination};
use crate::scope::{Fault, FaultKind, Link, RegionId, Scope, Step};

impl Translator<'_> {
    pub(super) fn throw_event(&mut self, level: &mut Level, site: Site, mut input: PlaceId) -> Result<()> {
        let (id, graph) = (site.node, self.graph);
        let (region, context) = (level.strands[site.strand].region, level.strands[site.strand].context);
        if self.triggers.has_sender(id) {
            let received = self.place(region, id);
            for receipt in self.receipts(id)? {
                self.net.add(receipt.take(input).give(received));
            }
            input = received;
        }
        let definitions = &graph.nodes[id].definitions;
        // The step under construction. A result that has to be waited for ends it and begins the next.
        let mut step = Step::taking(input).and(&self.occurrence(id)).and(&self.sending(id));
        step.instant =
            definitions.iter().all(|it| matches!(it, Definition::Link(_) | Definition::Message(_)));
        for definition in definitions {
            match *definition {
                Definition::Signal(Some(ref name)) => {
                    let (signal, throwing) = (self.signal(name, id), self.place(region, id));
                    self.net.broadcast(signal, step.give(throwing));
                    step = Step::taking(throwing).and(&self.net.after_round(signal)).instant();
                }
                Definition::Compensate { activity, waits: true } => {
                    step = self.request(level, site, region, step, activity).complete();
                }
                Definition::Compensate { activity, waits: false } => {
                    let (next, scope) =
                        (self.place(region, id), self.net.scope(region, graph.nodes[id].element));
                    let step_in = step.give(next).with(Link::PaceUntilEmpty(scope.running));
                    level.requests.push(Request { site, step: step_in, scope, activity });
                    self.net.add(scope.complete());
                    step = Step::taking(next).instant();
                }
                _ => {}
            }
        }
        for definition in definitions {
            let ended = match definition {
                Definition::Fault(fault) => {
                    if fault.kind == FaultKind::Cancel {
                        let cancel = step.with(Link::Cancel(level.region()));
                        step = self.request(level, site, level.region(), cancel, None).complete();
                    }
                    step.instant = false;
                    self.raise(id, fault, &mut step, context.process)
                }
                Definition::Terminate(reach) => {
                    step.instant = false;
                    step.links.push(Link::Cancel(match reach {
                        Termination::Scope => level.region(),
                        Termination::AllInstances => context.instances.unwrap_or(level.region()),
                        Termination::Process => context.process,
                    }));
                    true
                }
                _ => false,
            };
            if ended {
                self.net.add(step);
                return Ok(());
            }
        }
        let exit = self.exit(level, site);
        self.net.add(step.and(&exit));
        Ok(())
    }

    /// Has `step` set off compensation, in a new scope in `region`.
    fn request(
        &mut self,
        level: &mut Level,
        site: Site,
        region: RegionId,
        step: Step,
        activity: Option<NodeId>,
    ) -> Scope {
        let scope = self.net.scope(region, self.graph.nodes[site.node].element);
        level.requests.push(Request { site, step, scope, activity });
        scope
    }

    /// Makes `step` throw `fault`, and says whether that is the end of the thrower's token.
    fn raise(&mut self, thrower: NodeId, fault: &Fault, step: &mut Step, process: RegionId) -> bool {
        if let Some(handler) = self.handlers.catch(fault) {
            *step = std::mem::take(step).and(&handler.effect);
            return handler.interrupts;
        }
        if fault.kind == FaultKind::Error {
            self.assume(thrower, "throws an error that nothing in the model catches; that ends the process");
            step.links.push(Link::Cancel(process));
        }
        fault.kind != FaultKind::Escalation
    }
}
