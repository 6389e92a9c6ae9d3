//! On random models the net allows exactly the task sequences of the token game, and gets its verdict.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write as _;
use std::hash::Hash;

use fastrand::Rng;
use flowproof_model::{Role, Workflow};
use flowproof_net::Marking;
use flowproof_testing::soak;

use crate::interpreter::{Flow, Guard, Kind, Model, State};

const MOST_STATES: usize = 1500;

/// Draws nested blocks, most with matching gateways, and then a few flows at random.
struct Drawing {
    model: Model,
    random: Rng,
}

impl Drawing {
    fn node(&mut self, kind: Kind, parent: usize) -> usize {
        self.model.kinds.push(kind);
        self.model.parents.push(parent);
        self.model.kinds.len() - 1
    }

    fn flow(&mut self, from: usize, to: usize) {
        self.model.flows.push(Flow { from: Some(from), to, guard: Guard::Always });
    }

    fn after(&mut self, from: usize, kind: Kind) -> usize {
        let node = self.node(kind, self.model.parents[from]);
        self.flow(from, node);
        node
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn scope(&mut self, scope: usize, depth: u32) {
        let start = self.node(Kind::Start, scope);
        self.model.flows.push(Flow { from: None, to: start, guard: Guard::Always });
        let last = self.block(start, depth);
        self.after(last, Kind::End);
        if depth > 0 && self.random.u8(..8) == 0 {
            let handler = self.node(Kind::Handler, scope);
            self.scope(handler, 0);
        }
    }

    /// Draws a block after the node `from`, and gives its last node.
    fn block(&mut self, from: usize, depth: u32) -> usize {
        use Kind::*;
        let parent = self.model.parents[from];
        match if depth == 0 { 0 } else { self.random.u8(..11) } {
            0 => {
                let kind = self.pick(&[Task, Task, Task, Task, Task, LoopTask, Link, Catch]);
                self.after(from, kind)
            }
            1 | 2 => {
                let middle = self.block(from, depth - 1);
                self.block(middle, depth - 1)
            }
            3..=6 => {
                let (kind, other) =
                    (self.pick(&[Xor, And, And, Or, Or, Race, Task]), self.pick(&[Xor, And, Or, Task]));
                let fitting = self.pick(&[
                    match kind {
                        Race => Xor,
                        Task => Or,
                        same => same,
                    },
                    Or,
                ]);
                let join = if self.random.u8(..8) == 0 { other } else { fitting };
                let (split, join) = (self.after(from, kind), self.node(join, parent));
                for branch in 0..self.pick(&[2, 2, 3]) {
                    let first = self.model.flows.len();
                    let event = if kind == Race { self.after(split, Catch) } else { split };
                    let last = self.block(event, depth - 1);
                    if matches!(kind, Or | Task) {
                        let guards = [Guard::Condition, Guard::Condition, Guard::Always, Guard::Default];
                        self.model.flows[first].guard = self.pick(&guards[..if branch == 1 { 4 } else { 3 }]);
                    }
                    let end = self.pick(&[End, Terminate, ErrorEnd]);
                    let to =
                        if branch > 0 && self.random.u8(..5) == 0 { self.node(end, parent) } else { join };
                    self.flow(last, to);
                }
                join
            }
            7 => {
                let merge = self.pick(&[Xor, Xor, Or]);
                let merge = self.after(from, merge);
                let last = self.block(merge, depth - 1);
                let exit = self.after(last, Xor);
                self.flow(exit, merge);
                exit
            }
            _ => {
                let kind = self.pick(&[Sub, Sub, Task, LoopTask]);
                let host = self.after(from, kind);
                if kind == Sub {
                    self.scope(host, depth - 1);
                }
                if kind == Task && self.random.bool() {
                    let event = self.node(Remind(host), parent);
                    self.after(event, Reminder);
                    return host;
                }
                let (event, merge) = (self.pick(&[Timeout(host), OnError(host)]), self.pick(&[Xor, Or]));
                let (event, merge) = (self.node(event, parent), self.after(host, merge));
                let last = self.block(event, 0);
                self.flow(last, merge);
                merge
            }
        }
    }

    fn model(seed: u64) -> Model {
        use Kind::*;
        let mut this = Self { model: Model::default(), random: Rng::with_seed(seed) };
        let pools = this.pick(&[1, 1, 1, 2]);
        for _ in 0..pools {
            let pool = this.node(Pool, this.model.kinds.len());
            this.scope(pool, 4 - pools);
        }
        let all = this.model.nodes();
        for _ in 0..this.pick(&[0, 10, 30, 60]) {
            let [from, to] = [(); 2].map(|()| this.random.usize(all.clone()));
            let Model { kinds, parents, messages, .. } = &this.model;
            let is_free = |node| messages.iter().all(|&(from, to)| node != from && node != to);
            if parents[from] == parents[to]
                && matches!(kinds[from], Xor | And | Or)
                && matches!(kinds[to], Xor | And | Or | Task | End)
            {
                this.flow(from, to);
            } else if kinds[from] == Task
                && matches!(kinds[to], Task | Catch)
                && is_free(from)
                && is_free(to)
                && this.model.around(from).last() != this.model.around(to).last()
            {
                this.model.messages.push((from, to));
            }
        }
        this.model
    }
}

fn id(model: &Model, node: usize) -> String {
    let word = match model.kinds[node] {
        Kind::Task | Kind::LoopTask | Kind::Reminder => "T".into(),
        Kind::Terminate | Kind::ErrorEnd => "end".into(),
        Kind::Timeout(_) | Kind::OnError(_) | Kind::Remind(_) => "on".into(),
        Kind::Link => "catch".into(),
        kind => format!("{kind:?}").to_lowercase(),
    };
    format!("{word}{node}")
}

fn sketch(model: &Model, scope: usize) -> String {
    let mut text = String::new();
    for node in model.nodes().filter(|&node| node != scope && model.parents[node] == scope) {
        let options = match model.kinds[node] {
            Kind::Start if model.kinds[scope] == Kind::Handler => ":timer".into(),
            Kind::Terminate => ":terminate".into(),
            Kind::ErrorEnd => ":error".into(),
            Kind::LoopTask => ":loop".into(),
            Kind::Catch => ":message".into(),
            Kind::Link => format!(":link={node} throw{node}:link={node}"),
            Kind::Sub | Kind::Handler => format!(" {{ {}}}", sketch(model, node)),
            Kind::Timeout(host) => format!(":to={}:timer", id(model, host)),
            Kind::OnError(host) => format!(":to={}:error", id(model, host)),
            Kind::Remind(host) => format!(":to={}:message:keep", id(model, host)),
            _ => String::new(),
        };
        write!(text, "{}{options} ", id(model, node)).unwrap();
    }
    for &Flow { from, to, guard } in model.flows.iter().filter(|flow| model.parents[flow.to] == scope) {
        let Some(from) = from else { continue };
        let target = if model.kinds[to] == Kind::Link { format!("throw{to}") } else { id(model, to) };
        write!(text, " {} {} {target} ", id(model, from), [">", "?>", "/>"][guard as usize]).unwrap();
    }
    text
}

fn whole_sketch(model: &Model) -> String {
    let pools = model.nodes().filter(|&node| model.kinds[node] == Kind::Pool);
    let messages =
        model.messages.iter().map(|&(from, to)| format!("{} ~> {} ", id(model, from), id(model, to)));
    pools.map(|pool| format!("pool{pool} {{ {}}} ", sketch(model, pool))).chain(messages).collect()
}

/// The random model with this number.
pub fn random_sketch(seed: u64) -> String {
    whole_sketch(&Drawing::model(seed))
}

/// Whether a state is final, and its moves with the tasks that they complete.
type Expansion<S> = (bool, Vec<(Option<String>, S)>);

/// A state space, with its states numbered.
struct Space(Vec<Expansion<usize>>);

impl Space {
    /// `None` as soon as `expand` refuses a state.
    fn explore<S: Clone + Eq + Hash>(
        initial: S,
        mut expand: impl FnMut(&S, usize) -> Option<Expansion<S>>,
    ) -> Option<Self> {
        let (mut numbers, mut states, mut space) =
            (HashMap::from([(initial.clone(), 0)]), vec![initial], Vec::new());
        while let Some(state) = states.get(space.len()) {
            let (is_final, moves) = expand(state, space.len())?;
            let mut number = |next: S| {
                *numbers.entry(next).or_insert_with_key(|next| {
                    states.push(next.clone());
                    states.len() - 1
                })
            };
            space.push((is_final, moves.into_iter().map(|(task, next)| (task, number(next))).collect()));
        }
        Some(Self(space))
    }

    fn of_net(workflow: &Workflow) -> Option<Self> {
        let net = &workflow.net;
        Self::explore(net.initial().clone(), |marking: &Marking, count| {
            let step = |t| {
                let mut next = marking.clone();
                net.fire(&mut next, t);
                (workflow.transitions[t].task.map(|task| workflow.task_element(task).id.clone()), next)
            };
            let mut busy =
                net.places().filter(|&it| matches!(workflow.places[it].role, Role::Control | Role::Counter));
            (count < 100 * MOST_STATES)
                .then(|| (busy.all(|it| marking[it] == 0), net.enabled(marking).map(step).collect()))
        })
    }

    /// What can come after a sequence that leads to `states`: each task with its states, and "" for the end.
    fn next(&self, states: &BTreeSet<usize>) -> BTreeMap<&str, BTreeSet<usize>> {
        let (mut seen, mut pending) = (states.clone(), Vec::from_iter(states.clone()));
        let mut next = BTreeMap::<_, BTreeSet<_>>::new();
        while let Some(state) = pending.pop() {
            let (is_final, moves) = &self.0[state];
            next.extend(is_final.then(|| ("", BTreeSet::new())));
            for (task, to) in moves {
                match task {
                    Some(task) => _ = next.entry(task).or_default().insert(*to),
                    None => pending.extend(seen.insert(*to).then_some(*to)),
                }
            }
        }
        next
    }

    /// A sequence after which the two go on differently.
    fn difference(&self, other: &Self) -> Option<String> {
        let mut seen = HashSet::new();
        let mut pending = vec![(String::new(), BTreeSet::from([0]), BTreeSet::from([0]))];
        while let Some((sequence, ours, theirs)) = pending.pop() {
            let (ours, theirs) = (self.next(&ours), other.next(&theirs));
            if !ours.keys().eq(theirs.keys()) {
                return Some(format!("after{sequence}: {:?} and {:?}", ours.keys(), theirs.keys()));
            }
            for ((task, ours), theirs) in ours.into_iter().zip(theirs.into_values()) {
                if seen.insert((ours.clone(), theirs.clone())) {
                    pending.push((format!("{sequence} {task}"), ours, theirs));
                }
            }
        }
        None
    }

    fn is_sound(&self, tasks: usize) -> bool {
        let mut can_end: Vec<_> = self.0.iter().map(|state| state.0).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (state, (_, moves)) in self.0.iter().enumerate().rev() {
                if !can_end[state] && moves.iter().any(|&(_, to)| can_end[to]) {
                    (can_end[state], has_grown) = (true, true);
                }
            }
        }
        let done: HashSet<_> =
            self.0.iter().flat_map(|state| &state.1).filter_map(|it| it.0.as_ref()).collect();
        !can_end.contains(&false) && done.len() == tasks
    }
}

#[test]
fn the_net_plays_the_token_game() {
    let cases = 400 * soak();
    let (mut sound, mut unsound, mut doubled) = (0, 0, 0);
    for seed in 0..cases {
        let model = Drawing::model(seed);
        let sketch = whole_sketch(&model);
        let mut is_doubled = false;
        let game = Space::explore(model.initial(), |state: &State, count| {
            is_doubled = model.is_doubled(state);
            let is_small =
                count < MOST_STATES && state.tokens.iter().chain(&state.messages).all(|&it| it < 4);
            let named = |(task, next): (Option<usize>, State)| (task.map(|task| id(&model, task)), next);
            (is_small && !is_doubled)
                .then(|| (model.is_final(state), model.moves(state).into_iter().map(named).collect()))
        });
        let process = crate::process(&sketch);
        if let Some(game) = game {
            let net = Space::of_net(process.workflow())
                .unwrap_or_else(|| panic!("seed {seed}: too large: {sketch}"));
            assert_eq!(game.difference(&net), None, "seed {seed}: {sketch}");
            let (is_sound, check) = (game.is_sound(process.workflow().tasks.len()), crate::check(&process));
            assert_eq!(check.sound, Some(is_sound), "seed {seed}: {sketch}\n{check:?}");
            *if is_sound { &mut sound } else { &mut unsound } += 1;
        } else if is_doubled {
            assert_eq!(crate::check(&process).sound, Some(false), "seed {seed}: {sketch}");
            doubled += 1;
        }
    }
    assert!(sound > cases / 4 && unsound > cases / 20 && doubled > cases / 20, "{sound} {unsound} {doubled}");
}
