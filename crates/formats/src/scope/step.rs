//! Transitions, and parts of them, in the terms of scopes.

use flowproof_model::{ElementId, TaskId, Tempo};
use flowproof_net::{PlaceId, Tokens};
use smallvec::SmallVec;

use super::RegionId;

/// One thing that a step needs or does. Tokens are taken first, then places are emptied, then tokens given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Link {
    Take(PlaceId),
    Give(PlaceId, Tokens),
    /// Needs a token and leaves it.
    Read(PlaceId),
    /// Needs the place empty.
    Unless(PlaceId),
    /// As `Read`, for a wait that the translation adds and that passes no information.
    PaceUntilMarked(PlaceId),
    /// As `Unless`, for a wait that the translation adds and that passes no information.
    PaceUntilEmpty(PlaceId),
    /// Empties the place.
    Clear(PlaceId),
    /// Empties the region and all regions in it.
    Cancel(RegionId),
    /// Needs the region to be idle, and forgets what it remembers, so that the next pass starts afresh.
    Complete(RegionId),
}

/// A transition, or a part that [`Step::and`] joins with others into one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub(crate) struct Step {
    pub links: SmallVec<[Link; 4]>,
    /// What a witness shows for it.
    pub element: Option<ElementId>,
    pub task: Option<TaskId>,
    /// If it decides something: the first tasks that follow from that.
    pub leads_to: Vec<TaskId>,
    /// The arrows that it takes out of a split.
    pub branches: Vec<ElementId>,
    /// Whether it waits for nothing but the one token that it takes, and takes no time.
    pub instant: bool,
    pub tempo: Tempo,
}

impl Step {
    pub fn taking(place: PlaceId) -> Self {
        Self::default().take(place)
    }

    pub fn giving(place: PlaceId) -> Self {
        Self::default().give(place)
    }

    pub fn reading(place: PlaceId) -> Self {
        Self::default().with(Link::Read(place))
    }

    pub fn with(mut self, link: Link) -> Self {
        self.links.push(link);
        self
    }

    pub fn take(self, place: PlaceId) -> Self {
        self.with(Link::Take(place))
    }

    pub fn give(self, place: PlaceId) -> Self {
        self.with(Link::Give(place, 1))
    }

    /// Leaves exactly one token on `place`, however many it had.
    pub fn set(self, place: PlaceId) -> Self {
        self.with(Link::Clear(place)).give(place)
    }

    /// Needs all `places` empty.
    pub fn unless(mut self, places: impl IntoIterator<Item = PlaceId>) -> Self {
        self.links.extend(places.into_iter().map(Link::Unless));
        self
    }

    pub fn showing(self, element: ElementId) -> Self {
        Self { element: Some(element), ..self }
    }

    pub fn leading_to(self, leads_to: Vec<TaskId>) -> Self {
        Self { leads_to, ..self }
    }

    pub fn instant(self) -> Self {
        Self { instant: true, ..self }
    }

    pub fn timed(self, tempo: Tempo) -> Self {
        Self { tempo, ..self }
    }

    /// Both in one transition. Where both name an element, a task or a tempo, this one's stands.
    pub fn and(mut self, other: &Self) -> Self {
        self.links.extend_from_slice(&other.links);
        self.element = self.element.or(other.element);
        self.task = self.task.or(other.task);
        if self.tempo == Tempo::Usual {
            self.tempo = other.tempo.clone();
        }
        self.leads_to.extend_from_slice(&other.leads_to);
        self.branches.extend_from_slice(&other.branches);
        self
    }

    /// The places whose tokens it moves on or that it acts on behalf of.
    pub fn sources(&self) -> impl Iterator<Item = PlaceId> + Clone {
        self.links.iter().filter_map(|link| match *link {
            Link::Take(place) | Link::Read(place) => Some(place),
            _ => None,
        })
    }

    /// The places that it gives tokens to.
    pub fn targets(&self) -> impl Iterator<Item = PlaceId> {
        self.links.iter().filter_map(|link| match *link {
            Link::Give(place, _) => Some(place),
            _ => None,
        })
    }

    pub(super) fn paced_by(&self) -> impl Iterator<Item = PlaceId> {
        self.links.iter().filter_map(|link| match *link {
            Link::PaceUntilMarked(place) | Link::PaceUntilEmpty(place) => Some(place),
            _ => None,
        })
    }
}
