//! Static analysis of which transitions commute, and the two reductions that rest on it.

mod footprint;
mod stubborn;
mod timelines;

pub(crate) use footprint::{Footprint, Footprints};
pub(crate) use stubborn::Stubborn;
pub(crate) use timelines::Timelines;

use crate::program::{ArcId, Program};

/// The edges that may be taken together on one channel or by one vector.
pub(crate) struct Meeting {
    pub sides: Vec<Side>,
    pub urgent: bool,
}

/// The senders, the receivers, or one participant's edges.
pub(crate) struct Side {
    pub arcs: Vec<ArcId>,
    /// They join if they can, so a transition also depends on those that stay out.
    pub weak: bool,
}

impl Meeting {
    pub fn all(program: &Program<'_>) -> Vec<Self> {
        let channels = program.channels.iter().zip(&program.layout.channels).map(|(channel, kind)| Self {
            sides: vec![
                Side { arcs: channel.senders.clone(), weak: false },
                Side { arcs: channel.receivers.clone(), weak: channel.broadcast },
            ],
            urgent: kind.urgent,
        });
        let vectors = program.vectors.iter().map(|parts| Self {
            sides: parts.iter().map(|part| Side { arcs: part.arcs.concat(), weak: part.weak }).collect(),
            urgent: false,
        });
        channels.chain(vectors).collect()
    }

    pub fn arcs(&self) -> impl Iterator<Item = ArcId> {
        self.sides.iter().flat_map(|side| &side.arcs).copied()
    }

    pub fn weak_arcs(&self) -> impl Iterator<Item = ArcId> {
        self.sides.iter().filter(|side| side.weak).flat_map(|side| &side.arcs).copied()
    }
}
