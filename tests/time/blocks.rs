//! On nested blocks the possible durations follow from arithmetic on sets, with no net and no clocks.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use fastrand::Rng;

type Hours = BTreeSet<i64>;

fn combine(a: &Hours, b: &Hours, with: fn(i64, i64) -> i64) -> Hours {
    a.iter().flat_map(|&a| b.iter().map(move |&b| with(a, b))).collect()
}

fn sum(a: &Hours, b: &Hours) -> Hours {
    combine(a, b, |a, b| a + b)
}

/// Those of `own` that are no later than the latest of `rival`.
fn winning(own: &Hours, rival: &Hours) -> Hours {
    own.iter().copied().filter(|time| Some(time) <= rival.last()).collect()
}

struct Blocks {
    random: Rng,
    count: usize,
    durations: String,
    repeats: String,
}

impl Blocks {
    fn name(&mut self, kind: &str) -> String {
        self.count += 1;
        format!("{kind}{}", self.count)
    }

    fn timed(&mut self, kind: &str, scale: i64) -> (String, Hours) {
        let (name, least) = (self.name(kind), self.random.i64(0..4 * scale));
        let most = least + self.random.i64(0..3) * self.random.i64(0..3);
        writeln!(self.durations, "{name} = '{least}h..{most}h'").unwrap();
        (name, (least..=most).collect())
    }

    /// A sketch that goes on from the node before it, and ends with its last node.
    fn block(&mut self, depth: u32, may_loop: bool) -> (String, Hours) {
        let kind = if depth == 0 { 0 } else { self.random.u8(..9) };
        if kind == 0 {
            let (name, hours) = self.timed("T", 1);
            return (format!("> {name}"), hours);
        }
        let (first, a) = self.block(depth - 1, may_loop && kind != 8);
        let (second, b) = self.block(depth - 1, may_loop && kind != 8);
        match kind {
            1 | 2 => (format!("{first} {second}"), sum(&a, &b)),
            3..=5 => {
                let gateway = ["xor", "and", "or"][usize::from(kind - 3)];
                let (split, join) = (self.name(gateway), self.name(gateway));
                let hours = if kind == 4 { combine(&a, &b, i64::max) } else { &a | &b };
                let arrow = if kind == 5 { "?" } else { "" };
                (format!("> {split} {arrow}{first} > {join} {split} {arrow}{second} > {join}"), hours)
            }
            6 => {
                let [sub, start, end, merge] = ["sub", "start", "end", "xor"].map(|kind| self.name(kind));
                let (timer, limit) = self.timed("on", 3);
                let text = format!(
                    "> {sub} {{ {start} {first} > {end} }} > {merge} {timer}:to={sub}:timer {second} > {merge}"
                );
                (text, &winning(&a, &limit) | &sum(&winning(&limit, &a), &b))
            }
            7 => {
                let (race, merge) = (self.name("race"), self.name("xor"));
                let ((one, x), (other, y)) = (self.timed("catch", 1), self.timed("catch", 1));
                let text = format!(
                    "> {race} > {one}:timer {first} > {merge} {race} > {other}:message {second} > {merge}"
                );
                (text, &sum(&winning(&x, &y), &a) | &sum(&winning(&y, &x), &b))
            }
            _ if !may_loop => (format!("{first} {second}"), sum(&a, &b)),
            _ => {
                let (merge, exit, (rework, time)) = (self.name("xor"), self.name("xor"), self.timed("T", 1));
                let rounds = self.random.usize(0..3);
                writeln!(self.repeats, "{rework} = {rounds}").unwrap();
                let round = sum(&sum(&a, &b), &time);
                let hours = (0..rounds).fold(a.clone(), |all, _| &all | &sum(&all, &round));
                (format!("> {merge} {first} > {exit} > {rework} {second} > {merge} {exit}"), hours)
            }
        }
    }
}

#[test]
fn best_and_worst_case_are_the_extremes_of_the_blocks() {
    for seed in crate::seeds(300) {
        let mut blocks = Blocks {
            random: Rng::with_seed(seed),
            count: 0,
            durations: String::new(),
            repeats: String::new(),
        };
        let (text, hours) = blocks.block(2 + seed as u32 % 3, true);
        let Blocks { durations, repeats, .. } = blocks;
        let policy = format!("[durations]\n{durations}[repeats]\n{repeats}[[deadline]]\nwithin = '9h'");
        let check = crate::check(&crate::process(&format!("start {text} > end"), &policy));
        let expected = (hours.first().copied(), hours.last().copied());
        let found = check.deadlines.first().map(crate::hours);
        assert_eq!(found, Some(expected), "seed {seed}: start {text} > end\n{policy}\n{:?}", check.undecided);
        assert_eq!(check.findings.is_empty(), expected.1 <= Some(9));
    }
}
