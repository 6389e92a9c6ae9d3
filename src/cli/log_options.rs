//! The options of every command that takes an event log.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use flowproof::{Budget, DateOrder, Error, Field, Input, LogOptions, ReadOptions, Source};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A file that is read sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct LogArgs {
    /// Mine the workflow without behaviour that is rarer than this share, such as 0.2
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share, help_heading = HEADING)]
    noise: f64,
    /// The column, or the key of a trace, that names the case
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    case_column: Option<String>,
    /// The column, or the key of an event, that names the activity
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    activity_column: Option<String>,
    /// The same for the time of completion. This and the next five may be `none`
    #[arg(long, value_name = "NAME", help_heading = HEADING, alias = "timestamp-column")]
    time_column: Option<String>,
    /// The same for the time of the start
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    start_column: Option<String>,
    /// The same for whether an event is a start or a completion
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    lifecycle_column: Option<String>,
    /// The same for the person or system
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    resource_column: Option<String>,
    /// The same for the role
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    role_column: Option<String>,
    /// The same for the group or department
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    group_column: Option<String>,
    /// The same for the execution that a start and its completion share
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    instance_column: Option<String>,
    /// The same for the list of data items that a step reads
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    reads_column: Option<String>,
    /// The same for those that it writes
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    writes_column: Option<String>,
    /// What separates the cells of a table: one character, or `tab`
    #[arg(long, value_name = "CHAR", value_parser = delimiter, help_heading = HEADING)]
    delimiter: Option<u8>,
    /// The encoding of a table, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    encoding: Option<String>,
    /// The order of day, month and year, where no date shows it
    #[arg(long, value_name = "ORDER", value_parser = date_order(), help_heading = HEADING)]
    date_order: Option<DateOrder>,
    /// A strptime pattern, or the unit of plain numbers: milliseconds, seconds, minutes, hours, days or excel
    #[arg(long, value_name = "FORMAT", help_heading = HEADING)]
    time_format: Option<String>,
}

const HEADING: &str = "Event logs";

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..1.0).contains(share)).ok_or("expected at least 0 and less than 1")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected one ASCII character other than a quote, or `tab`"),
    }
}

fn date_order() -> impl TypedValueParser<Value = DateOrder> {
    PossibleValuesParser::new(["dmy", "mdy", "ymd"]).map(|order| match &*order {
        "dmy" => DateOrder::DayFirst,
        "mdy" => DateOrder::MonthFirst,
        _ => DateOrder::YearFirst,
    })
}

impl LogArgs {
    pub fn options(&self) -> LogOptions {
        let columns = [
            (Field::Case, &self.case_column),
            (Field::Activity, &self.activity_column),
            (Field::Time, &self.time_column),
            (Field::Start, &self.start_column),
            (Field::Lifecycle, &self.lifecycle_column),
            (Field::Resource, &self.resource_column),
            (Field::Role, &self.role_column),
            (Field::Group, &self.group_column),
            (Field::Instance, &self.instance_column),
            (Field::Reads, &self.reads_column),
            (Field::Writes, &self.writes_column),
        ];
        let reading = ReadOptions {
            columns: columns.into_iter().filter_map(|(field, name)| Some((field, name.clone()?))).collect(),
            delimiter: self.delimiter,
            encoding: self.encoding.clone(),
            date_order: self.date_order,
            time_format: self.time_format.clone(),
        };
        LogOptions { reading, noise: self.noise }
    }

    /// The model at `path`, or the workflow that is mined from the log there, for a command with one input.
    pub fn open(&self, path: &Path, budget: &Budget) -> Result<Source, Error> {
        with_bar(Input::open(path)?).into_model(&self.options(), budget)
    }
}

/// `input`, with a bar on a terminal that shows how much of it has been read.
pub fn with_bar(input: Input) -> Input {
    if !io::stderr().is_terminal() {
        return input;
    }
    let template = match input.length() {
        Some(_) => "{bar:30} {bytes}/{total_bytes} read, {elapsed}",
        None => "{spinner} {bytes} read, {elapsed}",
    };
    let bar = ProgressBar::with_draw_target(input.length(), ProgressDrawTarget::hidden())
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    let started = Instant::now();
    input.watched(move |bytes| {
        if bar.is_hidden() && started.elapsed() > DELAY {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(bytes as u64);
    })
}
