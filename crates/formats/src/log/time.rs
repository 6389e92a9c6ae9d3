//! Timestamps in the shapes that logs have.

use flowproof_model::Diagnostic;
use flowproof_model::log::Instant;
use flowproof_model::words::quoted;
use jiff::civil::Date;

use super::{Options, at_line};

const DAY: i64 = 86_400_000;
const EPOCH: Date = Date::constant(1970, 1, 1);
const MONTHS: &str = "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The words of `--time-format` for plain numbers: their unit, and what zero stands for.
const UNITS: [(&str, i64, i64); 6] = [
    ("milliseconds", 1, 0),
    ("seconds", 1000, 0),
    ("minutes", 60_000, 0),
    ("hours", 3_600_000, 0),
    ("days", DAY, 0),
    ("excel", DAY, -25_569 * DAY),
];

/// The order of the numbers in a date that does not begin with a year of four digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// Day, month, year.
    DayFirst,
    /// Month, day, year.
    MonthFirst,
    /// Year, month, day.
    YearFirst,
}

/// What a timestamp stands for.
pub(super) enum Reading {
    Certain(Instant),
    /// As long as no other date has shown which comes first.
    Either {
        day_first: Instant,
        month_first: Instant,
    },
}

/// Reads the timestamps of one log, and learns their order of day and month.
pub(super) struct Clock<'o> {
    format: Option<&'o str>,
    pub order: Option<DateOrder>,
    /// The first date that could be read in two ways, with its line.
    doubt: Option<(u32, String)>,
    /// Whether timestamps without and with a time zone were seen.
    zones: [bool; 2],
    has_guessed_year: bool,
    is_order_given: bool,
}

/// A timestamp taken apart.
struct Parts {
    /// The numbers of the date, as written.
    numbers: [u32; 3],
    /// Whether one of them has four digits. The year 0001, which stands for "never" in .NET, is not 2001.
    has_century: bool,
    /// Their order, if their shape shows it.
    order: Option<DateOrder>,
    /// Milliseconds since midnight.
    time: i64,
    /// Milliseconds east of Greenwich.
    zone: Option<i64>,
}

impl<'o> Clock<'o> {
    pub fn new(options: &'o Options) -> Self {
        Self {
            format: options.time_format.as_deref(),
            order: options.date_order,
            doubt: None,
            zones: [false; 2],
            has_guessed_year: false,
            is_order_given: options.date_order.is_some(),
        }
    }

    pub fn read(&mut self, text: &str, line: u32) -> Result<Reading, Diagnostic> {
        let reading = match self.format {
            Some(format) => formatted(text, format).map(Reading::Certain),
            None => match parts(text) {
                Some(parts) => self.date(&parts, text, line),
                None => epoch(text).map(Reading::Certain),
            },
        };
        reading.ok_or_else(|| {
            let help = match self.format {
                _ if is_rounded(text) => {
                    "a spreadsheet has rounded it; export the column with all its digits".into()
                }
                Some(format) => format!("it does not fit --time-format {}", quoted(format)),
                None if text.parse::<f64>().is_ok() => {
                    format!("give its unit with --time-format: {}", UNITS.map(|unit| unit.0).join(", "))
                }
                None if self.order.is_some() && is_date(text) => {
                    "there is no such day, in the order of day and month that the other dates have".into()
                }
                None => "correct it, or describe it with --time-format, as in \"%d.%m.%Y %H:%M\"".into(),
            };
            Diagnostic::new(format!("{} is not a timestamp", quoted(text))).with_help(help)
        })
    }

    fn date(&mut self, parts: &Parts, text: &str, line: u32) -> Option<Reading> {
        self.zones[usize::from(parts.zone.is_some())] = true;
        let [first, second, third] = parts.numbers;
        let instant = |order| {
            let (year, month, day) = match order {
                DateOrder::DayFirst => (third, second, first),
                DateOrder::MonthFirst => (third, first, second),
                DateOrder::YearFirst => (first, second, third),
            };
            let year = match year {
                ..69 if !parts.has_century => year + 2000,
                ..100 if !parts.has_century => year + 1900,
                _ => year,
            };
            let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
            Some(Instant(date.duration_since(EPOCH).as_secs() * 1000 + parts.time - parts.zone.unwrap_or(0)))
        };
        if let Some(order) = parts.order {
            return instant(order).map(Reading::Certain);
        }
        self.has_guessed_year |= !parts.has_century && !self.is_order_given;
        // Nobody writes the month first with dots.
        let has_dots = text.bytes().find(|byte| !byte.is_ascii_digit()) == Some(b'.');
        if let Some(order) = self.order.or(has_dots.then_some(DateOrder::DayFirst)) {
            return instant(order).map(Reading::Certain);
        }
        let (order, instant) = match (instant(DateOrder::DayFirst), instant(DateOrder::MonthFirst)) {
            (Some(day_first), Some(month_first)) if day_first != month_first => {
                self.doubt.get_or_insert_with(|| (line, text.to_owned()));
                return Some(Reading::Either { day_first, month_first });
            }
            (Some(same), Some(_)) => (None, same),
            (Some(instant), None) => (Some(DateOrder::DayFirst), instant),
            (None, instant) => (Some(DateOrder::MonthFirst), instant?),
        };
        self.order = order;
        Some(Reading::Certain(instant))
    }

    /// What was assumed, or the error that day and month are still in doubt.
    pub fn finish(&self) -> Result<Vec<String>, Diagnostic> {
        if let (Some((line, text)), None) = (&self.doubt, self.order) {
            let message = format!("no date shows whether {} has the day or the month first", quoted(text));
            return Err(at_line(*line, message).with_help("say so with --date-order dmy or --date-order mdy"));
        }
        let notes = [
            (self.zones == [true; 2], "Some timestamps have a time zone. Those without one are in UTC."),
            (self.has_guessed_year, "Dates end with a year of two digits. --date-order ymd puts it first."),
        ];
        Ok(notes.iter().filter(|note| note.0).map(|note| note.1.to_owned()).collect())
    }
}

/// Formatters put no-break spaces into a time, as Java and browsers do before PM.
#[inline]
fn parts(text: &str) -> Option<Parts> {
    Scanner(text.as_bytes()).parts().or_else(|| {
        Scanner(Some(text).filter(|it| !it.is_ascii())?.replace(char::is_whitespace, " ").as_bytes()).parts()
    })
}

/// Whether `text` is a number like `1.70671E+12`, of which a spreadsheet has kept too few digits to show the second.
fn is_rounded(text: &str) -> bool {
    let digits = |(mantissa, _): (&str, _)| mantissa.bytes().filter(u8::is_ascii_digit).count();
    text.split_once("E+").is_some_and(|parts| digits(parts) < 10) && text.parse::<f64>().is_ok()
}

/// Whether `text` has the shape of a date, with or without a time.
pub(super) fn is_date(text: &str) -> bool {
    !text.bytes().all(|byte| byte.is_ascii_digit()) && parts(text).is_some()
}

/// Whether `text` is a time of day alone.
pub(super) fn is_clock(text: &str) -> bool {
    text.contains(':') && is_date(&format!("1970-01-01 {text}"))
}

fn formatted(text: &str, format: &str) -> Option<Instant> {
    if let Some(&(_, unit, zero)) = UNITS.iter().find(|unit| unit.0 == format) {
        let millis = number(text)? * unit as f64;
        return (millis.abs() < 1e15).then(|| Instant(millis.round() as i64 + zero));
    }
    let parts = jiff::fmt::strtime::parse(format, text).ok()?;
    let since = match parts.to_timestamp() {
        Ok(timestamp) => timestamp.duration_since(jiff::Timestamp::UNIX_EPOCH),
        Err(_) => parts.to_datetime().ok()?.duration_since(EPOCH.at(0, 0, 0, 0)),
    };
    since.as_millis().try_into().ok().map(Instant)
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|_| !is_rounded(text))
}

/// A count since 1970. From 1973 to 2286 its size tells its unit.
fn epoch(text: &str) -> Option<Instant> {
    let number = number(text)?;
    let millis =
        [1e3, 1.0, 1e-3, 1e-6].iter().map(|unit| number * unit).find(|it| (1e11..1e13).contains(it))?;
    Some(Instant(millis.round() as i64))
}

struct Scanner<'t>(&'t [u8]);

impl Scanner<'_> {
    fn parts(&mut self) -> Option<Parts> {
        if self.word(WEEKDAYS).is_some() {
            self.skip(b", ");
        }
        let is_compact = self.0.get(..8).is_some_and(|date| date.iter().all(u8::is_ascii_digit));
        let (numbers, has_century, order) = if is_compact {
            let numbers = [self.digits(4, 4)?, self.digits(2, 2)?, self.digits(2, 2)?];
            let is_alone = matches!(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count(), 0 | 6);
            (Some(numbers).filter(|_| is_alone && numbers[0] >= 1900)?, true, Some(DateOrder::YearFirst))
        } else {
            self.date()?
        };
        if self.0.is_empty() {
            return Some(Parts { numbers, has_century, order, time: 0, zone: None });
        }
        self.skip(b"Tt, :_");
        let time = self.time()?;
        let zone = if self.0.is_empty() { None } else { Some(self.zone()?) };
        // Java appends the name of the zone to its offset.
        let is_done = self.0.is_empty() || self.0.starts_with(b"[") && self.0.ends_with(b"]");
        is_done.then_some(Parts { numbers, has_century, order, time, zone })
    }

    fn date(&mut self) -> Option<([u32; 3], bool, Option<DateOrder>)> {
        let (mut numbers, mut has_century, mut order) = ([0; 3], false, None);
        for (at, number) in numbers.iter_mut().enumerate() {
            if at > 0 && !self.skip(b"-/., ") {
                return None;
            }
            let before = self.0.len();
            *number = match self.digits(1, 4) {
                Some(number) => {
                    has_century |= before - self.0.len() == 4;
                    number
                }
                None => {
                    order = order.or(Some(*[DateOrder::MonthFirst, DateOrder::DayFirst].get(at)?));
                    self.word(MONTHS)? + 1
                }
            };
            if at == 0 && has_century {
                order = Some(DateOrder::YearFirst);
            }
        }
        Some((numbers, has_century, order))
    }

    fn time(&mut self) -> Option<i64> {
        let mut hour = self.digits(1, 2)?;
        self.skip(b":.");
        let minute = self.digits(2, 2)?;
        let has_seconds = self.skip(b":.") || self.0.first().is_some_and(u8::is_ascii_digit);
        let second = if has_seconds { self.digits(2, 2)? } else { 0 };
        let mut millis = 0;
        if self.skip(b".,") {
            let before = self.0.len();
            millis = self.digits(1, 3)? * 10u32.pow(3 - (before - self.0.len()) as u32);
            self.skip(b"0123456789");
        }
        self.skip(b" ");
        if let Some(half) = self.word("am pm") {
            hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + 12 * half;
            self.skip(b" ");
        }
        let time = i64::from(((hour * 60 + minute) * 60 + second) * 1000 + millis);
        (minute < 60 && second <= 60 && (hour < 24 || time == DAY)).then_some(time)
    }

    fn zone(&mut self) -> Option<i64> {
        let is_named = self.word("z utc gmt").is_some();
        let sign = match self.0.first() {
            Some(b'+') => 1,
            Some(b'-') => -1,
            _ => return is_named.then_some(0),
        };
        self.0 = &self.0[1..];
        let hours = self.digits(1, 2).filter(|&hours| hours < 24)?;
        let minutes = if self.skip(b":") { self.digits(2, 2)? } else { self.digits(2, 2).unwrap_or(0) };
        Some(sign * i64::from(hours * 60 + minutes) * 60_000)
    }

    #[inline]
    fn digits(&mut self, least: usize, most: usize) -> Option<u32> {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(Some(count).filter(|&count| count >= least)?);
        self.0 = rest;
        Some(digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
    }

    /// Passes a run of `bytes`, and says whether there was one.
    #[inline]
    fn skip(&mut self, bytes: &[u8]) -> bool {
        let count = self.0.iter().take_while(|byte| bytes.iter().any(|other| other == *byte)).count();
        self.0 = &self.0[count..];
        count > 0
    }

    /// Passes one of `words`, or three or more of its first letters, and returns its index.
    #[inline]
    fn word(&mut self, words: &str) -> Option<u32> {
        let count = self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        let (found, rest) = self.0.split_at(Some(count).filter(|&count| count > 0)?);
        let index = words.split(' ').position(|word| {
            count >= word.len().min(3)
                && word.as_bytes().get(..count).is_some_and(|start| start.eq_ignore_ascii_case(found))
        })?;
        self.0 = rest;
        Some(index as u32)
    }
}
