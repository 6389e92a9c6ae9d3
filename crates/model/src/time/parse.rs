//! Reading durations: `2d`, `1h 30m`, `5 days`, `PT10M`, `1h..4h`, `10m..` and `R3/PT10M`.

use std::fmt;
use std::str::FromStr;

use super::{Cycle, Duration, Interval};

/// Why a text is no duration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DurationError(String);

impl DurationError {
    /// What to write instead.
    pub const HELP: &str = "write a duration like \"2d\", \"1h 30m\", \"1h..4h\", \"10m..\" or \"PT10M\"; \
                            the units are ms, s, m, h, d, w, mo and y";
}

impl fmt::Display for DurationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DurationError {}

type Result<T> = std::result::Result<T, DurationError>;

fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(DurationError(message.into()))
}

const WEEK: Interval = Interval::exactly(Duration::DAY.times(7));
const MONTH: Interval = Interval::between(Duration::DAY.times(28), Duration::DAY.times(31));
const YEAR: Interval = Interval::between(Duration::DAY.times(365), Duration::DAY.times(366));

fn unit(word: &str) -> Result<Interval> {
    if word == "M" {
        return refuse("\"M\" could be minutes or months: write \"m\" or \"mo\"");
    }
    Ok(match word.to_ascii_lowercase().as_str() {
        "ms" | "millisecond" | "milliseconds" => Interval::exactly(Duration::from_millis(1)),
        "s" | "sec" | "secs" | "second" | "seconds" => Interval::exactly(Duration::SECOND),
        "m" | "min" | "mins" | "minute" | "minutes" => Interval::exactly(Duration::MINUTE),
        "h" | "hr" | "hrs" | "hour" | "hours" => Interval::exactly(Duration::HOUR),
        "d" | "day" | "days" => Interval::exactly(Duration::DAY),
        "w" | "wk" | "wks" | "week" | "weeks" => WEEK,
        "mo" | "month" | "months" => MONTH,
        "y" | "yr" | "yrs" | "year" | "years" => YEAR,
        _ => return refuse(format!("\"{word}\" is no unit of time")),
    })
}

/// `number` times `unit`, exactly.
fn multiple(number: &str, unit: Duration) -> Result<Duration> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let Ok(digits) = format!("{whole}{fraction}").parse::<u64>() else {
        return refuse(format!("\"{number}\" is no number, or has too many digits"));
    };
    let scaled = u128::from(digits) * unit.millis() as u128;
    match 10u128.checked_pow(fraction.len() as u32).filter(|&scale| scaled.is_multiple_of(scale)) {
        Some(scale) => Ok(Duration::from_millis((scaled / scale).try_into().unwrap_or(i64::MAX))),
        None => refuse("durations are whole milliseconds"),
    }
}

/// The sum of the numbers in `text`, each with the unit that follows it.
fn sum(mut text: &str, unit: impl Fn(&str) -> Result<Interval>) -> Result<Interval> {
    let mut total = Interval::INSTANT;
    while !text.is_empty() {
        let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (number, rest) = (&text[..digits], text[digits..].trim_start());
        let (word, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        if number.is_empty() {
            return refuse(format!("a number is expected at \"{text}\""));
        } else if word.is_empty() {
            return refuse(format!("the number {number} has no unit"));
        }
        let Interval { least, most } = unit(word)?;
        total = total + Interval::between(multiple(number, least)?, multiple(number, most.unwrap_or(least))?);
        text = rest.trim_start();
    }
    Ok(total)
}

/// What follows the `P` of an ISO 8601 duration, in capitals.
fn iso(text: &str) -> Result<Interval> {
    let (date, time) = text.split_once('T').unwrap_or((text, ""));
    if date.is_empty() && time.is_empty() {
        return refuse("an ISO 8601 duration needs a number and a unit");
    }
    let date = sum(date, |word| match word {
        "M" => Ok(MONTH),
        "Y" | "W" | "D" => unit(word),
        _ => refuse(format!("ISO 8601 has no unit \"{word}\" before the T")),
    })?;
    let time = sum(time, |word| match word {
        "H" | "M" | "S" => unit(&word.to_ascii_lowercase()),
        _ => refuse(format!("ISO 8601 has no unit \"{word}\" after the T")),
    })?;
    Ok(date + time)
}

/// One duration. With months or years in it that is an interval.
fn single(text: &str) -> Result<Interval> {
    let interval = match text.strip_prefix(['P', 'p']) {
        Some(rest) => iso(&rest.to_ascii_uppercase().replace(',', "."))?,
        None if text.is_empty() => return refuse("the duration is empty"),
        None if text.starts_with('-') => return refuse("a duration cannot be negative"),
        None if text == "0" => Interval::INSTANT,
        None => sum(text, unit)?,
    };
    if interval.most > Some(Duration::MAX) {
        return refuse("durations go up to 1,000 years");
    }
    Ok(interval)
}

/// A duration or a range of them. A month is 28 to 31 days, and a year 365 to 366.
impl FromStr for Interval {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self> {
        let Some((from, to)) = text.split_once("..") else { return single(text.trim()) };
        let (from, to) = (from.trim(), to.trim());
        if to.starts_with('.') {
            return refuse("a range has two dots");
        }
        let least = if from.is_empty() && !to.is_empty() { Duration::ZERO } else { single(from)?.least };
        let most = if to.is_empty() { None } else { single(to)?.most };
        if most.is_some_and(|most| most < least) {
            return refuse(format!("the range is empty: {from} is longer than {to}"));
        }
        Ok(Self { least, most })
    }
}

/// `R3/PT10M`, `R/P1D`, or either with a date before or after the period.
impl FromStr for Cycle {
    type Err = DurationError;

    fn from_str(text: &str) -> Result<Self> {
        let parts: Vec<_> = text.split('/').map(str::trim).collect();
        let count = parts[0].strip_prefix(['R', 'r']);
        let period = parts[1..].iter().find(|part| part.starts_with(['P', 'p']));
        let Some((count, period)) = count.zip(period).filter(|_| parts.len() <= 3) else {
            return refuse("a cycle is written like R3/PT10M");
        };
        let times = match (count, count.parse()) {
            ("" | "-1", _) => None,
            (_, Ok(times)) => Some(times),
            _ => return refuse(format!("\"{count}\" is no number of repetitions")),
        };
        Ok(Self { times, period: single(period)?, is_dated: parts.len() == 3 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_read_and_shown_in_a_form_that_reads_back() {
        for (text, shown) in [
            ("2d", "2d"),
            (" 1h30m ", "1h 30m"),
            ("1.5 Days", "1d 12h"),
            ("1h .. 4h", "1h..4h"),
            ("10m..", "10m.."),
            ("..2w", "0s..14d"),
            ("0..90s", "0s..1m 30s"),
            ("250ms", "0.25s"),
            ("P1DT1H30M0S", "1d 1h 30m"),
            ("PT0,5S", "0.5s"),
            ("P1M", "28d..31d"),
            ("PT1M..P1Y", "1m..366d"),
            ("2y", "730d..732d"),
        ] {
            let interval: Interval = text.parse().unwrap();
            assert_eq!(interval.to_string(), shown);
            assert_eq!(shown.parse(), Ok(interval));
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("", "empty"),
            ("..", "empty"),
            ("5", "no unit"),
            ("1..4h", "no unit"),
            ("1h...4h", "two dots"),
            ("3M", "minutes or months"),
            ("2 fortnights", "no unit of time"),
            ("4h..1h", "longer than"),
            ("-1d", "negative"),
            ("1h-4h", "number is expected"),
            ("P1H", "before the T"),
            ("PT", "needs a number"),
            ("0.0001s", "whole milliseconds"),
            ("99999999999999999y", "1,000 years"),
            ("${duration}", "number is expected"),
        ] {
            let error = text.parse::<Interval>().unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn cycles_have_a_count_a_period_and_perhaps_a_date() {
        let period = Interval::exactly(Duration::MINUTE.times(10));
        assert_eq!("R3/PT10M".parse(), Ok(Cycle { times: Some(3), period, is_dated: false }));
        assert_eq!("R/2021-07-01T19:22:00Z/PT10M".parse(), Ok(Cycle { times: None, period, is_dated: true }));
        assert!("0 0/5 * * * ?".parse::<Cycle>().is_err());
    }
}
