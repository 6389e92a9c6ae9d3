//! One random process of nested blocks, written in every format.

use std::fmt::Write as _;

use fastrand::Rng;
use flowproof_testing::sketch;

const PARTIES: usize = 4;
/// Forks, choices and loops have at most so many tasks, as in a diagram that people draw.
const WIDEST: usize = 12;

pub enum Block {
    Task(usize),
    Sequence(Box<[Block; 2]>),
    Choice(Box<[Block; 2]>),
    Fork(Box<[Block; 2]>),
    /// Its task occurs once or more.
    Rework(usize),
}

impl Block {
    /// The first task is one that may or may not take place.
    pub fn random(rng: &mut Rng, tasks: usize) -> Self {
        let optional = Self::Choice(Box::new([Self::Task(1), Self::Task(2)]));
        Self::Sequence(Box::new([optional, Self::of(rng, 3, tasks - 2)]))
    }

    fn of(rng: &mut Rng, first: usize, size: usize) -> Self {
        if size == 1 {
            return if rng.u8(..12) == 0 { Self::Rework(first) } else { Self::Task(first) };
        }
        let left = if size > WIDEST { size / 2 } else { rng.usize(1..size) };
        let parts = Box::new([Self::of(rng, first, left), Self::of(rng, first + left, size - left)]);
        match rng.u8(..5) {
            0 if size <= WIDEST => Self::Choice(parts),
            1 if size <= WIDEST => Self::Fork(parts),
            _ => Self::Sequence(parts),
        }
    }

    pub fn bpmn(&self) -> String {
        sketch::bpmn(&format!("start > {} > end", self.sketch(&mut 0)))
    }

    fn sketch(&self, gateways: &mut usize) -> String {
        *gateways += 2;
        let [open, close] = [*gateways, *gateways + 1];
        let mut branches = |kind, parts: &[Self; 2]| {
            let branch = |part: &Self| format!("{kind}{open} > {} > {kind}{close}", part.sketch(gateways));
            parts.each_ref().map(branch).join(" ")
        };
        match self {
            Self::Task(task) => format!("T{task}"),
            Self::Choice(parts) => branches("xor", parts),
            Self::Fork(parts) => branches("and", parts),
            Self::Sequence(parts) => parts.each_ref().map(|part| part.sketch(gateways)).join(" > "),
            Self::Rework(task) => format!("xor{open} > T{task} > xor{close} > xor{open} xor{close}"),
        }
    }

    pub fn bpel(&self) -> String {
        let namespace = "http://docs.oasis-open.org/wsbpel/2.0/process/executable";
        format!("<process name='P' xmlns='{namespace}'>\n{}</process>", self.activity())
    }

    fn activity(&self) -> String {
        let both = |parts: &[Self; 2]| parts.each_ref().map(Self::activity);
        match self {
            Self::Task(task) => {
                format!("<invoke name='T{task}' partnerLink='P{}' operation='o{task}'/>\n", task % PARTIES)
            }
            Self::Sequence(parts) => format!("<sequence>{}</sequence>", both(parts).concat()),
            Self::Fork(parts) => format!("<flow>{}</flow>", both(parts).concat()),
            Self::Choice(parts) => {
                let [then, otherwise] = both(parts);
                format!("<if><condition>true()</condition>{then}<else>{otherwise}</else></if>")
            }
            Self::Rework(task) => {
                format!(
                    "<repeatUntil>{}<condition>done()</condition></repeatUntil>",
                    Self::Task(*task).activity()
                )
            }
        }
    }

    pub fn cdl(&self) -> String {
        let roles = String::from_iter((0..PARTIES).map(|role| format!("<roleType name='P{role}'/>")));
        let main = format!("<choreography name='Main' root='true'>{}</choreography>", self.interactions());
        format!("<package xmlns='http://www.w3.org/2005/10/cdl' name='P'>{roles}\n{main}</package>")
    }

    fn interactions(&self) -> String {
        let wrap = |tag, parts: &[Self; 2]| {
            format!("<{tag}>{}</{tag}>", parts.each_ref().map(Self::interactions).concat())
        };
        match self {
            Self::Task(task) | Self::Rework(task) => {
                let [from, to] = [task % PARTIES, (task + 1) % PARTIES];
                let roles = format!("<participate fromRoleTypeRef='P{from}' toRoleTypeRef='P{to}'/>");
                format!("<interaction name='T{task}' operation='o{task}'>{roles}</interaction>\n")
            }
            Self::Sequence(parts) => wrap("sequence", parts),
            Self::Choice(parts) => wrap("choice", parts),
            Self::Fork(parts) => wrap("parallel", parts),
        }
    }

    /// The tasks of one case.
    fn play(&self, rng: &mut Rng) -> Vec<usize> {
        match self {
            Self::Task(task) => vec![*task],
            Self::Rework(task) => vec![*task; rng.usize(1..3)],
            Self::Choice(parts) => parts[rng.usize(..2)].play(rng),
            Self::Sequence(parts) => parts.each_ref().map(|part| part.play(rng)).concat(),
            Self::Fork(parts) => {
                let mut sides = parts.each_ref().map(|part| part.play(rng).into_iter());
                let merged = std::iter::from_fn(|| {
                    let side = rng.usize(..2);
                    sides[side].next().or_else(|| sides[1 - side].next())
                });
                merged.collect()
            }
        }
    }

    /// The same cases as XES and as CSV.
    pub fn logs(&self, rng: &mut Rng, cases: usize) -> Result<[String; 2], std::fmt::Error> {
        let (mut xes, mut csv) = (String::from("<log>\n"), String::from("Case,Activity,Timestamp,Role\n"));
        for case in 0..cases {
            writeln!(xes, "<trace><string key='concept:name' value='{case}'/>")?;
            let mut second = 1_750_000_000 + 600 * case as i64;
            for task in self.play(rng) {
                second += rng.i64(60..3600);
                let (time, role) = (jiff::Timestamp::constant(second, 0), task % PARTIES);
                writeln!(csv, "{case},T{task},{time},P{role}")?;
                write!(xes, "<event><string key='concept:name' value='T{task}'/>")?;
                write!(xes, "<string key='org:role' value='P{role}'/>")?;
                writeln!(xes, "<date key='time:timestamp' value='{time}'/></event>")?;
            }
            xes += "</trace>\n";
        }
        Ok([xes + "</log>\n", csv])
    }
}

/// Parties, levels, a secret, durations and a deadline.
pub fn policy(tasks: usize) -> Result<String, std::fmt::Error> {
    let mut policy = String::from("[performers]\n");
    for party in 0..PARTIES {
        let own = (1..=tasks).filter(|task| task % PARTIES == party).map(|task| format!("T{task}"));
        writeln!(policy, "Desk{party} = {:?}", Vec::from_iter(own))?;
    }
    writeln!(policy, "[tasks]\nT{} = 'high'\nT3 = 'low'", tasks / 2)?;
    writeln!(policy, "[[secret]]\ntask = 'T1'\nfrom = ['Desk0']")?;
    writeln!(policy, "[durations]\n'*' = '1m..1h'\n[[deadline]]\nto = 'T3'\nwithin = '2d'")?;
    Ok(policy)
}

/// In UPPAAL's language: three clerks take the orders of so many kinds from a queue.
pub fn desks(kinds: usize) -> String {
    format!(
        "typedef int[0,{kinds}-1] kind_t;
        kind_t queue[2];
        int[0,2] waiting;
        urgent chan take;
        void push(kind_t kind) {{ queue[waiting++] = kind; }}
        void pop() {{ queue[0] = queue[1]; queue[1] = 0; waiting--; }}
        process Orders() {{
            clock x;
            state open;
            init open;
            trans
                open -> open {{ select kind : kind_t; guard waiting < 2 && x >= 3; assign push(kind), x = 0; }},
                open -> open {{ guard waiting > 0; sync take!; }};
        }}
        process Clerk(const int[1,3] speed) {{
            clock x;
            bool hard;
            state idle, busy {{ x <= 5 * speed }};
            init idle;
            trans
                idle -> busy {{ sync take?; assign hard = queue[0] % 2 == 1, pop(), x = 0; }},
                busy -> idle {{ guard x >= (hard ? 4 : 2) * speed; assign hard = false; }};
        }}
        system Orders, Clerk;"
    )
}
