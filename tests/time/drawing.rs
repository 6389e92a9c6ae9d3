//! Random processes with timers, loops, cancellation, messages and resources, sound or not, with their policies.

use std::fmt::Write as _;

use fastrand::Rng;

pub struct Drawing {
    random: Rng,
    count: usize,
    /// The tasks of each pool.
    tasks: Vec<Vec<String>>,
    durations: String,
    repeats: String,
}

impl Drawing {
    /// A sketch, and a policy with one deadline.
    pub fn draw(seed: u64) -> (String, String) {
        let random = Rng::with_seed(seed);
        let mut this =
            Self { random, count: 0, tasks: Vec::new(), durations: String::new(), repeats: String::new() };
        let pools = this.pick(&[1, 1, 1, 2]);
        let mut sketch = String::new();
        for pool in 0..pools {
            this.tasks.push(Vec::new());
            write!(sketch, "pool{pool} {{ {} }} ", this.scope(4 - pools, false)).unwrap();
        }
        for from in 0..if pools == 2 { this.random.usize(..3) } else { 0 } {
            write!(sketch, "{} ~> {} ", this.task_of(from), this.task_of(1 - from)).unwrap();
        }
        let mut policy = format!("[durations]\n{}[repeats]\n{}", this.durations, this.repeats);
        let all = this.tasks.concat();
        if this.chance(5) {
            let users = [(); 3].map(|()| this.pick(&all));
            let capacity = this.pick(&[1, 1, 2]);
            write!(policy, "[[resource]]\nname = 'R'\nacquire = {users:?}\nrelease = {users:?}\n").unwrap();
            writeln!(policy, "capacity = {capacity}\nisolate = false").unwrap();
        }
        policy += "[[deadline]]\nwithin = '6h'\n";
        for (key, odds) in [("from", 3), ("to", 2)] {
            if this.chance(odds) {
                writeln!(policy, "{key} = '{}'", this.pick(&all)).unwrap();
            }
        }
        (sketch, policy)
    }

    fn chance(&mut self, one_in: u8) -> bool {
        self.random.u8(..one_in) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn task_of(&mut self, pool: usize) -> String {
        self.pick(&self.tasks[pool].clone())
    }

    fn name(&mut self, kind: &str) -> String {
        self.count += 1;
        format!("{kind}{}", self.count)
    }

    fn timed(&mut self, kind: &str, longest: u8) -> String {
        let (name, least) = (self.name(kind), self.random.u8(0..longest));
        let most =
            if self.chance(40) { String::new() } else { format!("{}h", least + self.pick(&[0, 0, 1, 2])) };
        writeln!(self.durations, "{name} = '{least}h..{most}'").unwrap();
        name
    }

    fn task(&mut self) -> String {
        let name = self.timed("T", 3);
        self.tasks.last_mut().unwrap().push(name.clone());
        name
    }

    fn scope(&mut self, depth: u32, may_throw: bool) -> String {
        let mut text =
            format!("{} {} > {}", self.name("start"), self.block(depth, may_throw), self.name("end"));
        if self.chance(10) {
            let (handler, start, keep) =
                (self.name("handler"), self.timed("start", 6), self.pick(&["", ":keep"]));
            write!(text, " {handler} {{ {start}:timer{keep} > {} }}", self.task()).unwrap();
        }
        text
    }

    /// A sketch that goes on from the node before it, and ends with its last node.
    fn block(&mut self, depth: u32, may_throw: bool) -> String {
        let kind = if depth == 0 { 0 } else { self.random.u8(..15) };
        let inner = |this: &mut Self| this.block(depth - 1, may_throw);
        match kind {
            0 => {
                let options = ["", "", "", "", "", "", "", "", ":loop=2", ":each=3", ":sequence=2"];
                format!("> {}{}", self.task(), self.pick(&options))
            }
            1 | 2 => format!("{} {}", inner(self), inner(self)),
            3..=7 => {
                let kind = self.pick(&["and", "and", "and", "xor", "or"]);
                let other = if self.chance(25) { self.pick(&["and", "xor"]) } else { kind };
                let (split, join) = (self.name(kind), self.name(other));
                let arrow = if kind == "or" { "?" } else { "" };
                format!("> {split} {arrow}{} > {join} {split} {arrow}{} > {join}", inner(self), inner(self))
            }
            8 => {
                let (merge, exit, rework) = (self.name("xor"), self.name("xor"), self.task());
                if self.random.bool() {
                    writeln!(self.repeats, "{rework} = {}", self.random.u8(1..3)).unwrap();
                }
                format!("> {merge} {} > {exit} > {rework} > {merge} {exit}", inner(self))
            }
            9 if self.chance(4) => {
                let (split, first) = (self.name("xor"), self.task());
                format!("> {split} > {first} > {} > {first} {split} {}", self.task(), inner(self))
            }
            9 => {
                let (split, end) = (self.name("xor"), self.name("end"));
                let result = if may_throw { ":error" } else { self.pick(&[":terminate", ":terminate", ""]) };
                format!("> {split} > {} > {end}{result} {split} {}", self.task(), inner(self))
            }
            10 => {
                let (race, merge) = (self.name("race"), self.name("xor"));
                let (timer, message) = (self.timed("catch", 4), self.timed("catch", 4));
                format!(
                    "> {race} > {timer}:timer {} > {merge} {race} > {message}:message > {merge}",
                    inner(self)
                )
            }
            _ => self.guarded(depth, may_throw),
        }
    }

    /// An activity with a boundary event.
    fn guarded(&mut self, depth: u32, may_throw: bool) -> String {
        let trigger = self.pick(&["timer", "timer", "timer", "timer:keep", "error", "message"]);
        let (host, body) = if self.chance(3) {
            (self.task(), String::new())
        } else {
            let repeat = self.pick(&["", "", "", "", "", ":loop=2", ":sequence=2"]);
            (
                self.name("sub"),
                format!("{repeat} {{ {} }}", self.scope(depth - 1, may_throw || trigger == "error")),
            )
        };
        let event = if trigger == "error" { self.name("on") } else { self.timed("on", 6) };
        let (before, after) = (self.name("xor"), self.name("xor"));
        let next = match self.random.u8(..6) {
            _ if trigger.ends_with("keep") => self.name("end"),
            0 => before.clone(),
            1 => self.name("end") + ":terminate",
            _ => after.clone(),
        };
        format!(
            "> {before} > {host}{body} > {after} {event}:to={host}:{trigger} > {} > {next} {after}",
            self.task()
        )
    }
}
