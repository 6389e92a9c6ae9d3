//! Queries. The statistical and the game queries are only recognised, to be named.

use flowproof_timed::model::Objective;

use super::Parser;
use super::ast::Query;
use crate::automata::flaw::{Flaw, Result};

const KINDS: &str = "a query is `A[] p`, `E<> p`, `A<> p`, `E[] p`, `p --> q`, `sup: e` or `inf: e`";

impl Parser<'_> {
    pub fn query(&mut self) -> Result<Query> {
        let at = self.at();
        let start = [0, 1, 2].map(|steps| self.ahead(steps).text);
        if let Some(feature) = foreign(start) {
            return Err(Flaw::unsupported(at, &feature));
        }
        let mut after = |tokens| {
            (0..tokens).for_each(|_| _ = self.advance());
            self.expression()
        };
        let query = match start {
            ["E", "<>", _] => Query::Possibly(after(2)?),
            ["A", "<>", _] => Query::Eventually(after(2)?),
            ["A", "[", "]"] => Query::Invariantly(after(3)?),
            ["E", "[", "]"] => Query::PotentiallyAlways(after(3)?),
            ["sup" | "inf", ":" | "{", _] => self.extreme()?,
            _ => {
                let cause = self.expression().map_err(|flaw| flaw.with_help(Some(KINDS)))?;
                if !self.eat("-->") {
                    return Err(Flaw::new(at, "this is not a query").with_help(Some(KINDS)));
                }
                Query::LeadsTo(cause, self.expression()?)
            }
        };
        match self.peek() {
            "under" => Err(Flaw::unsupported(self.at(), "a game query (`under`)")),
            _ => Ok(query),
        }
    }

    fn extreme(&mut self) -> Result<Query> {
        let objective = if self.advance() == "sup" { Objective::Supremum } else { Objective::Infimum };
        let condition = self.eat("{").then(|| self.until("}", Self::expression)).transpose()?;
        self.expect(":")?;
        Ok(Query::Extreme(objective, condition, self.list(Self::expression)?))
    }
}

/// The kind of query that starts with these tokens, if it is not a symbolic one.
fn foreign(start: [&str; 3]) -> Option<String> {
    let (kind, word) = match start {
        ["Pr", "[" | "(", _] | ["simulate" | "Pmax", ..] => ("statistical", start[0]),
        ["E", "[", bound] if bound != "]" => ("statistical", "E[<=...]"),
        ["control", ":", _] | ["E", "<>", "control"] | ["{", ..] => ("game", "control"),
        ["control_t" | "strategy" | "saveStrategy" | "loadStrategy", ..]
        | ["minE" | "maxE" | "minPr" | "maxPr", "(" | "[", _]
        | ["refinement" | "consistency" | "specification" | "implementation", ":", _] => ("game", start[0]),
        ["sat", ":", _] => ("scenario", "sat"),
        ["bounds", ":" | "{", _] => {
            return Some("a `bounds` query; `inf` and `sup` give its two ends".into());
        }
        _ => return None,
    };
    Some(format!("a {kind} query (`{word}`)"))
}
