//! A network with the names that queries may use, and the queries that come with it.

use std::collections::HashMap;

use flowproof_model::{Diagnostic, Position};
use flowproof_timed::model::{EdgeId, Network, Query};

use super::elaborate::{Elaborator, Names, Origin};
use super::syntax::{Dialect, Parser};
use crate::{Locator, ReadError};

/// What a reader of timed automata returns.
#[derive(Clone, Debug)]
pub struct Model {
    /// The automata. Queries know the names that were in it when the model was made.
    pub network: Network,
    /// The queries in the file.
    pub queries: Vec<StoredQuery>,
    /// What is odd about the file, or was left out of the network.
    pub warnings: Vec<Diagnostic>,
    /// What to show in place of a number that is only a code, by the variable's name and that number.
    pub value_names: HashMap<(String, i32), String>,
    pub(super) names: Names,
    /// By process and edge, if the model comes from a file.
    origins: Vec<Vec<(Position, String)>>,
}

impl Model {
    /// A model in which queries name processes, their locations and variables, and the labels of locations.
    pub fn new(network: Network) -> Self {
        let names = Names::of(&network);
        Self::named(network, names)
    }

    pub(crate) fn named(network: Network, names: Names) -> Self {
        Self {
            network,
            queries: Vec::new(),
            warnings: Vec::new(),
            value_names: HashMap::new(),
            names,
            origins: Vec::new(),
        }
    }

    pub(crate) fn with_origins(
        self,
        origins: Vec<Vec<Origin>>,
        position: impl Fn(usize) -> Position,
    ) -> Self {
        let located =
            |edges: Vec<Origin>| edges.into_iter().map(|it| (position(it.at), it.selection)).collect();
        Self { origins: origins.into_iter().map(located).collect(), ..self }
    }

    /// Parses a query and checks it against the model. The position of an error counts from the start of `text`.
    pub fn query(&mut self, text: &str) -> Result<Query, ReadError> {
        let parsed = Parser::whole(text, 0, Dialect::Uppaal, Parser::query);
        let query =
            parsed.and_then(|query| Elaborator::new(&mut self.network, &mut self.names).query(&query));
        query.map_err(|flaw| flaw.locate(|at| Locator::new(text).position(at)))
    }

    /// Where an edge is in the file.
    pub fn position(&self, edge: EdgeId) -> Option<Position> {
        Some(self.origins.get(edge.process.index())?.get(edge.index)?.0)
    }

    /// The values that an edge's `select` chose, such as `i = 1, j = 2`. Empty if it has none.
    pub fn selection(&self, edge: EdgeId) -> &str {
        let origin = self.origins.get(edge.process.index()).and_then(|edges| edges.get(edge.index));
        origin.map_or("", |(_, selection)| selection)
    }
}

/// A query as it stands in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredQuery {
    /// Its text.
    pub formula: String,
    /// What its author says about it.
    pub comment: String,
    /// Where its text starts.
    pub position: Option<Position>,
}

impl StoredQuery {
    /// A query that stands in no file.
    pub fn new(formula: impl Into<String>, comment: impl Into<String>) -> Self {
        Self { formula: formula.into(), comment: comment.into(), position: None }
    }

    /// Whether it asks nothing: it is empty, a comment, or a heading such as `=== Safety ===`.
    pub fn is_blank(&self) -> bool {
        let text = self.formula.trim_start();
        let is_ruled = ["==", "--", "**", "##", "__", "~~"].iter().any(|rule| text.starts_with(rule));
        if is_ruled && !text.contains(['[', '>', '.']) {
            return true;
        }
        Parser::whole(&self.formula, 0, Dialect::Uppaal, |_| Ok(())).is_ok()
    }

    /// The formula on one line, without its comments.
    pub fn one_line(&self) -> String {
        super::syntax::one_line(&self.formula)
    }
}
