//! The text of a condition, as far as it can be compared with another without being evaluated.

/// What modellers write for a branch when the question stands elsewhere.
const ANSWERS: &str =
    "true false true() false() yes no y n ja nein oui non si sim nao não nee ok nok else default otherwise";

/// A statement, or its negation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// Without white space, in lower case.
    pub statement: String,
    pub holds: bool,
}

impl Literal {
    /// `None` if `text` says nothing by itself.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_lowercase().replace('"', "'").replace("not(", "!(");
        let symbol = |word| match word {
            "not" => "!",
            "and" => "&&",
            "or" => "||",
            "eq" => "==",
            "ne" => "!=",
            word => word,
        };
        let text = text.trim().trim_start_matches(['$', '#', '=', '{']).trim_end_matches('}');
        let text = String::from_iter(text.split_whitespace().map(symbol)).replace('$', "");
        let (mut rest, mut holds) = (text.as_str(), true);
        loop {
            let is_simple = |it: &str| !it.contains(['&', '|', '=', '<', '>', '?']) || inside(it).is_some();
            let compared = |value: &str| {
                let left = rest.strip_suffix("()").unwrap_or(rest).strip_suffix(value)?.strip_suffix('=')?;
                Some(left.trim_end_matches('=')).filter(|it| is_simple(it) && !it.ends_with('!'))
            };
            let negated = rest.strip_prefix('!').filter(|it| is_simple(it));
            if let Some(same) = inside(rest).or_else(|| compared("true")) {
                rest = same;
            } else if let Some(opposite) = negated.or_else(|| compared("false")) {
                (rest, holds) = (opposite, !holds);
            } else {
                break;
            }
        }
        let mut statement = rest.to_owned();
        let opposites = [("!=", "=="), ("<=", ">"), (">=", "<")];
        let mut operators = opposites.into_iter().filter(|it| rest.contains(it.0));
        if let Some((operator, opposite)) = operators.next().filter(|_| !rest.contains(['&', '|', '?'])) {
            (statement, holds) = (rest.replacen(operator, opposite, 1), !holds);
        }
        let statement = statement.replace("==", "=");
        let is_answer = statement.is_empty() || ANSWERS.split(' ').any(|answer| answer == statement);
        (!is_answer).then_some(Self { statement, holds })
    }

    /// Whether it bounds a number, as conditions do that are meant to be tried in order.
    pub fn is_threshold(&self) -> bool {
        self.statement.contains(['<', '>'])
    }
}

/// What stands between brackets that enclose all of `text`.
fn inside(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('(')?.strip_suffix(')')?;
    let depth = inner.chars().try_fold(0_usize, |depth, character| match character {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    (depth == Some(0)).then_some(inner)
}

#[cfg(test)]
mod tests {
    use super::Literal;

    #[test]
    fn spellings_of_one_statement_agree() {
        let parse = |text| Literal::parse(text).map(|it| (it.statement, it.holds));
        for text in
            ["fraud", "${ Fraud }", "#{fraud == true}", "= fraud = true", "$fraud = true()", "!(!fraud)"]
        {
            assert_eq!(parse(text), Some(("fraud".into(), true)), "{text}");
        }
        for text in ["${!fraud}", "${not fraud}", "=not(fraud)", "fraud == false", "not($fraud)"] {
            assert_eq!(parse(text), Some(("fraud".into(), false)), "{text}");
        }
        assert_eq!(parse("${kind != \"a\"}"), Some(("kind='a'".into(), false)));
        assert_eq!(parse("sum <= 5"), Some(("sum>5".into(), false)));
        assert_eq!(parse("!a && b"), Some(("!a&&b".into(), true)));
        assert_eq!(parse("(a) or (b != 1)"), Some(("(a)||(b!=1)".into(), true)));
        assert_eq!([parse("Yes"), parse("${true}"), parse(" ")], [None, None, None]);
    }
}
