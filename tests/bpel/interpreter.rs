//! A direct interpreter: a running process is a tree of running activities, and there is no net.

use std::collections::{BTreeMap, BTreeSet};

use crate::random::{Fault, Kind, Model, Part};

const NAMELESS: Fault = 2;
const JOIN_FAILURE: Fault = 3;

/// A link or a scope, and which of the instances that run side by side it belongs to.
type Key = (usize, u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    /// `None` once the case is over.
    pub run: Option<Run>,
    world: World,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct World {
    links: BTreeMap<Key, bool>,
    /// Links on dead paths, each with those that must be determined first.
    dying: BTreeSet<(Key, Vec<usize>)>,
    /// For each scope, those inside that have completed, in that order.
    ledgers: BTreeMap<Key, Vec<Completed>>,
    is_locked: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Completed(usize, Vec<Completed>);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Context {
    instance: u32,
    /// How many activities around it have two instances.
    doublings: u8,
    records: Option<Key>,
    undoes: Option<Key>,
    caught: Option<Fault>,
    has_catch_all: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Run {
    id: usize,
    context: Context,
    phase: Phase,
    inside: Vec<Run>,
    /// For a scope: whether the one around it has been stopped.
    is_orphan: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Joining,
    Ready,
    /// With the number of parts or rounds begun, or of alarms that have rung.
    Running(u8),
    /// A scope whose activity is over waits for its event handlers.
    Closing,
    /// The scopes inside wind down. Then the fault, if there is one, is handled.
    Stopping(Option<Fault>),
    /// With the handler that runs.
    Handling(usize),
    /// The scopes inside a handler that has failed wind down.
    Failing(Fault),
    Completing,
    Done,
}

/// How a step ends, if not quietly.
enum Break {
    Blocked,
    Fault(Fault),
    Exit,
}

type Step = Result<(), Break>;

pub struct Interpreter<'m> {
    model: &'m Model,
    peer_order: BTreeSet<(usize, usize)>,
    world: World,
    /// The choices of this attempt at a step, each with the number of its alternatives.
    choices: Vec<(usize, usize)>,
    chosen: usize,
    said: Option<String>,
}

fn start(id: usize, context: Context) -> Run {
    Run { id, context, phase: Phase::Joining, inside: Vec::new(), is_orphan: false }
}

fn require(condition: bool) -> Step {
    if condition { Ok(()) } else { Err(Break::Blocked) }
}

impl<'m> Interpreter<'m> {
    pub fn new(model: &'m Model) -> (Self, State) {
        let (world, peer_order) = (World::default(), model.peer_order());
        let state = State { run: Some(start(0, Context::default())), world: world.clone() };
        (Self { model, peer_order, world, choices: Vec::new(), chosen: 0, said: None }, state)
    }

    /// Every step from `state`, with the task that it is. Tries each sequence of choices in turn.
    pub fn successors(&mut self, state: &State) -> Vec<(Option<String>, State)> {
        let mut found = Vec::new();
        while let Some(mut run) = state.run.clone() {
            (self.world, self.chosen, self.said) = (state.world.clone(), 0, None);
            match self.step(&mut run) {
                Err(Break::Blocked) => {}
                Ok(()) if run.phase != Phase::Done => {
                    self.eliminate_dead_paths();
                    found.push((self.said.take(), State { run: Some(run), world: self.world.clone() }));
                }
                _ => found.push((self.said.take(), State { run: None, world: World::default() })),
            }
            while self.choices.pop_if(|(choice, count)| *choice + 1 >= *count).is_some() {}
            let Some((choice, _)) = self.choices.last_mut() else { break };
            *choice += 1;
        }
        found
    }

    fn choose(&mut self, count: usize) -> usize {
        if self.chosen == self.choices.len() {
            self.choices.push((0, count));
        }
        self.chosen += 1;
        self.choices[self.chosen - 1].0
    }

    fn may(&mut self) -> bool {
        self.choose(2) == 1
    }

    /// An activity without links spends no steps on them, which keeps the states few.
    fn step(&mut self, run: &mut Run) -> Step {
        let links = &self.model.links;
        if run.phase == Phase::Joining && links.iter().all(|it| it.target != run.id) {
            run.phase = Phase::Ready;
        }
        self.advance(run)?;
        if run.phase == Phase::Completing && links.iter().all(|it| it.source != run.id) {
            run.phase = Phase::Done;
        }
        Ok(())
    }

    fn advance(&mut self, run: &mut Run) -> Step {
        let (model, instance) = (self.model, run.context.instance);
        match run.phase {
            Phase::Done => return Err(Break::Blocked),
            Phase::Joining => return self.join(run),
            Phase::Completing => {
                for (number, link) in model.links.iter().enumerate().filter(|(_, it)| it.source == run.id) {
                    let status = !link.is_conditional || self.may();
                    self.world.links.insert((number, instance), status);
                }
                run.phase = Phase::Done;
                return Ok(());
            }
            _ if model.is_scope(run.id) => return self.scope(run),
            _ => {}
        }
        // Either something inside moves, or the activity itself. A part that is done makes room.
        if let Some(at) = self.choose(run.inside.len() + 1).checked_sub(1) {
            let is_done = run.inside[at].phase == Phase::Done;
            if !is_done {
                return self.step(&mut run.inside[at]);
            }
            run.inside.remove(at);
            if matches!(model.nodes[run.id].kind, Kind::ForEach { ends_early: true, .. }) && self.may() {
                self.stop(run, None);
            }
            return Ok(());
        }
        self.proceed(run)
    }

    fn join(&mut self, run: &mut Run) -> Step {
        let (node, incoming) = (&self.model.nodes[run.id], self.model.incoming(run.id));
        let mut row = 0;
        for (at, &link) in incoming.iter().enumerate() {
            row |=
                u64::from(*self.world.links.get(&(link, run.context.instance)).ok_or(Break::Blocked)?) << at;
        }
        run.phase = Phase::Ready;
        if !node.join.map_or(incoming.is_empty() || row != 0, |table| table >> row & 1 == 1) {
            if !node.suppresses {
                return Err(Break::Fault(JOIN_FAILURE));
            }
            self.skip(run.id, run.context);
            run.phase = Phase::Done;
        }
        Ok(())
    }

    /// A step of an activity that is no scope.
    fn proceed(&mut self, run: &mut Run) -> Step {
        let (node, context) = (&self.model.nodes[run.id], run.context);
        let (is_new, is_idle) = (run.phase == Phase::Ready, run.inside.is_empty());
        let begun = if let Phase::Running(begun) = run.phase { begun } else { 0 };
        if is_new && node.children.is_empty() && !node.is_implied {
            self.said = Some(format!("a{}", run.id));
        }
        let evaluates = match node.kind {
            Kind::If | Kind::Pick | Kind::ForEach { parallel: true, .. } => is_new,
            Kind::While | Kind::RepeatUntil | Kind::ForEach { .. } => is_idle,
            _ => false,
        };
        if evaluates && context.has_catch_all && self.may() {
            return Err(Break::Fault(NAMELESS));
        }
        let mut next = None;
        match node.kind {
            _ if run.phase == Phase::Stopping(None) => {}
            Kind::Invoke if self.may() => return Err(Break::Fault(self.choose(3) as Fault)),
            Kind::Throw(fault) => return Err(Break::Fault(fault)),
            Kind::Rethrow => return Err(Break::Fault(context.caught.unwrap())),
            Kind::Exit => return Err(Break::Exit),
            Kind::Compensate(target) => return self.compensate(run, target),
            Kind::Sequence => next = node.children.get(usize::from(begun)).copied(),
            Kind::Flow if is_new => {
                let is_own = |&(link, instance): &Key| {
                    self.model.links[link].flow == run.id && instance == context.instance
                };
                self.world.links.retain(|key, _| !is_own(key));
                (run.phase, run.inside) =
                    (Phase::Running(0), node.children.iter().map(|&it| start(it, context)).collect());
                return Ok(());
            }
            Kind::If | Kind::Pick if is_new => {
                let branch = node.children[self.choose(node.children.len())];
                node.children.iter().filter(|&&it| it != branch).for_each(|&it| self.skip(it, context));
                self.said = matches!(node.kind, Kind::Pick).then(|| format!("on{branch}"));
                next = Some(branch);
            }
            Kind::RepeatUntil if is_new => next = Some(node.children[0]),
            Kind::While | Kind::RepeatUntil if self.may() => next = Some(node.children[0]),
            Kind::ForEach { ends_early: true, .. } if is_new && self.may() => {}
            Kind::ForEach { count, parallel: true, .. } if begun < count => {
                run.phase = Phase::Running(begun + 1);
                return self.spawn(run, node.children[0], context, count > 1);
            }
            Kind::ForEach { count, .. } if begun < count => next = Some(node.children[0]),
            _ => {}
        }
        require(is_idle)?;
        let counts = matches!(node.kind, Kind::Sequence | Kind::ForEach { .. });
        run.phase = if next.is_some() { Phase::Running(begun + u8::from(counts)) } else { Phase::Completing };
        run.inside.extend(next.map(|it| start(it, context)));
        if next.is_none() {
            self.close_links(run);
        }
        Ok(())
    }

    /// Starts an instance of `body`, within the bound that the translation states.
    fn spawn(&mut self, run: &mut Run, body: usize, mut context: Context, overlaps: bool) -> Step {
        let slots = if overlaps && context.doublings < 2 { 2 } else { 1 };
        let is_free =
            |&instance: &u32| !run.inside.iter().any(|it| it.id == body && it.context.instance == instance);
        context.instance =
            (1..=slots).map(|slot| 3 * context.instance + slot).find(is_free).ok_or(Break::Blocked)?;
        context.doublings += u8::from(slots == 2);
        run.inside.push(start(body, context));
        run.inside.sort_by_key(|it| (it.id, it.context.instance));
        Ok(())
    }

    fn compensate(&mut self, run: &mut Run, target: Option<usize>) -> Step {
        if std::mem::replace(&mut run.phase, Phase::Running(0)) == Phase::Ready {
            return Ok(());
        }
        let (model, key) = (self.model, run.context.undoes.unwrap());
        let ledger = self.world.ledgers.get(&key).cloned().unwrap_or_default();
        let due: Vec<_> =
            (0..ledger.len()).filter(|&at| target.is_none_or(|it| it == ledger[at].0)).collect();
        if due.is_empty() {
            run.phase = Phase::Completing;
            return require(run.inside.is_empty());
        }
        let at = due[self.choose(due.len())];
        let Completed(scope, inner) = self.world.ledgers.get_mut(&key).unwrap().remove(at);
        let later = due.iter().filter(|&&other| other > at).map(|&other| ledger[other].0);
        let rivals = due.iter().filter(|&&other| other != at).map(|&other| ledger[other].0);
        let running = run.inside.iter().map(|it| model.nodes[it.id].parent.unwrap());
        // The rounds of a loop are undone last first.
        let is_apart = |it: usize| model.repeater(scope).is_none_or(|body| model.repeater(it) != Some(body));
        require(later.chain(running.clone()).all(is_apart))?;
        require(!rivals.chain(running).any(|it| is_apart(it) && self.peer_order.contains(&(scope, it))))?;
        let undoes = (scope, run.context.instance);
        self.world.ledgers.insert(undoes, inner);
        let context = Context { records: None, undoes: Some(undoes), caught: None, ..run.context };
        run.inside.push(start(model.child(scope, Part::Compensation).unwrap(), context));
        run.inside.sort_by_key(|it| it.id);
        Ok(())
    }

    fn scope(&mut self, run: &mut Run) -> Step {
        let (model, id) = (self.model, run.id);
        let (key, body) = ((id, run.context.instance), model.nodes[id].children[0]);
        let catch_all = model.child(id, Part::Catch(None)).unwrap();
        let has_catch_all = run.context.has_catch_all || !model.nodes[catch_all].is_implied;
        let inner = Context { records: Some(key), has_catch_all, ..run.context };
        if let Some(at) = self.choose(run.inside.len() + 1).checked_sub(1) {
            if run.inside[at].phase == Phase::Done {
                if run.inside.remove(at).id == body && matches!(run.phase, Phase::Running(_)) {
                    run.phase = Phase::Closing;
                }
                return Ok(());
            }
            return match self.step(&mut run.inside[at]) {
                Err(Break::Fault(fault)) => {
                    let is_handling = matches!(run.phase, Phase::Handling(_));
                    self.stop(run, Some(fault));
                    run.phase = if is_handling { Phase::Failing(fault) } else { run.phase };
                    Ok(())
                }
                other => other,
            };
        }
        match run.phase {
            Phase::Ready => {
                require(!self.locks(id) || !std::mem::replace(&mut self.world.is_locked, true))?;
                self.world.ledgers.remove(&key);
                (run.phase, run.inside) = (Phase::Running(0), vec![start(body, inner)]);
                Ok(())
            }
            Phase::Running(rung) => {
                let repeating = model.child(id, Part::Event { repeats: true });
                let handler =
                    repeating.or(model.child(id, Part::Event { repeats: false }).filter(|_| rung == 0));
                let handler = handler.ok_or(Break::Blocked)?;
                (self.said, run.phase) =
                    (Some(format!("on{handler}")), Phase::Running(u8::from(repeating.is_none())));
                self.spawn(run, handler, inner, repeating.is_some())
            }
            _ if !run.inside.is_empty() => Err(Break::Blocked),
            Phase::Stopping(caught) => {
                let handler = match caught {
                    Some(fault) => model.child(id, Part::Catch(Some(fault))).unwrap_or(catch_all),
                    None => model.child(id, Part::Termination).unwrap(),
                };
                let context = Context { records: None, undoes: Some(key), caught, ..run.context };
                (run.phase, run.inside) = (Phase::Handling(handler), vec![start(handler, context)]);
                Ok(())
            }
            _ => self.leave(run),
        }
    }

    fn leave(&mut self, run: &mut Run) -> Step {
        let (model, id) = (self.model, run.id);
        self.world.is_locked &= !self.locks(id);
        let inner = self.world.ledgers.remove(&(id, run.context.instance)).unwrap_or_default();
        match std::mem::replace(&mut run.phase, Phase::Completing) {
            _ if run.is_orphan => run.phase = Phase::Done,
            Phase::Failing(fault) => {
                run.phase = Phase::Done;
                return Err(Break::Fault(fault));
            }
            phase => {
                let ran =
                    if let Phase::Handling(handler) = phase { handler } else { model.nodes[id].children[0] };
                model.nodes[id]
                    .children
                    .iter()
                    .filter(|&&it| it != ran)
                    .for_each(|&it| self.skip(it, run.context));
                if let Some(owner) =
                    run.context.records.filter(|_| phase == Phase::Closing && model.is_compensable(id))
                {
                    self.world.ledgers.entry(owner).or_default().push(Completed(id, inner));
                }
            }
        }
        Ok(())
    }

    /// Whether `id` is isolated and uses the one partner link.
    fn locks(&self, id: usize) -> bool {
        let mut nodes = self.model.nodes.iter().enumerate();
        self.model.is_isolated(id)
            && nodes.any(|(at, it)| matches!(it.kind, Kind::Invoke) && self.model.contains(id, at))
    }

    /// Ends all that runs inside `run`, except that scopes wind down.
    fn stop(&mut self, run: &mut Run, fault: Option<Fault>) {
        run.phase = Phase::Stopping(fault);
        let mut pending = std::mem::take(&mut run.inside);
        while let Some(mut inner) = pending.pop() {
            let is_live =
                !matches!(inner.phase, Phase::Joining | Phase::Ready | Phase::Completing | Phase::Done);
            if is_live && self.model.is_scope(inner.id) {
                if matches!(inner.phase, Phase::Running(_) | Phase::Closing) {
                    self.stop(&mut inner, None);
                }
                run.inside.push(Run { is_orphan: true, ..inner });
            } else {
                self.close_links(&inner);
                pending.append(&mut inner.inside);
            }
        }
    }

    /// Nothing waits for the links of a flow that is over.
    fn close_links(&mut self, run: &Run) {
        for link in (0..self.model.links.len()).filter(|&it| self.model.links[it].flow == run.id) {
            self.world.links.insert((link, run.context.instance), false);
        }
    }

    /// Puts the links that leave `id` on a dead path.
    fn skip(&mut self, id: usize, context: Context) {
        for (number, link) in self.model.links.iter().enumerate() {
            if self.model.contains(id, link.source) && !self.model.contains(id, link.target) {
                self.world.dying.insert(((number, context.instance), self.model.awaited(id, number)));
            }
        }
    }

    fn eliminate_dead_paths(&mut self) {
        let World { links, dying, .. } = &mut self.world;
        for _ in 0..dying.len() {
            dying.retain(|(key, awaited)| {
                if awaited.iter().all(|&link| links.contains_key(&(link, key.1))) {
                    links.entry(*key).or_insert(false);
                }
                !links.contains_key(key)
            });
        }
    }
}
