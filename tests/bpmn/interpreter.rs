//! A token game played directly on the diagram, as the standard words it. It shares nothing with the translation.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Pool,
    Start,
    End,
    Terminate,
    ErrorEnd,
    Task,
    LoopTask,
    Xor,
    And,
    Or,
    /// An event-based gateway. Its targets are `Catch` events with no other incoming flow.
    Race,
    Catch,
    /// A pair of link events.
    Link,
    Sub,
    /// An interrupting event subprocess with a timer.
    Handler,
    /// Interrupting boundary events, with their activity.
    Timeout(usize),
    OnError(usize),
    /// A non-interrupting boundary event, and the one task after it.
    Remind(usize),
    Reminder,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    Always,
    Condition,
    Default,
}

pub struct Flow {
    /// `None` for the way into a start event.
    pub from: Option<usize>,
    pub to: usize,
    pub guard: Guard,
}

#[derive(Default)]
pub struct Model {
    pub kinds: Vec<Kind>,
    /// A pool is its own parent.
    pub parents: Vec<usize>,
    pub flows: Vec<Flow>,
    pub messages: Vec<(usize, usize)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct State {
    pub tokens: Vec<u8>,
    pub messages: Vec<u8>,
    /// How many times each pool, subprocess or loop runs.
    running: Vec<u8>,
    /// Whether a loop has had its first round.
    may_leave: Vec<bool>,
    /// Whether no task in a subprocess will raise an error any more. A stuck one cannot count on that.
    will_not_fail: Vec<bool>,
    ended: Vec<u8>,
}

/// The task that a move completes, if any, and the state after it.
pub type Move = (Option<usize>, State);

impl Model {
    pub fn nodes(&self) -> std::ops::Range<usize> {
        0..self.kinds.len()
    }

    pub fn incoming(&self, node: usize) -> Vec<usize> {
        (0..self.flows.len()).filter(|&flow| self.flows[flow].to == node).collect()
    }

    pub fn outgoing(&self, node: usize) -> Vec<usize> {
        (0..self.flows.len()).filter(|&flow| self.flows[flow].from == Some(node)).collect()
    }

    /// The scopes around `node`, innermost first.
    pub fn around(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&it| Some(self.parents[it]).filter(|&parent| parent != it)).skip(1)
    }

    fn is_in(&self, node: usize, scope: usize) -> bool {
        self.around(node).any(|it| it == scope)
    }

    fn is_join(&self, node: usize) -> bool {
        matches!(self.kinds[node], Kind::And | Kind::Or) && self.incoming(node).len() > 1
    }

    /// The boundary event that catches the error of `thrower`.
    fn catcher(&self, thrower: usize) -> Option<usize> {
        self.around(thrower)
            .find_map(|scope| self.kinds.iter().position(|&kind| kind == Kind::OnError(scope)))
    }

    pub fn initial(&self) -> State {
        let zeros = vec![0; self.kinds.len()];
        let mut state = State {
            tokens: vec![0; self.flows.len()],
            messages: vec![0; self.messages.len()],
            running: zeros.clone(),
            may_leave: vec![false; zeros.len()],
            will_not_fail: vec![false; zeros.len()],
            ended: zeros,
        };
        self.nodes().filter(|&it| self.kinds[it] == Kind::Pool).for_each(|pool| self.enter(&mut state, pool));
        state
    }

    fn enter(&self, state: &mut State, scope: usize) {
        state.running[scope] += 1;
        let start = self.flows.iter().position(|flow| flow.from.is_none() && self.parents[flow.to] == scope);
        start.into_iter().for_each(|flow| state.tokens[flow] += 1);
    }

    fn empty(&self, state: &mut State, scope: usize) {
        (state.may_leave[scope], state.will_not_fail[scope]) = (false, false);
        for node in self.nodes().filter(|&node| self.is_in(node, scope)) {
            (state.running[node], state.may_leave[node], state.ended[node]) = (0, false, 0);
            state.will_not_fail[node] = false;
            self.incoming(node).into_iter().for_each(|flow| state.tokens[flow] = 0);
        }
    }

    fn waiting(&self, state: &State, node: usize) -> u8 {
        self.incoming(node).into_iter().map(|flow| state.tokens[flow]).sum()
    }

    pub fn is_final(&self, state: &State) -> bool {
        state.tokens.iter().chain(&state.running).all(|&count| count == 0)
    }

    /// Whether two tokens are at one spot, or an end has been reached twice.
    pub fn is_doubled(&self, state: &State) -> bool {
        self.nodes().any(|node| {
            let mut after = node;
            for _ in self.nodes() {
                if let (Kind::Xor, &[flow]) = (self.kinds[after], &self.outgoing(after)[..]) {
                    after = self.flows[flow].to;
                }
            }
            match self.kinds[after] {
                Kind::Terminate | Kind::ErrorEnd | Kind::Reminder => false,
                _ if state.ended[node] > 1 => true,
                _ if self.is_join(node) => self.incoming(node).into_iter().any(|flow| state.tokens[flow] > 1),
                _ => self.waiting(state, node) + state.running[node] > 1,
            }
        })
    }

    /// The states after `node` has passed control on.
    fn leave(&self, mut state: State, node: usize) -> Vec<State> {
        let (kind, flows) = (self.kinds[node], self.outgoing(node));
        (0..self.messages.len())
            .filter(|&it| self.messages[it].0 == node)
            .for_each(|it| state.messages[it] += 1);
        if flows.is_empty() {
            state.ended[node] += u8::from(kind != Kind::Reminder && kind != Kind::Handler);
            return vec![state];
        }
        let guard = |flow: usize| match self.flows[flow].guard {
            Guard::Always if kind == Kind::Or => Guard::Condition,
            guard => guard,
        };
        let is_allowed = |set: &Vec<usize>| match kind {
            Kind::Xor => set.len() == 1,
            Kind::And => set.len() == flows.len(),
            _ => {
                let has_condition = set.iter().any(|&flow| guard(flow) == Guard::Condition);
                !set.is_empty()
                    && flows.iter().all(|flow| match guard(*flow) {
                        Guard::Always => set.contains(flow),
                        Guard::Condition => true,
                        Guard::Default => set.contains(flow) != has_condition,
                    })
            }
        };
        let subset =
            |bits: usize| (0..flows.len()).filter(|at| bits >> at & 1 == 1).map(|at| flows[at]).collect();
        let after = |set: Vec<usize>| {
            let mut state = state.clone();
            set.into_iter().for_each(|flow| state.tokens[flow] += 1);
            state
        };
        (0..1 << flows.len()).map(subset).filter(is_allowed).map(after).collect()
    }

    /// The inputs of `join` that a token at `node` can get to without passing through it.
    fn reach(&self, node: usize, join: usize) -> Vec<usize> {
        let (mut seen, mut inputs, mut pending) = (vec![join], Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            if !seen.contains(&node) {
                seen.push(node);
                inputs.extend(self.outgoing(node).into_iter().filter(|&flow| self.flows[flow].to == join));
                pending.extend(self.outgoing(node).into_iter().map(|flow| self.flows[flow].to));
                let boundaries = [Kind::Timeout(node), Kind::OnError(node)];
                pending.extend(self.nodes().filter(|&event| boundaries.contains(&self.kinds[event])));
            }
        }
        inputs
    }

    /// The states in which `node` has taken the tokens and the message that it needs.
    fn take(&self, state: &State, node: usize) -> Vec<State> {
        let mut inputs = self.incoming(node);
        if let Some(race) =
            inputs.iter().find_map(|&it| self.flows[it].from.filter(|&it| self.kinds[it] == Kind::Race))
        {
            inputs = self.incoming(race);
        }
        let filled: Vec<_> = inputs.iter().copied().filter(|&flow| state.tokens[flow] > 0).collect();
        let is_awaited = |other: usize| {
            self.waiting(state, other) + state.running[other] > 0 && {
                let reach = self.reach(other, node);
                !reach.is_empty() && !reach.iter().any(|flow| filled.contains(flow))
            }
        };
        let sets: Vec<_> = match self.kinds[node] {
            _ if filled.is_empty() => return Vec::new(),
            _ if !self.is_join(node) => filled.chunks(1).collect(),
            Kind::And if filled == inputs => vec![&filled[..]],
            Kind::Or if !self.nodes().any(is_awaited) => vec![&filled[..]],
            _ => return Vec::new(),
        };
        let inbox = self.messages.iter().position(|&(_, to)| to == node);
        let after = |set: &[usize]| {
            let mut state = state.clone();
            set.iter().for_each(|&flow| state.tokens[flow] -= 1);
            if let Some(inbox) = inbox {
                state.messages[inbox] = state.messages[inbox].checked_sub(1)?;
            }
            Some(state)
        };
        sets.into_iter().filter_map(after).collect()
    }

    /// The states after the boundary `event` has cancelled `host`.
    fn interrupt(&self, state: &State, host: usize, event: usize) -> Vec<State> {
        let mut cancelled = Vec::new();
        if self.kinds[host] == Kind::Task {
            for flow in self.incoming(host).into_iter().filter(|&flow| state.tokens[flow] > 0) {
                cancelled.push(state.clone());
                cancelled.last_mut().unwrap().tokens[flow] -= 1;
            }
        } else if state.running[host] > 0 {
            let mut state = state.clone();
            self.empty(&mut state, host);
            state.running[host] = 0;
            cancelled.push(state);
        }
        cancelled.into_iter().flat_map(|state| self.leave(state, event)).collect()
    }

    pub fn moves(&self, state: &State) -> Vec<Move> {
        let mut moves = Vec::new();
        for node in self.nodes() {
            let mut add =
                |task, states: Vec<State>| moves.extend(states.into_iter().map(|state| (task, state)));
            let (kind, parent) = (self.kinds[node], self.parents[node]);
            for mut next in self.take(state, node) {
                match kind {
                    Kind::Race => continue,
                    Kind::Task | Kind::Reminder => add(Some(node), self.leave(next, node)),
                    Kind::Sub | Kind::LoopTask => {
                        self.enter(&mut next, node);
                        add(None, vec![next]);
                    }
                    Kind::Terminate | Kind::ErrorEnd => {
                        match self.catcher(node).filter(|_| kind == Kind::ErrorEnd) {
                            Some(event) => {
                                let Kind::OnError(host) = self.kinds[event] else { unreachable!() };
                                add(None, self.interrupt(&next, host, event));
                            }
                            None => {
                                let scope = if kind == Kind::Terminate {
                                    parent
                                } else {
                                    self.around(node).last().unwrap()
                                };
                                self.empty(&mut next, scope);
                                add(None, vec![next]);
                            }
                        }
                    }
                    _ => add(None, self.leave(next, node)),
                }
            }
            let runs = |node: usize| state.running[node] > 0;
            let is_busy =
                |inner: usize| self.is_in(inner, node) && (runs(inner) || self.waiting(state, inner) > 0);
            if runs(node)
                && if kind == Kind::LoopTask { state.may_leave[node] } else { !self.nodes().any(is_busy) }
            {
                let mut next = state.clone();
                self.empty(&mut next, node);
                next.running[node] = 0;
                add(None, self.leave(next, node));
            }
            let is_thrown_to =
                || self.nodes().any(|it| self.kinds[it] == Kind::ErrorEnd && self.catcher(it) == Some(node));
            let is_armed = || {
                self.nodes().any(|it| {
                    it != parent && self.parents[it] == parent && (runs(it) || self.waiting(state, it) > 0)
                })
            };
            match kind {
                Kind::LoopTask if runs(node) => {
                    let mut next = state.clone();
                    next.may_leave[node] = true;
                    add(Some(node), vec![next]);
                }
                Kind::Timeout(host) => add(None, self.interrupt(state, host, node)),
                Kind::OnError(host) if !is_thrown_to() && !state.will_not_fail[host] => {
                    add(None, self.interrupt(state, host, node));
                    if self.kinds[host] == Kind::Sub && runs(host) {
                        let mut next = state.clone();
                        next.will_not_fail[host] = true;
                        add(None, vec![next]);
                    }
                }
                Kind::Remind(host)
                    if self.waiting(state, host) > 0 && state.tokens[self.outgoing(node)[0]] < 2 =>
                {
                    add(None, self.leave(state.clone(), node));
                }
                Kind::Handler if runs(parent) && !runs(node) && is_armed() => {
                    let mut next = state.clone();
                    self.empty(&mut next, parent);
                    self.enter(&mut next, node);
                    add(None, vec![next]);
                }
                _ => {}
            }
        }
        moves
    }
}
