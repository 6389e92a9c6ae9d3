//! Turns channels into events and synchronisation vectors.

use std::collections::{BTreeMap, BTreeSet};

use flowproof_timed::model::*;

use super::terms::Address;

/// One channel of a variable, by its offset.
type ChannelId = (VariableId, usize);

struct Channel {
    broadcast: bool,
    /// The event of sending, and that of receiving.
    events: [EventId; 2],
    /// The processes that send, and those that receive.
    users: [BTreeSet<ProcessId>; 2],
}

/// The same network without channels, or the feature that is in the way.
pub(super) fn without_channels(network: &Network) -> Result<Network, String> {
    let (mut out, mut channels) = (network.clone(), BTreeMap::<ChannelId, Channel>::new());
    let first_new = out.events.len();
    for (number, process) in out.processes.iter_mut().enumerate() {
        for edge in std::mem::take(&mut process.edges) {
            let (Action::Send(place) | Action::Receive(place)) = &edge.action else {
                process.edges.push(edge);
                continue;
            };
            let Type::Channel(kind @ ChannelKind { urgent: false, .. }) = network.type_of(place) else {
                return Err("an urgent channel".into());
            };
            let (side, address) =
                (usize::from(matches!(edge.action, Action::Receive(_))), Address::of(network, place)?);
            for &offset in &address.candidates {
                let channel = channels.entry((address.variable, offset)).or_insert_with(|| {
                    let name = network.qualified_name(address.variable)
                        + &network.variable(address.variable).ty.path_to(offset);
                    let events = ["send", "receive"].map(|verb| {
                        out.events.push(format!("{name} {verb}"));
                        EventId::new(out.events.len() - 1)
                    });
                    Channel { broadcast: kind.broadcast, events, users: Default::default() }
                });
                channel.users[side].insert(ProcessId::new(number));
                let picked =
                    Expr::compare(address.offset.clone(), Comparison::Eq, Expr::Const(offset as i64));
                let guard = Condition::all([edge.guard.clone(), Condition::Data(picked)]);
                process.edges.push(Edge {
                    guard,
                    action: Action::Event(channel.events[side]),
                    ..edge.clone()
                });
            }
        }
    }
    // The edges that can be taken: an event in no vector would be internal.
    let mut possible = BTreeSet::new();
    for Channel { broadcast, events: [send, receive], users: [senders, receivers] } in channels.into_values()
    {
        let mut listeners = Vec::new();
        for &process in receivers.iter().filter(|&receiver| senders.iter().any(|sender| sender != receiver)) {
            let weak = broadcast && !make_total(&mut out.processes[process.index()], receive)?;
            listeners.push(Participant { process, event: receive, weak });
            possible.insert((process, receive));
        }
        for &process in &senders {
            let sender = Participant { process, event: send, weak: false };
            let others: Vec<_> = listeners.iter().filter(|it| it.process != process).copied().collect();
            possible.extend((broadcast || !others.is_empty()).then_some((process, send)));
            let groups = others.chunks(if broadcast { usize::MAX } else { 1 });
            out.vectors.extend(groups.map(|group| [&[sender], group].concat()));
        }
    }
    for (number, process) in out.processes.iter_mut().enumerate() {
        process.edges.retain(|edge| match edge.action {
            Action::Event(event) => {
                event.index() < first_new || possible.contains(&(ProcessId::new(number), event))
            }
            _ => true,
        });
    }
    Ok(out)
}

/// TChecker allows no guard on a weak participant. If `event` has one, the process gets loops wherever it cannot
/// receive, so that it can always join. Returns whether that was needed.
fn make_total(process: &mut Process, event: EventId) -> Result<bool, String> {
    let mut guards = vec![Vec::new(); process.locations.len()];
    for edge in process.edges.iter().filter(|edge| matches!(edge.action, Action::Event(own) if own == event))
    {
        guards[edge.source.index()].push(edge.guard.clone());
    }
    if guards.iter().flatten().all(|guard| *guard == Condition::TRUE) {
        return Ok(false);
    }
    for (number, guards) in guards.into_iter().enumerate() {
        let (at, guard) = (LocationId::new(number), Condition::any(guards).negated());
        if guard != Condition::Data(Expr::Const(0)) {
            if process.locations[number].urgency == Urgency::Committed {
                return Err(format!(
                    "both committed locations and guards on broadcasts, in {}",
                    process.name
                ));
            }
            process.edges.push(Edge { guard, action: Action::Event(event), ..Edge::new(at, at) });
        }
    }
    Ok(true)
}
