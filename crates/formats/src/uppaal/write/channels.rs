//! Turns synchronisation vectors into channels.
//!
//! Two strong participants shake hands. Any other vector is a broadcast whose sender waits until every strong
//! participant can join. Where no strong participant can send, the first one that joins does.

use std::collections::{BTreeMap, BTreeSet};

use flowproof_timed::model::*;
use hashbrown::HashMap;

/// A participant that has edges.
struct Part<'a> {
    participant: Participant,
    edges: &'a [EdgeId],
    /// The variables in its updates.
    touched: BTreeSet<VariableId>,
}

/// The same network, in which every event is internal.
pub(super) fn without_vectors(network: &Network) -> Result<Network, String> {
    let mut by_event: HashMap<_, Vec<EdgeId>> = HashMap::new();
    network.vectors.iter().flatten().for_each(|it| _ = by_event.entry((it.process, it.event)).or_default());
    let mut out = Network { vectors: Vec::new(), ..network.clone() };
    for (number, process) in out.processes.iter_mut().enumerate() {
        let (id, mut indices) = (ProcessId::new(number), 0..);
        process.edges.retain(|edge| {
            let index = indices.next().expect("the range is endless");
            let Action::Event(event) = edge.action else { return true };
            by_event.get_mut(&(id, event)).map(|edges| edges.push(EdgeId { process: id, index })).is_none()
        });
    }
    for vector in &network.vectors {
        let part = |&participant: &Participant| {
            let (edges, mut uses) = (&by_event[&(participant.process, participant.event)], Uses::default());
            edges.iter().for_each(|&edge| uses.block(&network.edge(edge).update));
            Part { participant, edges, touched: uses.through_calls(network).variables }
        };
        let mut parts: Vec<_> = vector.iter().map(part).collect();
        if parts.iter().any(|part| part.edges.is_empty() && !part.participant.weak) {
            continue;
        }
        parts.retain(|part| !part.edges.is_empty());
        let mut strong = parts.iter().position(|part| !part.participant.weak);
        if let Some(first) =
            strong.filter(|&first| parts[..first].iter().all(|it| commute(it, &parts[first])))
        {
            parts[..=first].rotate_right(1);
            strong = Some(0);
        }
        for sender in 0..strong.map_or(parts.len(), |first| first + 1) {
            channel(network, &parts[..sender], &parts[sender], &parts[sender + 1..], &mut out)?;
        }
    }
    Ok(out)
}

fn commute(a: &Part<'_>, b: &Part<'_>) -> bool {
    a.touched.is_disjoint(&b.touched)
}

fn channel(
    network: &Network,
    absent: &[Part<'_>],
    sender: &Part<'_>,
    receivers: &[Part<'_>],
    out: &mut Network,
) -> Result<(), String> {
    let name = &network.events[sender.participant.event.index()];
    for (index, early) in receivers.iter().enumerate() {
        let overtakes = |late: &Part<'_>| late.participant.process < early.participant.process;
        if receivers[index..].iter().any(|late| overtakes(late) && !commute(early, late)) {
            return Err(format!(
                "a synchronisation on `{name}` whose updates are not in the order of the processes"
            ));
        }
    }
    let broadcast = !matches!(receivers, [only] if !only.participant.weak);
    let channel = out.declare(Variable::new(name, Type::Channel(ChannelKind { broadcast, urgent: false })));
    let awaited = receivers.iter().filter(|part| broadcast && !part.participant.weak);
    let awaited = awaited.map(|part| enabled(network, part));
    let ready = Condition::all(absent.iter().map(|part| enabled(network, part).negated()).chain(awaited));
    let mut add = |id: EdgeId, action: Action, guard: Condition| {
        out.processes[id.process.index()].edges.push(Edge { guard, action, ..network.edge(id).clone() });
    };
    for &id in sender.edges {
        add(
            id,
            Action::Send(channel.into()),
            Condition::all([network.edge(id).guard.clone(), ready.clone()]),
        );
    }
    for part in receivers {
        let mut choices: HashMap<_, usize> = HashMap::new();
        part.edges.iter().for_each(|&id| *choices.entry(network.edge(id).source).or_default() += 1);
        for (&id, edge) in part.edges.iter().map(|id| (id, network.edge(*id))) {
            // The sender has tested this guard, and on a receiver its clocks would split zones.
            let is_tested = broadcast && !part.participant.weak && choices[&edge.source] == 1;
            add(
                id,
                Action::Receive(channel.into()),
                if is_tested { Condition::TRUE } else { edge.guard.clone() },
            );
        }
    }
    Ok(())
}

/// That the participant has an edge whose guard holds. As a conjunction it seldom has to be split into cases.
fn enabled(network: &Network, part: &Part<'_>) -> Condition {
    let process = part.participant.process;
    let mut guards: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for edge in part.edges.iter().map(|&id| network.edge(id)) {
        guards.entry(edge.source).or_default().push(edge.guard.clone());
    }
    let at = |location| Condition::Data(Expr::At(process, location));
    let everywhere = guards.len() == network.process(process).locations.len();
    let somewhere = if everywhere { Condition::TRUE } else { Condition::any(guards.keys().copied().map(at)) };
    let is_only = guards.len() == 1;
    let guarded = guards.into_iter().map(|(location, guards)| match Condition::any(guards) {
        guard if is_only || guard == Condition::TRUE => guard,
        guard => Condition::any([at(location).negated(), guard]),
    });
    Condition::all([somewhere].into_iter().chain(guarded))
}
