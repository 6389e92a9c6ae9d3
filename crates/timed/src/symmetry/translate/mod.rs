//! From a network and its queries to [`Terms`]. Whatever may be reordered without effect becomes a set.

mod code;

use super::sorts::{Shape, SortId, Sorts};
use super::terms::{Head, Label, Point, TermId, Terms};
use crate::independence::{Footprint, Footprints, Meeting};
use crate::model::{Action, Edge, Network, Process, Quantity, Query, Storage, Type, VariableId};
use crate::program::{ArcId, Program};

pub(super) struct Translation {
    pub terms: Terms,
    /// By position in [`Program::arcs`].
    pub edges: Vec<TermId>,
    /// By variable.
    pub shapes: Vec<Shape>,
}

struct Translator<'a> {
    network: &'a Network,
    terms: Terms,
    sorts: Sorts,
    shapes: Vec<Shape>,
    /// Their sorts are known only at the end.
    constants: Vec<(TermId, SortId, i64)>,
    /// How many operations that can fail or have an effect have been translated.
    hazards: usize,
}

pub(super) fn translate(program: &Program<'_>, queries: &[&Query]) -> Translation {
    let network = program.network;
    let mut sorts = Sorts::new();
    let shapes = network.variables.iter().map(|variable| sorts.shape_of(&variable.ty)).collect();
    let mut it =
        Translator { network, terms: Terms::default(), sorts, shapes, constants: Vec::new(), hazards: 0 };

    let (mut edges, mut facts, mut risky) = (Vec::new(), Vec::new(), Vec::new());
    for (number, process) in network.processes.iter().enumerate() {
        facts.push(it.process(number, process));
        for edge in &process.edges {
            let (term, guard_can_fail) = it.edge(number, edge);
            edges.push(term);
            risky.push(guard_can_fail);
        }
    }
    facts.extend(&edges);
    facts.extend((0..network.functions.len()).map(|number| it.function(number)));
    facts.extend(queries.iter().map(|query| it.query(query)));
    let priorities = network.channel_priorities.iter().map(|(place, priority)| {
        let channel = it.place(place).0;
        it.list(("priority", (*priority).into()), &[channel])
    });
    let priorities: Vec<_> = priorities.collect();
    facts.push(it.list(("priorities", 0), &priorities));
    facts.extend(it.meetings(program, &risky));
    let values: Vec<_> =
        (0..network.variables.len()).map(|number| it.lasting_value(VariableId::new(number))).collect();

    let Translator { sorts, shapes, .. } = &mut it;
    shapes.iter_mut().for_each(|shape| shape.for_each_sort(&mut |sort| *sort = sorts.resolve(*sort)));
    for (term, sort, value) in std::mem::take(&mut it.constants) {
        let sort = it.sorts.resolve(sort);
        if sort != Sorts::RIGID {
            it.terms.heads[term.index()] = Head::Point(it.terms.id_of(Point::Identity(sort, value)));
        }
    }
    for (number, (variable, value)) in network.variables.iter().zip(values).enumerate() {
        let parts = [it.point(Point::Variable(number)), it.ty(&variable.ty), value];
        facts.push(it.list(("variable", variable.storage as i64), &parts));
    }
    it.terms.add(Head::Set(("network", 0)), &facts);
    Translation { terms: it.terms, edges, shapes: it.shapes }
}

impl<'a> Translator<'a> {
    fn list(&mut self, label: Label, parts: &[TermId]) -> TermId {
        self.terms.add(Head::List(label), parts)
    }

    fn number(&mut self, value: impl TryInto<i64>) -> TermId {
        self.list(("number", value.try_into().unwrap_or(i64::MAX)), &[])
    }

    fn point(&mut self, point: Point) -> TermId {
        let id = self.terms.id_of(point);
        self.terms.add(Head::Point(id), &[])
    }

    fn constant(&mut self, sort: SortId, value: i64) -> TermId {
        let term = self.number(value);
        self.constants.push((term, sort, value));
        term
    }

    fn each<T>(
        &mut self,
        label: Label,
        items: impl IntoIterator<Item = T>,
        mut one: impl FnMut(&mut Self, T) -> TermId,
    ) -> TermId {
        let parts: Vec<_> = items.into_iter().map(|item| one(self, item)).collect();
        self.list(label, &parts)
    }

    /// Like [`Self::each`], for parts that commute unless one can fail or has an effect.
    fn any_order<T>(
        &mut self,
        label: Label,
        items: impl IntoIterator<Item = T>,
        one: impl FnMut(&mut Self, T) -> TermId,
    ) -> TermId {
        let hazards = self.hazards;
        let term = self.each(label, items, one);
        if self.hazards == hazards {
            self.terms.heads[term.index()] = Head::Set(label);
        }
        term
    }

    fn ty(&mut self, ty: &Type) -> TermId {
        match ty {
            Type::Int(min, max) => self.each(("int", 0), [*min, *max], Self::number),
            Type::Bool => self.list(("bool", 0), &[]),
            Type::Clock => self.list(("clock", 0), &[]),
            Type::Channel(kind) => self.each(("channel", 0), [kind.broadcast, kind.urgent], Self::number),
            Type::Array { element, first, length } => {
                let parts = [self.number(*length), self.ty(element)];
                self.list(("array", (*first).into()), &parts)
            }
            Type::Record(fields) => self.each(("record", 0), fields, |it, (_, ty)| it.ty(ty)),
        }
    }

    /// A local's first value counts only where a statement gives it that.
    fn lasting_value(&mut self, id: VariableId) -> TermId {
        let lasts = !matches!(self.network.variable(id).storage, Storage::Local | Storage::Reference);
        if lasts { self.initial_value(id) } else { self.number(0) }
    }

    fn initial_value(&mut self, id: VariableId) -> TermId {
        let (variable, shape) = (self.network.variable(id), self.shapes[id.index()].clone());
        self.value(&variable.ty, &shape, &mut variable.initial_values().into_iter())
    }

    fn value(&mut self, ty: &Type, shape: &Shape, scalars: &mut dyn Iterator<Item = i32>) -> TermId {
        match (ty, shape) {
            (Type::Array { element, first, length }, Shape::Array(sort, inner)) => {
                self.any_order(("elements", 0), (i64::from(*first)..).take(*length), |it, index| {
                    let parts = [it.constant(*sort, index), it.value(element, inner, scalars)];
                    it.list(("element", 0), &parts)
                })
            }
            (Type::Record(fields), Shape::Record(shapes)) => {
                self.each(("fields", 0), fields.iter().zip(shapes), |it, ((_, ty), shape)| {
                    it.value(ty, shape, scalars)
                })
            }
            _ => self.constant(shape.sort(), scalars.next().unwrap_or(0).into()),
        }
    }

    fn process(&mut self, number: usize, process: &'a Process) -> TermId {
        let locations = self.each(("locations", 0), &process.locations, |it, location| {
            let rates = it.each(("rates", 0), &location.rates, |it, (clock, rate)| {
                let parts = [it.place(clock).0, it.rigid(rate)];
                it.list(("rate", 0), &parts)
            });
            let parts = [it.condition(&location.invariant), rates];
            it.list(("location", location.urgency as i64), &parts)
        });
        let initial = self.each(("initial", 0), process.initial.iter().map(|at| at.index()), Self::number);
        let parts = [self.point(Point::Process(number)), initial, locations];
        self.list(("process", process.priority.into()), &parts)
    }

    /// Also says whether its guard can fail.
    fn edge(&mut self, process: usize, edge: &'a Edge) -> (TermId, bool) {
        let hazards = self.hazards;
        let guard = self.condition(&edge.guard);
        let can_fail = self.hazards > hazards;
        let (kind, action) = match &edge.action {
            Action::Internal => ("internal edge", self.number(0)),
            Action::Send(channel) => ("sending edge", self.place(channel).0),
            Action::Receive(channel) => ("receiving edge", self.place(channel).0),
            Action::Event(event) => ("event edge", self.point(Point::Event(event.index()))),
        };
        let ends = self.each(("ends", 0), [edge.source.index(), edge.target.index()], Self::number);
        let parts =
            [self.point(Point::Process(process)), ends, guard, action, self.block(&edge.update, None)];
        (self.list((kind, 0), &parts), can_fail)
    }

    /// The vectors, and the broadcasts whose receivers' order matters. `risky` is by arc.
    fn meetings(&mut self, program: &Program<'_>, risky: &[bool]) -> Vec<TermId> {
        let footprints = Footprints::new(program);
        let commute = |groups: &[&[ArcId]]| {
            let mut earlier = Footprint::default();
            groups.iter().all(|arcs| {
                let own = Footprint::union(
                    &arcs.iter().map(|&arc| footprints.of_update(program.arc(arc))).collect::<Vec<_>>(),
                );
                let free = !own.conflicts_with(&earlier);
                earlier = Footprint::union([&earlier, &own]);
                free
            })
        };
        let mut facts = Vec::new();
        for channel in program.channels.iter().filter(|channel| channel.broadcast) {
            let process = |arc: ArcId| program.arc(arc).process;
            let groups: Vec<_> = channel.receivers.chunk_by(|&a, &b| process(a) == process(b)).collect();
            if !commute(&groups) {
                facts.push(
                    self.each(("receivers", 0), groups, |it, arcs| {
                        it.point(Point::Process(process(arcs[0])))
                    }),
                );
            }
        }
        for (vector, meeting) in
            self.network.vectors.iter().zip(&Meeting::all(program)[program.channels.len()..])
        {
            let term = self.each(("vector", 0), vector, |it, part| {
                let parts = [
                    it.point(Point::Process(part.process.index())),
                    it.point(Point::Event(part.event.index())),
                ];
                it.list(("participant", part.weak.into()), &parts)
            });
            let groups: Vec<_> = meeting.sides.iter().map(|side| &side.arcs[..]).collect();
            if commute(&groups) && !meeting.arcs().any(|arc| risky[arc.index()]) {
                self.terms.heads[term.index()] = Head::Set(("vector", 0));
            }
            facts.push(term);
        }
        facts
    }

    fn function(&mut self, number: usize) -> TermId {
        let function = &self.network.functions[number];
        let variables = function.parameters.iter().chain(&function.result);
        let parts = [
            self.point(Point::Function(number)),
            self.each(("parameters", function.parameters.len() as i64), variables, |it, id| {
                it.point(Point::Variable(id.index()))
            }),
            self.block(&function.body, function.result),
        ];
        self.list(("function", 0), &parts)
    }

    fn query(&mut self, query: &'a Query) -> TermId {
        let (kind, conditions, quantities) = match query {
            Query::Possibly(p) => (("E<>", 0), vec![p], &[][..]),
            Query::Invariantly(p) => (("A[]", 0), vec![p], &[][..]),
            Query::PotentiallyAlways(p) => (("E[]", 0), vec![p], &[][..]),
            Query::Eventually(p) => (("A<>", 0), vec![p], &[][..]),
            Query::LeadsTo(p, q) => (("-->", 0), vec![p, q], &[][..]),
            Query::Extreme(objective, p, quantities) => {
                (("extreme", *objective as i64), vec![p], &quantities[..])
            }
        };
        let quantities = self.each(("quantities", 0), quantities, |it, quantity| match quantity {
            Quantity::Data(expr) => it.rigid(expr),
            Quantity::Clock(clock) => it.place(clock).0,
        });
        // Each query has an answer of its own, so none may be mapped onto another.
        let parts = [
            self.number(self.terms.heads.len()),
            self.each(("conditions", 0), conditions, Self::condition),
            quantities,
        ];
        self.list(kind, &parts)
    }
}
