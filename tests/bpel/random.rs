//! Random processes, as trees and as XML.

use std::fmt::Write;

use fastrand::Rng;

/// The faults 0 and 1 have names that handlers can catch.
pub type Fault = u8;

#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Empty,
    Invoke,
    Throw(Fault),
    Rethrow,
    Exit,
    Compensate(Option<usize>),
    Sequence,
    Flow,
    If,
    Pick,
    While,
    RepeatUntil,
    ForEach {
        count: u8,
        parallel: bool,
        ends_early: bool,
    },
    Scope {
        isolated: bool,
    },
}

/// What a node is to its parent.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Part {
    #[default]
    Body,
    Catch(Option<Fault>),
    Termination,
    Compensation,
    Event {
        repeats: bool,
    },
}

#[derive(Clone, Default)]
pub struct Node {
    pub kind: Kind,
    pub part: Part,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Whether it is part of a default handler, which the XML leaves out.
    pub is_implied: bool,
    pub suppresses: bool,
    /// A truth table over its incoming links, if it has a join condition.
    pub join: Option<u64>,
}

pub struct Link {
    pub flow: usize,
    pub source: usize,
    pub target: usize,
    pub is_conditional: bool,
}

/// The first node is the process.
#[derive(Default)]
pub struct Model {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

impl Model {
    pub fn random(seed: u64) -> Self {
        let (mut model, rng) = (Self::default(), &mut Rng::with_seed(seed));
        let size = rng.usize(3..12);
        model.scope(rng, None, Part::Body, size);
        for _ in 0..rng.usize(..40) {
            model.try_link(rng);
        }
        model
    }

    pub fn upwards(&self, id: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(id), |&id| self.nodes[id].parent)
    }

    pub fn contains(&self, outer: usize, inner: usize) -> bool {
        self.upwards(inner).any(|it| it == outer)
    }

    pub fn child(&self, id: usize, part: Part) -> Option<usize> {
        self.nodes[id].children.iter().copied().find(|&it| self.nodes[it].part == part)
    }

    pub fn incoming(&self, id: usize) -> Vec<usize> {
        (0..self.links.len()).filter(|&link| self.links[link].target == id).collect()
    }

    pub fn is_scope(&self, id: usize) -> bool {
        matches!(self.nodes[id].kind, Kind::Scope { .. })
    }

    pub fn is_isolated(&self, id: usize) -> bool {
        matches!(self.nodes[id].kind, Kind::Scope { isolated: true })
    }

    pub fn is_handler(&self, id: usize) -> bool {
        matches!(self.nodes[id].part, Part::Catch(_) | Part::Termination | Part::Compensation)
    }

    /// Whether `id` is the body of a loop or of an event handler that can run again.
    pub fn repeats(&self, id: usize) -> bool {
        let is_loop =
            |it: usize| matches!(self.nodes[it].kind, Kind::While | Kind::RepeatUntil | Kind::ForEach { .. });
        self.nodes[id].part == Part::Event { repeats: true } || self.nodes[id].parent.is_some_and(is_loop)
    }

    /// The scope whose handlers can undo the scope `id`.
    pub fn owner(&self, id: usize) -> Option<usize> {
        let mut path = self.upwards(id).take_while(|&it| !self.is_handler(it));
        path.find_map(|it| self.nodes[it].parent.filter(|&parent| self.is_scope(parent)))
    }

    fn add(&mut self, kind: Kind, parent: Option<usize>, part: Part) -> usize {
        let id = self.nodes.len();
        self.nodes.push(Node { kind, part, parent, ..Node::default() });
        parent.into_iter().for_each(|parent| self.nodes[parent].children.push(id));
        id
    }

    fn activity(&mut self, rng: &mut Rng, parent: usize, part: Part, size: usize) {
        let (kind, parts) = match if size > 1 { rng.usize(..20) } else { usize::MAX } {
            0..4 => (Kind::Sequence, rng.usize(2..4)),
            4..9 => (Kind::Flow, rng.usize(2..4)),
            9..11 => (Kind::If, rng.usize(2..4)),
            11 => (Kind::Pick, 2),
            12 => (if rng.bool() { Kind::While } else { Kind::RepeatUntil }, 1),
            13 => (Kind::ForEach { count: rng.u8(1..4), parallel: rng.bool(), ends_early: rng.bool() }, 1),
            14..20 => return self.scope(rng, Some(parent), part, size),
            _ => (Kind::Empty, 0),
        };
        let id = self.add(kind, Some(parent), part);
        self.nodes[id].suppresses = rng.usize(..4) > 0;
        for _ in 0..parts {
            let size = rng.usize(1..=size.div_ceil(parts) + 1).min(size - 1);
            self.activity(rng, id, Part::Body, size);
        }
        if parts == 0 {
            self.nodes[id].kind = self.basic(rng, id);
        }
    }

    fn basic(&self, rng: &mut Rng, id: usize) -> Kind {
        let handler = self.upwards(id).find(|&it| self.is_handler(it)).map(|it| &self.nodes[it]);
        match (rng.usize(..24), handler) {
            (0..4, _) => Kind::Invoke,
            (4..7, _) => Kind::Throw(rng.u8(..2)),
            (7, _) if rng.bool() => Kind::Exit,
            (8..11, Some(Node { part: Part::Catch(_), .. })) => Kind::Rethrow,
            (11..17, Some(handler)) => {
                let is_target = |&it: &usize| self.is_scope(it) && self.owner(it) == handler.parent;
                let targets: Vec<_> = (0..id).filter(is_target).collect();
                Kind::Compensate(rng.choice(targets).filter(|_| rng.bool()))
            }
            _ => Kind::Empty,
        }
    }

    fn scope(&mut self, rng: &mut Rng, parent: Option<usize>, part: Part, size: usize) {
        let may_isolate = parent.is_some_and(|parent| !self.upwards(parent).any(|it| self.is_isolated(it)));
        let id = self.add(Kind::Scope { isolated: may_isolate && rng.usize(..5) == 0 }, parent, part);
        self.nodes[id].suppresses = rng.bool();
        self.activity(rng, id, Part::Body, size - usize::from(parent.is_some()));
        let chances = [
            (Part::Event { repeats: rng.bool() }, 8),
            (Part::Catch(Some(0)), 5),
            (Part::Catch(None), 4),
            (Part::Termination, 3),
            (Part::Compensation, 2),
        ];
        for (part, odds) in chances.into_iter().take(if parent.is_some() { 5 } else { 3 }) {
            // A scope with no handler at all is read as a sequence, and so passes a fault on without delay.
            if rng.usize(..odds) == 0 || part == Part::Compensation && self.nodes[id].children.len() == 1 {
                let size = rng.usize(1..=size.min(4)).saturating_sub(1);
                self.activity(rng, id, part, size);
            }
        }
        for part in [Part::Catch(None), Part::Termination, Part::Compensation] {
            if self.child(id, part).is_none() {
                let handler = self.add(Kind::Sequence, Some(id), part);
                self.add(Kind::Compensate(None), Some(handler), Part::Body);
                if part == Part::Catch(None) {
                    self.add(Kind::Rethrow, Some(handler), Part::Body);
                }
                self.nodes[handler..].iter_mut().for_each(|node| node.is_implied = true);
            }
        }
    }

    /// Adds a link between two random activities if the standard allows it.
    fn try_link(&mut self, rng: &mut Rng) {
        let [source, target] = [(); 2].map(|()| rng.usize(1..self.nodes.len()));
        let is_flow = |&it: &usize| {
            matches!(self.nodes[it].kind, Kind::Flow) && it != target && self.contains(it, target)
        };
        let flows: Vec<_> = self.upwards(source).skip(1).filter(is_flow).collect();
        let Some(flow) = rng.choice(flows) else { return };
        let is_passable = |end: usize| {
            self.upwards(end).take_while(|&it| it != flow).all(|it| {
                let (node, parent) = (&self.nodes[it], self.nodes[it].parent.unwrap());
                let leaves_handler = matches!(node.part, Part::Catch(_) | Part::Termination)
                    && end == source
                    && !self.contains(parent, target);
                (node.part == Part::Body || leaves_handler)
                    && !node.is_implied
                    && !self.repeats(it)
                    && !self.is_isolated(parent)
            })
        };
        // Most links that point backwards would only block the flow.
        let is_forward = source < target && !self.contains(source, target) || rng.usize(..12) == 0;
        let count = self.incoming(target).len();
        if is_forward && is_passable(source) && is_passable(target) && count < 3 && self.links.len() < 6 {
            self.links.push(Link { flow, source, target, is_conditional: rng.usize(..3) == 0 });
            self.nodes[target].join = (rng.usize(..3) == 0).then(|| rng.u64(..));
        }
    }

    pub fn xml(&self) -> String {
        let mut xml = String::new();
        self.write(0, &mut xml).unwrap();
        xml
    }

    fn write(&self, id: usize, xml: &mut String) -> std::fmt::Result {
        let node = &self.nodes[id];
        let yes = |flag| if flag { "yes" } else { "no" };
        let (tag, attributes) = match node.kind {
            Kind::Empty => ("empty", String::new()),
            Kind::Invoke => ("invoke", "partnerLink='partner'".into()),
            Kind::Throw(fault) => ("throw", format!("faultName='my:fault{fault}'")),
            Kind::Rethrow => ("rethrow", String::new()),
            Kind::Exit => ("exit", String::new()),
            Kind::Compensate(None) => ("compensate", String::new()),
            Kind::Compensate(Some(target)) => ("compensateScope", format!("target='a{target}'")),
            Kind::Sequence => ("sequence", String::new()),
            Kind::Flow => ("flow", String::new()),
            Kind::If => ("if", String::new()),
            Kind::Pick => ("pick", String::new()),
            Kind::While => ("while", String::new()),
            Kind::RepeatUntil => ("repeatUntil", String::new()),
            Kind::ForEach { count, parallel, .. } => (
                "forEach",
                format!("parallel='{}' startCounterValue='1' finalCounterValue='{count}'", yes(parallel)),
            ),
            Kind::Scope { .. } if id == 0 => ("process", String::new()),
            Kind::Scope { isolated } => ("scope", format!("isolated='{}'", yes(isolated))),
        };
        // A container with a name is translated with two more steps.
        let is_nameless = matches!(node.kind, Kind::Sequence | Kind::Flow) && id.is_multiple_of(2);
        let name = if is_nameless { String::new() } else { format!("name='a{id}'") };
        writeln!(xml, "<{tag} {name} {attributes} suppressJoinFailure='{}'>", yes(node.suppresses))?;
        self.write_links(id, xml)?;
        if let Kind::ForEach { ends_early: true, .. } = node.kind {
            xml.push_str("<completionCondition><branches>$n</branches></completionCondition>");
        }
        for (at, &child) in node.children.iter().enumerate().filter(|(_, it)| !self.nodes[**it].is_implied) {
            let (wrapper, attributes) = match (&node.kind, self.nodes[child].part) {
                (Kind::If, _) if at + 1 == node.children.len() => ("else", String::new()),
                (Kind::If, _) if at > 0 => ("elseif", String::new()),
                (Kind::Pick, _) => (["onMessage", "onAlarm"][at], format!("name='on{child}'")),
                (_, Part::Event { repeats }) => {
                    (if repeats { "onEvent" } else { "onAlarm" }, format!("name='on{child}'"))
                }
                (_, Part::Catch(Some(fault))) => ("catch", format!("faultName='my:fault{fault}'")),
                (_, Part::Catch(None)) => ("catchAll", String::new()),
                (_, Part::Termination) => ("terminationHandler", String::new()),
                (_, Part::Compensation) => ("compensationHandler", String::new()),
                (_, Part::Body) => {
                    self.write(child, xml)?;
                    continue;
                }
            };
            let is_event = matches!(self.nodes[child].part, Part::Event { .. });
            let [open, close] = if is_event { ["<eventHandlers>", "</eventHandlers>"] } else { [""; 2] };
            writeln!(xml, "{open}<{wrapper} {attributes}>")?;
            self.write(child, xml)?;
            writeln!(xml, "</{wrapper}>{close}")?;
        }
        writeln!(xml, "</{tag}>")
    }

    fn write_links(&self, id: usize, xml: &mut String) -> std::fmt::Result {
        for (number, link) in self.links.iter().enumerate() {
            if link.flow == id {
                writeln!(xml, "<links><link name='l{number}'/></links>")?;
            }
            if link.source == id {
                let condition = if link.is_conditional { "transitionCondition='$c'" } else { "" };
                writeln!(xml, "<source linkName='l{number}' {condition}/>")?;
            }
            if link.target == id {
                writeln!(xml, "<target linkName='l{number}'/>")?;
            }
        }
        let Some(table) = self.nodes[id].join else { return Ok(()) };
        let incoming = self.incoming(id);
        xml.push_str("<joinCondition>false()");
        for row in (0..1 << incoming.len()).filter(|row| table >> row & 1 == 1) {
            xml.push_str(" or true()");
            for (at, link) in incoming.iter().enumerate() {
                write!(xml, " and {}($l{link})", if row >> at & 1 == 1 { "" } else { "not" })?;
            }
        }
        writeln!(xml, "</joinCondition>")
    }
}
