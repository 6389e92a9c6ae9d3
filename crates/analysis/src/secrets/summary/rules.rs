//! Merging transitions into fragments with one entry and one exit.
//!
//! A token that enters a fragment can always leave it, and nothing outside depends on where inside it is: all the
//! places of a fragment are safe, inhibit the same transitions and are emptied by the same.

use flowproof_index::{Id, IdVec};
use flowproof_net::{Arc, Arcs, Marking, PlaceId, Tokens, TransitionId};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::words::Words;
use crate::secrets::sight::Choice;
use crate::secrets::watched::Watched;

/// A transition, or a fragment.
#[derive(Clone)]
pub struct Piece {
    /// Its inputs and outputs. The other arcs are kept at the places.
    pub arcs: Arcs,
    /// `None` if it must stay as it is.
    pub words: Option<Words>,
    /// The decision that its first step is an option of.
    pub choice: Option<Choice>,
    /// How many inhibitor and reset arcs it has.
    guards: usize,
}

/// The transitions that look at a place without taking from it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Guards {
    pub inhibited: Vec<(TransitionId, Tokens)>,
    pub resetters: Vec<TransitionId>,
}

#[derive(Clone, Default)]
pub struct Spot {
    pub guards: Guards,
    producers: Vec<TransitionId>,
    consumers: Vec<TransitionId>,
    is_safe: bool,
    starts_empty: bool,
}

/// A piece that takes one token and gives at most one.
#[derive(Clone, Copy)]
struct Edge {
    id: TransitionId,
    from: PlaceId,
    to: Option<PlaceId>,
}

pub struct Reducer {
    pub pieces: IdVec<TransitionId, Option<Piece>>,
    pub spots: IdVec<PlaceId, Option<Spot>>,
}

impl Reducer {
    /// Reduces `watched`, whose places but the flag hold at most `maxima`, and leaves the `pinned` transitions alone.
    pub fn reduce(watched: &Watched, maxima: &Marking, pinned: impl Fn(TransitionId) -> bool) -> Self {
        let net = &watched.net;
        let most = |place: PlaceId| maxima.get(place.index()).copied().unwrap_or(Tokens::MAX);
        let is_alive = |&t: &TransitionId| net.inputs(t).iter().all(|arc| arc.weight <= most(arc.place));
        let is_read = |place| {
            place == watched.flag
                || most(place) > 0 && net.consumers(place).iter().chain(net.inhibited_by(place)).any(is_alive)
        };
        let spot = |place| Spot {
            is_safe: most(place) == 1,
            starts_empty: net.initial()[place] == 0,
            ..Spot::default()
        };
        let mut reducer = Self {
            pieces: IdVec::filled(net.transitions().len(), None),
            spots: net.places().map(|place| is_read(place).then(|| spot(place))).collect(),
        };
        for t in net.transitions().filter(is_alive) {
            let (mut arcs, part, mut guards) = (net.arcs(t), watched.parts[t], 0);
            for Arc { place, weight } in std::mem::take(&mut arcs.inhibitors) {
                if let Some(spot) = reducer.spots[place].as_mut().filter(|_| weight <= most(place)) {
                    spot.guards.inhibited.push((t, weight));
                    guards += 1;
                }
            }
            for place in std::mem::take(&mut arcs.resets) {
                if let Some(spot) = &mut reducer.spots[place] {
                    spot.guards.resetters.push(t);
                    guards += 1;
                }
            }
            arcs.outputs.retain(|arc| reducer.spots[arc.place].is_some());
            let words = (!pinned(t)).then(|| Words::of(part.sign));
            reducer.put(t, Piece { arcs, words, choice: part.choice, guards });
        }
        while reducer.pass() {}
        reducer
    }

    fn pass(&mut self) -> bool {
        let mut changed = false;
        for place in self.spots.ids() {
            for rule in [Self::choice, Self::self_loop, Self::back_edge, Self::series, Self::scope] {
                while self.spots[place].is_some() && rule(self, place).is_some() {
                    changed = true;
                }
            }
        }
        self.parallel() | changed
    }

    fn spot(&self, place: PlaceId) -> &Spot {
        self.spots[place].as_ref().expect("no arc leads to a place that is gone")
    }

    fn put(&mut self, id: TransitionId, piece: Piece) {
        let add = |list: &mut Vec<_>| list.insert(list.partition_point(|&it| it < id), id);
        for arc in &piece.arcs.inputs {
            self.spots[arc.place].iter_mut().for_each(|spot| add(&mut spot.consumers));
        }
        for arc in &piece.arcs.outputs {
            self.spots[arc.place].iter_mut().for_each(|spot| add(&mut spot.producers));
        }
        self.pieces[id] = Some(piece);
    }

    /// Removes a piece that is free to merge.
    fn take(&mut self, id: TransitionId) -> (Words, Option<Choice>) {
        let piece = self.pieces[id].take().expect("it was just looked at");
        for arc in piece.arcs.inputs.iter().chain(&piece.arcs.outputs) {
            if let Some(spot) = &mut self.spots[arc.place] {
                [&mut spot.consumers, &mut spot.producers]
                    .into_iter()
                    .for_each(|list| list.retain(|&it| it != id));
            }
        }
        (piece.words.expect("it is not pinned"), piece.choice)
    }

    fn put_edge(&mut self, Edge { id, from, to }: Edge, words: Words, choice: Option<Choice>) {
        self.put(id, Piece { arcs: Arcs::moving([from], to), words: Some(words), choice, guards: 0 });
    }

    fn remove(&mut self, place: PlaceId) {
        let Some(Spot { guards, producers, consumers, .. }) = self.spots[place].take() else { return };
        for t in guards.inhibited.iter().map(|it| it.0).chain(guards.resetters) {
            self.pieces[t].iter_mut().for_each(|piece| piece.guards -= 1);
        }
        for t in producers.into_iter().chain(consumers) {
            if let Some(Piece { arcs, .. }) = &mut self.pieces[t] {
                [&mut arcs.inputs, &mut arcs.outputs]
                    .into_iter()
                    .for_each(|side| side.retain(|arc| arc.place != place));
            }
        }
    }

    /// The one place that a free piece with `guards` takes from, and its outputs, all safe.
    fn shape(&self, id: TransitionId, guards: usize) -> Option<(PlaceId, &[Arc])> {
        let piece =
            self.pieces[id].as_ref().filter(|piece| piece.words.is_some() && piece.guards == guards)?;
        let Arcs { inputs, outputs, .. } = &piece.arcs;
        let is_simple =
            inputs.iter().chain(outputs).all(|arc| arc.weight == 1 && self.spot(arc.place).is_safe);
        (is_simple && inputs.len() == 1).then(|| (inputs[0].place, &outputs[..]))
    }

    fn guarded_edge(&self, id: TransitionId, guards: usize) -> Option<Edge> {
        let (from, outputs) = self.shape(id, guards).filter(|(_, outputs)| outputs.len() <= 1)?;
        let to = outputs.first().map(|arc| arc.place);
        to.is_none_or(|to| self.spot(to).guards == self.spot(from).guards).then_some(Edge { id, from, to })
    }

    fn edge(&self, id: TransitionId) -> Option<Edge> {
        self.guarded_edge(id, 0)
    }

    fn only(&self, list: &[TransitionId]) -> Option<Edge> {
        self.edge(*list.first().filter(|_| list.len() == 1)?)
    }

    /// Two edges that leave `place` for the same target.
    fn choice(&mut self, place: PlaceId) -> Option<()> {
        let consumers = &self.spot(place).consumers;
        // A decision matters only as long as its options lead different ways.
        let is_whole = consumers.len() == 2;
        let choice =
            |edge: &Edge| self.pieces[edge.id].as_ref().and_then(|it| it.choice).filter(|_| !is_whole);
        let mut seen = HashMap::new();
        let mut edges = consumers.iter().filter_map(|&id| self.edge(id));
        let (a, b) = edges.find_map(|edge| Some((seen.insert((edge.to, choice(&edge)), edge)?, edge)))?;
        let choice = choice(&a);
        let words = self.take(a.id).0.or(&self.take(b.id).0);
        self.put_edge(a, words, choice);
        Some(())
    }

    /// The edges of a place that has just two, first the one for which `is_first` holds.
    fn two_exits(&self, place: PlaceId, is_first: impl Fn(Edge) -> bool) -> Option<(Edge, Edge)> {
        let [a, b] = self.spot(place).consumers[..] else { return None };
        let (a, b) = (self.edge(a)?, self.edge(b)?);
        [(a, b), (b, a)].into_iter().find(|&(first, second)| is_first(first) && !is_first(second))
    }

    /// An edge from `place` to itself, and one way out.
    fn self_loop(&mut self, place: PlaceId) -> Option<()> {
        let (again, exit) = self.two_exits(place, |edge| edge.to == Some(place))?;
        let words = self.take(again.id).0.repeated().then(&self.take(exit.id).0);
        self.put_edge(exit, words, None);
        Some(())
    }

    /// A body that leads to `place`, an edge back to before the body, and one way out.
    fn back_edge(&mut self, place: PlaceId) -> Option<()> {
        let body = self.only(&self.spot(place).producers)?;
        self.only(&self.spot(body.from).consumers).filter(|_| self.spot(place).starts_empty)?;
        let (back, exit) = self.two_exits(place, |edge| edge.to == Some(body.from))?;
        let once = self.take(body.id).0;
        let words = once.then(&self.take(back.id).0.then(&once).repeated());
        self.put_edge(body, words, None);
        self.pieces[exit.id].iter_mut().for_each(|piece| piece.choice = None);
        Some(())
    }

    /// One edge into `place` and one out of it.
    fn series(&mut self, place: PlaceId) -> Option<()> {
        let spot = Some(self.spot(place)).filter(|spot| spot.starts_empty)?;
        let (first, second) = (self.only(&spot.producers)?, self.only(&spot.consumers)?);
        (first.id != second.id).then_some(())?;
        let (words, choice) = self.take(first.id);
        let words = words.then(&self.take(second.id).0);
        self.remove(place);
        self.put_edge(Edge { to: second.to, ..first }, words, choice);
        Some(())
    }

    /// A scope whose inside has become one edge from `place`, which keeps its exit from firing.
    fn scope(&mut self, place: PlaceId) -> Option<()> {
        let inner = Some(self.spot(place)).filter(|spot| spot.starts_empty)?;
        let body = self.only(&inner.consumers).filter(|edge| edge.to.is_none())?;
        let [entry] = inner.producers[..] else { return None };
        let (from, [a, b]) = self.shape(entry, 0)? else { return None };
        let running = if a.place == place { b.place } else { a.place };
        let outer = Some(self.spot(running)).filter(|it| it.starts_empty && it.producers.len() == 1)?;
        let [exit] = outer.consumers[..] else { return None };
        let exit = self.guarded_edge(exit, 1).filter(|exit| exit.id != entry)?;
        let fits = outer.guards == self.spot(from).guards
            && inner.guards.resetters == outer.guards.resetters
            && inner.guards.inhibited.contains(&(exit.id, 1))
            && inner.guards.inhibited.iter().all(|it| it.0 == exit.id || outer.guards.inhibited.contains(it));
        fits.then_some(())?;
        let (words, choice) = self.take(entry);
        let words = words.then(&self.take(body.id).0).then(&self.take(exit.id).0);
        [place, running].into_iter().for_each(|place| self.remove(place));
        self.put_edge(Edge { id: entry, from, to: exit.to }, words, choice);
        Some(())
    }

    /// Branches that begin together and end together. A branch is an edge, or a bare place.
    fn parallel(&mut self) -> bool {
        let is_inner = |spot: &&Spot| spot.is_safe && spot.starts_empty;
        let (mut firsts, mut twins) = (HashMap::new(), Vec::new());
        let edges =
            self.pieces.ids().filter_map(|id| self.edge(id)).filter(|edge| edge.to != Some(edge.from));
        let mut ends = Vec::new();
        for edge in edges {
            let from = Some(self.spot(edge.from)).filter(is_inner).filter(|it| it.consumers.len() == 1);
            let to =
                edge.to.map(|to| Some(self.spot(to)).filter(is_inner).filter(|it| it.producers.len() == 1));
            let Some(from) = from.filter(|_| !matches!(to, Some(None))) else { continue };
            match firsts.entry((&from.producers, to.flatten().map(|to| &to.consumers), &from.guards)) {
                Entry::Vacant(entry) => _ = entry.insert(edge),
                Entry::Occupied(entry) => twins.push((*entry.get(), edge)),
            }
            ends.extend(edge.to.into_iter().chain([edge.from]));
        }
        let is_bare_twin = |place: &PlaceId| {
            let spot = self.spots[*place].as_ref().filter(is_inner);
            spot.is_some_and(|it| firsts.contains_key(&(&it.producers, Some(&it.consumers), &it.guards)))
        };
        let bare: Vec<_> = self.spots.ids().filter(is_bare_twin).filter(|it| !ends.contains(it)).collect();
        drop(firsts);
        for &(kept, twin) in &twins {
            let words = self.take(kept.id).0.beside(&self.take(twin.id).0);
            twin.to.into_iter().chain([twin.from]).for_each(|place| self.remove(place));
            self.put_edge(kept, words, None);
        }
        bare.iter().for_each(|&place| self.remove(place));
        !twins.is_empty() || !bare.is_empty()
    }
}
