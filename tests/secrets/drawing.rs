//! Random BPMN of nested blocks, in the shorthand of `sketch`.

use fastrand::Rng;

pub struct Drawing<'a> {
    rng: &'a mut Rng,
    loops: bool,
    nodes: usize,
    /// The ids of its tasks.
    pub tasks: Vec<String>,
    pub sketch: String,
}

impl<'a> Drawing<'a> {
    /// A process of about `size` tasks.
    pub fn new(rng: &'a mut Rng, size: usize, loops: bool) -> Self {
        let mut drawing = Self { rng, loops, nodes: 0, tasks: Vec::new(), sketch: String::new() };
        drawing.scope(size);
        drawing
    }

    fn id(&mut self, kind: &str) -> String {
        self.nodes += 1;
        format!("{kind}{}", self.nodes)
    }

    fn after(&mut self, from: &str, kind: &str, options: &str) -> String {
        let id = self.id(kind);
        self.sketch += &format!(" {from} > {id}{options} ");
        self.tasks.extend((kind == "T").then(|| id.clone()));
        id
    }

    fn scope(&mut self, size: usize) {
        let start = self.id("start");
        self.sketch += &format!(" {start} ");
        let last = self.block(&start, size);
        self.after(&last, "end", "");
    }

    fn branch(&mut self, from: &str, size: usize, to: &str) {
        let last = self.block(from, size);
        self.sketch += &format!(" {last} > {to} ");
    }

    /// Draws a block after `from`, and gives its last node.
    fn block(&mut self, from: &str, size: usize) -> String {
        let left = self.rng.usize(..=size / 2);
        match (size, self.rng.u8(..16)) {
            (0, _) => from.into(),
            (1, 0) if self.loops => self.after(from, "T", ":loop"),
            (1, 4..) => self.after(from, "T", ""),
            (_, 0..=3) => {
                let (split, join) = (self.after(from, "xor", ""), self.id("xor"));
                [left, size - left].into_iter().for_each(|size| self.branch(&split, size, &join));
                join
            }
            (_, 4..=6) => {
                let (split, join) = (self.after(from, "and", ""), self.id("and"));
                [left, size - left].into_iter().for_each(|size| self.branch(&split, size, &join));
                join
            }
            (_, 7) if self.loops => {
                let merge = self.after(from, "xor", "");
                let last = self.block(&merge, size - left);
                let exit = self.after(&last, "xor", "");
                self.branch(&exit, left, &merge);
                exit
            }
            (_, 8 | 9) => {
                let host = self.after(from, "sub", " {");
                self.scope(size - left);
                self.sketch += " } ";
                let merge = self.after(&host, "xor", "");
                if left > 0 {
                    let event = self.id("on");
                    self.sketch += &format!(" {event}:to={host}:timer ");
                    self.branch(&event, left, &merge);
                }
                merge
            }
            (_, 10) => {
                let split = self.after(from, "xor", "");
                let last = self.block(&split, left);
                let options = if self.rng.bool() { ":terminate" } else { "" };
                self.after(&last, "end", options);
                let next = self.after(&split, "T", "");
                self.block(&next, size - left - 1)
            }
            _ => {
                let middle = self.block(from, left.max(1));
                self.block(&middle, size - left.max(1))
            }
        }
    }
}
