//! The manual's page for each kind of finding.

use include_dir::{Dir, include_dir};

static PAGES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/docs/rules");

/// What a rule means, what causes it and how it is repaired.
#[derive(Clone, Copy, Debug)]
pub struct RulePage {
    /// The id that findings give as their `rule`.
    pub id: &'static str,
    /// The whole page.
    pub markdown: &'static str,
}

impl RulePage {
    /// The rule in one sentence.
    pub fn summary(self) -> &'static str {
        self.markdown.lines().nth(2).unwrap_or_default()
    }
}

/// Every page, in the order of the ids.
pub fn all() -> impl Iterator<Item = RulePage> {
    PAGES.files().filter_map(|file| {
        Some(RulePage { id: file.path().file_stem()?.to_str()?, markdown: file.contents_utf8()? })
    })
}

/// The page of the rule `id`.
///
/// ```
/// assert_eq!(flowproof::rules::find("dead-task").unwrap().summary(), "A task can never take place.");
/// ```
pub fn find(id: &str) -> Option<RulePage> {
    all().find(|page| page.id == id)
}
