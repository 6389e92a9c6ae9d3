//! A smaller net in which an observer learns the same.
//!
//! Of a fragment without the secret, an observer learns two things only: that it has been entered, and that it
//! has not been left yet. So each fragment is replaced by a gadget that shows just that, however many tasks and
//! parallel branches it has. This is what keeps their interleavings out of the subset construction.

mod rules;
mod words;

use flowproof_index::{Id, IdVec};
use flowproof_net::{Arc, Arcs, Marking, PlaceId, TransitionId};
use hashbrown::HashMap;

use super::knowledge::Seen;
use super::sight::Sign;
use super::stage::net_of;
use super::watched::{Part, Wait, Watched};
use rules::Reducer;
use words::Words;

/// What a sign of the summary stands for.
#[derive(Clone, Copy)]
enum Meaning {
    /// A sign of the full net that is seen as it is.
    Same(Sign),
    /// A whole observation of a fragment, of this one sign.
    One(Sign, usize),
    /// The first sign in a fragment, after which more must follow.
    Opens(usize),
    /// A later sign, after which more must follow.
    Holds(usize),
    /// A later sign, after which the fragment may be left.
    Closes(usize),
}

pub struct Summary {
    pub watched: Watched,
    /// Pairs of signs that the real observer may not tell apart: one that enters a fragment anew, and one that goes
    /// on in it. Where both are possible, the observer of the summary may know more than the real one.
    pub look_alike: Vec<(Sign, Sign)>,
    meanings: IdVec<Sign, Meaning>,
    /// What each fragment can show.
    examples: Vec<Words>,
}

impl Summary {
    /// Summarises `full`, whose places hold at most `maxima`. The signs that are `kept` stay as they are.
    pub fn new(full: &Watched, maxima: &Marking, kept: impl Fn(Sign) -> bool) -> Self {
        let mut uses: HashMap<Sign, usize> = HashMap::new();
        full.parts.iter().filter_map(|part| part.sign).for_each(|sign| *uses.entry(sign).or_default() += 1);
        let pinned = |t: TransitionId| {
            let part = full.parts[t];
            part.is_secret || part.sign.is_some_and(|sign| uses[&sign] > 1 || kept(sign))
        };
        // A final marking that is not dead is told by its places, so they all have to stay.
        if !full.live_finals.is_empty() {
            let signs =
                full.parts.iter().filter_map(|part| part.sign).chain(full.waits.iter().map(|it| it.sign));
            let count = signs.map(|sign| sign.index() + 1).max().unwrap_or(0);
            let meanings = (0..count).map(Sign::from_index).map(Meaning::Same).collect();
            return Self { watched: full.clone(), look_alike: Vec::new(), meanings, examples: Vec::new() };
        }
        Writer::default().write(full, &Reducer::reduce(full, maxima, pinned))
    }

    /// The sign of the full net, if `seen` is seen as it is.
    pub fn original(&self, seen: Seen) -> Option<Seen> {
        match seen.map(|sign| self.meanings[sign]) {
            None => Some(None),
            Some(Meaning::Same(sign)) => Some(Some(sign)),
            Some(_) => None,
        }
    }

    /// Whether `seen` needs no more signs of any fragment than each of them surely has.
    pub fn is_plain(&self, seen: &[Seen]) -> bool {
        seen.iter().flatten().all(|&sign| !matches!(self.meanings[sign], Meaning::Holds(_)))
    }

    /// An observation of the full net that probably tells what `seen` tells in the summary.
    pub fn lift(&self, seen: &[Seen]) -> Vec<Seen> {
        let meanings: Vec<Meaning> = seen.iter().flatten().map(|&sign| self.meanings[sign]).collect();
        // Whether the next sign from a fragment belongs to the same pass through it.
        let goes_on = |fragment: usize, rest: &[Meaning]| {
            let next = rest.iter().find_map(|meaning| match *meaning {
                Meaning::One(_, it) | Meaning::Opens(it) if it == fragment => Some(false),
                Meaning::Holds(it) | Meaning::Closes(it) if it == fragment => Some(true),
                _ => None,
            });
            next == Some(true)
        };
        let (mut lifted, mut pending) = (Vec::new(), vec![&[][..]; self.examples.len()]);
        for (at, &meaning) in meanings.iter().enumerate() {
            match meaning {
                Meaning::Same(sign) => lifted.push(sign),
                Meaning::One(sign, fragment) if !goes_on(fragment, &meanings[at + 1..]) => lifted.push(sign),
                Meaning::One(_, fragment) | Meaning::Opens(fragment) => {
                    let Words { many, pause, .. } = &self.examples[fragment];
                    let pause = pause.as_ref().filter(|_| matches!(meaning, Meaning::Opens(_)));
                    let (begun, rest) = pause.map_or(many.split_at(1), |(begun, rest)| (begun, rest));
                    lifted.extend(begun);
                    pending[fragment] = rest;
                }
                Meaning::Closes(fragment) if !goes_on(fragment, &meanings[at + 1..]) => {
                    lifted.extend(std::mem::take(&mut pending[fragment]));
                }
                Meaning::Holds(fragment) if pending[fragment].len() > 1 => {
                    lifted.extend(pending[fragment].split_off_first());
                }
                Meaning::Holds(_) | Meaning::Closes(_) => {}
            }
        }
        lifted.into_iter().map(Some).chain(seen.last().filter(|last| last.is_none()).copied()).collect()
    }
}

/// Turns what the rules have left into a net.
#[derive(Default)]
struct Writer {
    initial: Marking,
    /// The place of the full net whose inhibitor and reset arcs each place has.
    models: IdVec<PlaceId, Option<PlaceId>>,
    arcs: IdVec<TransitionId, Arcs>,
    parts: IdVec<TransitionId, Part>,
    meanings: IdVec<Sign, Meaning>,
    same: HashMap<Sign, Sign>,
    examples: Vec<Words>,
    look_alike: Vec<(Sign, Sign)>,
}

impl Writer {
    fn write(mut self, full: &Watched, reducer: &Reducer) -> Summary {
        let places: IdVec<PlaceId, Option<PlaceId>> = (reducer.spots.entries())
            .map(|(place, spot)| spot.as_ref().map(|_| self.place(full.net.initial()[place], Some(place))))
            .collect();
        let moved = |arcs: &[Arc]| {
            arcs.iter().filter_map(|arc| Some(Arc { place: places[arc.place]?, ..*arc })).collect()
        };
        let mut firsts: IdVec<TransitionId, Vec<TransitionId>> =
            IdVec::filled(reducer.pieces.len(), Vec::new());
        for (id, piece) in reducer.pieces.entries().filter_map(|(id, piece)| Some((id, piece.as_ref()?))) {
            let arcs = Arcs {
                inputs: moved(&piece.arcs.inputs),
                outputs: moved(&piece.arcs.outputs),
                ..Arcs::default()
            };
            let part = |sign| Part { sign, choice: piece.choice, is_secret: full.parts[id].is_secret };
            firsts[id] = match &piece.words {
                None => {
                    let sign = full.parts[id].sign.map(|sign| self.same(sign));
                    vec![self.transition(arcs, part(sign))]
                }
                Some(words) => {
                    let mut entry = piece.arcs.inputs.iter().flat_map(|arc| &reducer.spots[arc.place]);
                    self.gadget(&arcs, words, entry.any(|spot| !spot.guards.resetters.is_empty()), part)
                }
            };
        }
        for (place, model) in self.models.entries() {
            let Some(spot) = model.and_then(|model| reducer.spots[model].as_ref()) else { continue };
            for &(id, weight) in &spot.guards.inhibited {
                firsts[id].iter().for_each(|&t| self.arcs[t].inhibitors.push(Arc { place, weight }));
            }
            for &t in spot.guards.resetters.iter().flat_map(|&id| &firsts[id]) {
                self.arcs[t].resets.push(place);
            }
        }
        let moved = |wait: &Wait| {
            let (step, resource) = (*firsts[wait.step].first()?, places[wait.resource]?);
            Some(Wait { step, resource, sign: self.same(wait.sign) })
        };
        let waits = full.waits.iter().filter_map(moved).collect();
        let watched = Watched {
            net: net_of(&self.initial, self.arcs),
            flag: places[full.flag].expect("the flag is never removed"),
            parts: self.parts,
            waits,
            resources: full.resources.iter().filter_map(|&place| places[place]).collect(),
            live_finals: Vec::new(),
        };
        Summary { watched, look_alike: self.look_alike, meanings: self.meanings, examples: self.examples }
    }

    fn place(&mut self, tokens: u32, model: Option<PlaceId>) -> PlaceId {
        self.models.push(model);
        self.initial.push(tokens)
    }

    fn transition(&mut self, arcs: Arcs, part: Part) -> TransitionId {
        self.parts.push(part);
        self.arcs.push(arcs)
    }

    fn same(&mut self, sign: Sign) -> Sign {
        *self.same.entry(sign).or_insert_with(|| self.meanings.push(Meaning::Same(sign)))
    }

    /// Adds the gadget for a fragment with these `arcs`, and gives the transitions that enter it.
    fn gadget(
        &mut self,
        arcs: &Arcs,
        words: &Words,
        is_cancellable: bool,
        part: impl Fn(Option<Sign>) -> Part,
    ) -> Vec<TransitionId> {
        let fragment = self.examples.len();
        self.examples.push(words.clone());
        let mut firsts = Vec::from_iter(words.skip.then(|| self.transition(arcs.clone(), part(None))));
        let one = words.one.map(|sign| self.meanings.push(Meaning::One(sign, fragment)));
        if words.many.is_empty() {
            firsts.extend(one.map(|_| self.transition(arcs.clone(), part(one))));
            return firsts;
        }
        let (entry, exit) = (arcs.inputs[0].place, arcs.outputs.first().map(|arc| arc.place));
        let inside = words.pause.as_ref().map(|_| self.place(0, self.models[entry]));
        // Where the observer cannot tell whether the fragment has been left.
        let maybe = if words.goes_on { Some(self.place(0, self.models[entry])) } else { exit };
        let [opens, holds, closes] = [Meaning::Opens, Meaning::Holds, Meaning::Closes]
            .map(|meaning| self.meanings.push(meaning(fragment)));
        firsts.extend(inside.map(|_| self.transition(Arcs::moving([entry], inside), part(Some(opens)))));
        firsts.extend(one.map(|_| self.transition(Arcs::moving([entry], maybe), part(one))));
        let mut add =
            |from, to, sign| _ = self.transition(Arcs::moving([from], to), Part { sign, ..Part::default() });
        let undecided = maybe.filter(|_| words.goes_on);
        undecided.into_iter().for_each(|from| add(from, exit, None));
        inside.into_iter().chain(undecided).for_each(|from| add(from, maybe, Some(closes)));
        // A sign from the middle says nothing new, unless the fragment might have been cancelled.
        for from in
            inside.filter(|_| is_cancellable).into_iter().chain(undecided.filter(|_| inside.is_some()))
        {
            add(from, inside, Some(holds));
        }
        self.look_alike.extend(one.into_iter().chain([opens]).map(|first| (first, closes)));
        firsts
    }
}
