//! The other files in which a call activity may find its process.

use std::path::Path;
use std::sync::OnceLock;

use hashbrown::HashMap;

use super::read;
use crate::{Format, Source};

/// The files in which a call activity may find its process.
#[derive(Default)]
pub struct Library<'a> {
    load: Option<Box<dyn Fn() -> Vec<Source> + Send + Sync + 'a>>,
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    sources: Vec<Source>,
    /// For each id of a process, the sources that define it.
    definers: HashMap<String, Vec<usize>>,
}

impl<'a> Library<'a> {
    /// A library that calls `load` once, when a callee is first missed in a model's own file.
    pub fn new(load: impl Fn() -> Vec<Source> + Send + Sync + 'a) -> Self {
        Self { load: Some(Box::new(load)), index: OnceLock::new() }
    }

    /// The file nearest to `caller` that defines the process `id`, and whether another is just as near.
    pub(super) fn find(&self, id: &str, caller: &str) -> Option<(&Source, bool)> {
        let index =
            self.index.get_or_init(|| Index::new(self.load.as_ref().map_or_else(Vec::new, |load| load())));
        let nearness = |source: &Source| {
            let parts = Path::new(source.name()).components().zip(Path::new(caller).components());
            parts.take_while(|(theirs, ours)| theirs == ours).count()
        };
        let candidates = index.definers.get(id)?.iter().map(|&at| &index.sources[at]);
        let nearest = candidates.clone().map(nearness).max()?;
        let best = candidates.filter(|source| nearness(source) == nearest);
        Some((best.clone().min_by_key(|source| source.name())?, best.count() > 1))
    }
}

impl Index {
    fn new(mut sources: Vec<Source>) -> Self {
        sources.retain(|source| source.format() == Format::Bpmn);
        let mut definers = HashMap::<_, Vec<_>>::new();
        for (at, source) in sources.iter().enumerate() {
            // A broken file defines nothing. It gets its error when it is checked itself.
            let Ok(document) = super::parse(source) else { continue };
            let processes = document.root().children().filter(|&it| read::is_process(it));
            for id in processes.filter(|&it| read::has_flow_nodes(it)).filter_map(|it| it.attribute("id")) {
                definers.entry(id.trim().to_owned()).or_default().push(at);
            }
        }
        Self { sources, definers }
    }
}
