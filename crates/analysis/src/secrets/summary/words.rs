//! All that matters of the observations that a fragment can produce on its way from entry to exit.

use crate::secrets::sight::Sign;

#[derive(Clone, Debug)]
pub struct Words {
    /// Whether it can be passed unseen.
    pub skip: bool,
    /// An observation of one sign.
    pub one: Option<Sign>,
    /// A longer observation, or nothing if there is none.
    pub many: Vec<Sign>,
    /// Whether more may follow an observation that could be complete.
    pub goes_on: bool,
    /// An observation that is surely incomplete, and what completes it.
    pub pause: Option<Pause>,
}

pub type Pause = (Vec<Sign>, Vec<Sign>);

impl Words {
    pub fn of(sign: Option<Sign>) -> Self {
        Self { skip: sign.is_none(), one: sign, many: Vec::new(), goes_on: false, pause: None }
    }

    fn shows(&self) -> bool {
        self.one.is_some() || !self.many.is_empty()
    }

    /// The shortest observation that is not empty; nothing if there is none.
    fn shortest(&self) -> &[Sign] {
        if self.one.is_some() { self.one.as_slice() } else { &self.many }
    }

    /// The shortest complete observation.
    fn least(&self) -> &[Sign] {
        if self.skip { &[] } else { self.shortest() }
    }

    pub fn then(&self, next: &Self) -> Self {
        let pauses = [
            self.pause.as_ref().map(|(begun, rest)| (begun.clone(), [rest, next.least()].concat())),
            (self.shows() && !next.skip).then(|| (self.shortest().to_vec(), next.shortest().to_vec())),
            next.pause.as_ref().map(|(begun, rest)| ([self.least(), begun].concat(), rest.clone())),
        ];
        let both = (self.shows() && next.shows()).then(|| [self.shortest(), next.shortest()].concat());
        let alone = [(self, next), (next, self)].map(|(shown, other)| other.skip.then(|| shown.many.clone()));
        Self {
            skip: self.skip && next.skip,
            one: self.one.filter(|_| next.skip).or(next.one.filter(|_| self.skip)),
            many: shortest(alone.into_iter().chain([both]).flatten()),
            goes_on: next.goes_on || next.skip && (self.goes_on || self.shows() && next.shows()),
            pause: earliest(pauses),
        }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self {
            skip: self.skip || other.skip,
            one: self.one.or(other.one),
            many: shortest([self.many.clone(), other.many.clone()]),
            goes_on: self.goes_on || other.goes_on,
            pause: earliest([self.pause.clone(), other.pause.clone()]),
        }
    }

    pub fn beside(&self, other: &Self) -> Self {
        self.then(other).or(&other.then(self))
    }

    /// Any number of times.
    pub fn repeated(&self) -> Self {
        let many = shortest([self.many.clone(), self.shortest().repeat(2)]);
        Self { skip: true, one: self.one, many, goes_on: self.shows(), pause: self.pause.clone() }
    }
}

fn shortest(words: impl IntoIterator<Item = Vec<Sign>>) -> Vec<Sign> {
    words.into_iter().filter(|word| !word.is_empty()).min_by_key(Vec::len).unwrap_or_default()
}

fn earliest(pauses: impl IntoIterator<Item = Option<Pause>>) -> Option<Pause> {
    pauses.into_iter().flatten().min_by_key(|(begun, rest)| (begun.len(), rest.len()))
}
