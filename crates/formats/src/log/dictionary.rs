//! Gives each name, case and set of a log a small id.

use std::hash::{BuildHasher, Hash};

use flowproof_index::{Id, IdVec, Interner};
use flowproof_model::log::{CaseId, Name, Strings};
use flowproof_model::name::{compose, fold};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

/// Shorter names keep their letter case: `a` and `A` are often two activities.
const SHORTEST_FOLDED: usize = 3;

/// Names, of which spellings that differ only in letter case or white space are one.
pub(super) struct Names<I> {
    pub names: IdVec<I, Name>,
    by_spelling: HashMap<String, I>,
    by_fold: HashMap<String, I>,
    /// The first spelling that differed in letter case from an earlier one.
    pub respelled: Option<(I, String)>,
}

impl<I: Id> Names<I> {
    pub fn new() -> Self {
        Self { names: IdVec::new(), by_spelling: HashMap::new(), by_fold: HashMap::new(), respelled: None }
    }

    #[inline]
    pub fn id(&mut self, spelling: &str, line: u32) -> I {
        self.by_spelling.get(spelling).copied().unwrap_or_else(|| self.add(spelling, line))
    }

    #[cold]
    fn add(&mut self, spelling: &str, line: u32) -> I {
        let text = compose(spelling);
        let key = if text.chars().count() < SHORTEST_FOLDED { text.clone() } else { fold(&text) };
        let id =
            *self.by_fold.entry(key).or_insert_with(|| self.names.push(Name { text: text.clone(), line }));
        if self.names[id].text != text {
            self.respelled.get_or_insert((id, text));
        }
        self.by_spelling.insert(spelling.to_owned(), id);
        id
    }
}

/// Sets, of which the empty one has the first id.
pub(super) struct Sets<I, T> {
    pub rows: Interner<I, T>,
}

impl<I: Id, T: Copy + Ord + Hash> Sets<I, T> {
    pub fn new() -> Self {
        let mut rows = Interner::default();
        rows.intern(&[]);
        Self { rows }
    }

    /// The id of the set of `members`, which is left empty.
    #[inline]
    pub fn take(&mut self, members: &mut Vec<T>) -> I {
        if members.is_empty() {
            return I::from_index(0);
        }
        members.sort_unstable();
        members.dedup();
        let id = self.rows.intern(members);
        members.clear();
        id
    }
}

/// The names of cases. There may be millions, so each is stored once.
#[derive(Default)]
pub(super) struct CaseNames {
    pub names: Strings,
    ids: HashTable<CaseId>,
    hasher: DefaultHashBuilder,
    last: Option<CaseId>,
}

impl CaseNames {
    pub fn id(&mut self, name: &str) -> CaseId {
        let Self { names, ids, hasher, last } = self;
        if let Some(last) = last.filter(|last| names.get(last.index()) == name) {
            return last;
        }
        let hash = hasher.hash_one(name);
        let id = ids.find(hash, |id| names.get(id.index()) == name).copied().unwrap_or_else(|| {
            let id = CaseId::from_index(names.push(name));
            *ids.insert_unique(hash, id, |id| hasher.hash_one(names.get(id.index()))).get()
        });
        *last.insert(id)
    }

    /// How many names [`Self::id`] has seen.
    pub fn count(&self) -> usize {
        self.ids.len()
    }
}
