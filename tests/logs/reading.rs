//! Logs as people save them give the same cases, or an error with the line and the cause.

use std::io::Write as _;

use flowproof::model::AccessMode;
use flowproof::{DateOrder, Field, Log, LogOptions, ReadOptions};

use crate::{read, read_with};

const XES: &str = include_str!("../../examples/logs/orders.xes");
const MXML: &str = include_str!("../../examples/logs/orders.mxml");
const TSV: &str = include_str!("../../examples/logs/orders.tsv");

/// Each step as `case activity performers start..end uses`, with times in seconds.
fn steps(log: &Log) -> Vec<String> {
    let log = log.events();
    let steps = log.cases().flat_map(|case| log.trace(case).iter().map(move |step| (case, step)));
    let show = steps.map(|(case, step)| {
        let team: Vec<_> = log.teams[step.team].iter().map(|&it| &*log.performers[it].name.text).collect();
        let [start, end] = [step.start, step.end]
            .map(|it| it.get().map_or(String::new(), |it| (it.0 as f64 / 1e3).to_string()));
        let uses = log.uses[step.uses].iter().map(|it| {
            format!(
                " {}{}",
                if it.mode == AccessMode::Read { "<" } else { ">" },
                log.attributes[it.attribute].text
            )
        });
        let (case, activity) = (log.case_name(case), &log.activities[step.activity].text);
        format!("{case} {activity} {} {start}..{end}{}", team.join("+"), uses.collect::<String>())
    });
    show.collect()
}

fn with(reading: ReadOptions) -> LogOptions {
    LogOptions { reading, noise: 0.0 }
}

fn error(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes, &LogOptions::default()).unwrap_err().to_string()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn all_formats_give_the_same_steps() {
    let expected = steps(&read(XES));
    assert_eq!(expected.len(), 8);
    assert_eq!(expected[0], "order-1 Receive order clerk-1 1747209600..1747209900 >Amount");
    assert_eq!(read(XES).events().events, 16);
    for text in [XES, MXML, TSV] {
        assert_eq!(steps(&read(text)), expected);
        assert_eq!(steps(&read(gzip(text))), expected);
        assert_eq!(steps(&read(format!("\u{FEFF}{}", text.replace('\n', "\r\n")))), expected);
        assert_eq!(steps(&read(text.replace('\n', "\r"))), expected);
        let marked = format!("\u{FEFF}{}", text.replace("UTF-8", "UTF-16"));
        assert_eq!(
            steps(&read(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())),
            expected
        );
    }
}

#[test]
fn tables_may_be_untidy() {
    let expected = steps(&read(TSV));
    let (header, rows) = TSV.split_once('\n').unwrap();
    let backwards: Vec<_> = rows.lines().rev().collect();
    for text in [
        TSV.replace('\t', ";"),
        TSV.replace('\t', ", "),
        TSV.replace('\t', "|"),
        format!("sep=;\n{}", TSV.replace('\t', ";")),
        format!("Orders, by case\n\n{TSV}\t\t\t\t\t\n\n"),
        TSV.replace('\n', "\t\n"),
        TSV.lines().map(|line| format!("\"{}\"\n", line.replace('\t', "\",\""))).collect(),
        format!("{}\n{rows}", header.to_uppercase().replace(' ', "_").replace("AMOUNT", "Amount")),
        TSV.replacen("order-2", &format!("{header}\norder-2"), 1),
        TSV.replace("\t\n", "\tNaN\n"),
        TSV.replacen("order-1\tShip order", "order-1\0\tShip order\0\0", 1),
        TSV.replace("order-2\tShip order", "order-2\tship  ORDER"),
    ] {
        assert_eq!(steps(&read(&text)), expected, "{text}");
    }
    let mut reversed = steps(&read(format!("{header}\n{}\n", backwards.join("\n"))));
    reversed.sort_by_key(|step| step[..7].to_owned());
    assert_eq!(reversed, expected);
}

#[test]
fn xml_may_be_written_in_any_way() {
    let expected = steps(&read(XES));
    for text in [
        XES.replace('"', "'"),
        XES.replace("/>", " ></string>").replace("<date", "<string").replace("<int", "<string"),
        XES.replace("Ship order", "Ship&#32;order").replace("<trace>", "<!-- a -- <event> --><trace >"),
        XES.replace("<event>", "<x:event xmlns:x='y'>").replace("</event>", "</x:event>"),
        XES.replace(r#"value="120"/>"#, r#"value="120"><string key="concept:name" value="inner"/></int>"#),
    ] {
        assert_eq!(steps(&read(&text)), expected, "{text}");
    }
    let latin = XES.replace("UTF-8", "ISO-8859-1").replace("Ship", "Exp\u{E9}die");
    let bytes: Vec<u8> = latin.chars().map(|c| c as u8).collect();
    assert!(steps(&read(bytes))[2].contains("Expédie order"));
}

#[test]
fn a_tag_may_lie_across_any_boundary_of_the_window() {
    let expected = steps(&read(MXML));
    for (text, root) in [(XES, "  <trace>"), (MXML, "  <Process ")] {
        for padding in (0..700).step_by(7) {
            let comment = format!("<!--{}-->{root}", "x".repeat((128 << 10) - 100 - padding));
            assert_eq!(steps(&read(text.replacen(root, &comment, 1))), expected);
        }
    }
}

#[test]
fn a_truncated_log_is_an_error() {
    for text in [XES, MXML] {
        for length in (0..text.trim_end().len()).step_by(13) {
            assert!(error(&text[..length]).starts_with("log:"), "{length}");
        }
        let packed = gzip(text);
        (2..packed.len()).for_each(|length| assert!(error(&packed[..length]).contains("ends too early")));
    }
    assert!(error(&TSV[..TSV.len() - 12]).starts_with("log:9:1: this row has 4 cells, and the header has 6"));
    assert!(error("case,activity\n1,a\n1,\"b\n2,c\n").starts_with("log:3:1: the file ends too early"));
    let cut = error("case,activity,time\n1,a,2024-01-31 10:00:00\n1,b,2024-01-31 11:00");
    assert!(cut.starts_with("log:3:1: the file seems to end"), "{cut}");
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, expected) in [
        ("", "log:1:1: the file is empty"),
        ("case,activity\n", "log:1:1: the log has no events"),
        ("case,activity\n\n1,a\n\n,b\n", "log:5:1: this event has no case"),
        ("case,activity\r\n1,\"a\r\nb\"\r\n\r\n1,\r\n", "log:5:1: this event has no activity"),
        ("case,activity\n1,a,b\n", "log:2:1: this row has 3 cells"),
        ("title\ncase,activity,timestamp\n1,a,2024-02-30\n", "log:3:1: \"2024-02-30\" is not a timestamp"),
        ("case,activity,timestamp\n1,a,45000.5\n", "--time-format: milliseconds"),
        ("case,activity,timestamp\n1,a,01/02/2024\n", "--date-order dmy or --date-order mdy"),
        ("case,activity,timestamp\n1,a,13/02/2024\n1,b,02/14/2024\n", "log:3:1: \"02/14/2024\" is not"),
        (
            "order id,customer id,activity\n1,2,a\n",
            "could hold the case (name the right one with --case-column)",
        ),
        ("case,what\n1,a\n", "--activity-column"),
        ("case,activity,sent,due\n1,a,2024-01-01,2024-01-02\n", "--time-column"),
        ("<log>\n<trace>\n<event/></trace></log>", "log:3:1: this event has no activity"),
        ("<log>\n <event/></log>", "log:2:2: this event is not directly inside a trace"),
        ("<log><trace></log>", "</log> does not close <trace>"),
        ("<log/><log/>", "second root"),
        ("<pnml/>", "this is no event log"),
    ] {
        assert!(error(text).contains(expected), "{text}: {}", error(text));
    }
    assert!(error(b"case,activity\n1,caf\xE9\n").starts_with("log:2:6: the bytes here are not valid UTF-8"));
    assert!(error(format!("<log>{}", "<list>".repeat(5000))).contains("nested more than"));
    let many: String = (0..6000).map(|at| format!("1,a{at}\n")).collect();
    assert!(error(format!("case,activity\n{many}")).contains("5000 different activities"));
}

#[test]
fn timestamps_have_many_shapes() {
    for time in [
        "2024-01-31T15:04:00Z",
        "2024-01-31 15:04",
        "2024-01-31T16:04:00.000000+01:00",
        "2024-01-31 09:34:00-0530",
        "2024-01-31T17:04:00+02[Europe/Athens]",
        "2024/01/31 15:04:00.000",
        "2024-01-31 15:04:00 UTC",
        "31.01.2024 15:04",
        "31/01/24 15:04",
        "1/31/2024 3:04:00 PM",
        "1/31/2024 3:04\u{202F}PM",
        "2024-01-31\u{A0}15:04",
        "1.70671344000E+12",
        "31-Jan-2024 15:04",
        "Wed, January 31, 2024 3:04 pm",
        "20240131T150400Z",
        "20240131150400",
        "1706713440",
        "1706713440000",
    ] {
        assert_eq!(
            steps(&read(format!("case;activity;timestamp\n1;a;{time}\n"))),
            ["1 a  ..1706713440"],
            "{time}"
        );
    }
    assert_eq!(steps(&read("case,activity,date,time\n1,a,2024-01-31,15:04\n")), ["1 a  ..1706713440"]);
    assert_eq!(
        steps(&read("case,activity,timestamp\n1,a,9999-12-31T23:59:59.5Z\n")),
        ["1 a  ..253402300799.5"]
    );
    for never in ["0001-01-01T00:00:00", "01/01/0001 00:00"] {
        assert_eq!(steps(&read(format!("case,activity,timestamp\n1,a,{never}\n"))), ["1 a  ..-62135596800"]);
    }
    assert!(error("case,activity,timestamp\n1,a,1.70671E+12\n").contains("a spreadsheet has rounded it"));
}

#[test]
fn a_later_date_settles_day_and_month() {
    let order =
        |last| steps(&read(format!("case,activity,timestamp\n1,a,02/01/1970\n1,b,01/03/1970\n2,c,{last}\n")));
    assert_eq!(order("13/01/1970")[..2], ["1 a  ..86400", "1 b  ..5097600"]);
    assert_eq!(order("01/13/1970")[..2], ["1 b  ..172800", "1 a  ..2678400"]);
}

#[test]
fn options_settle_what_is_ambiguous() {
    let columns = [(Field::Case, "Ref"), (Field::Activity, "what"), (Field::Resource, "none")];
    let options = with(ReadOptions {
        columns: columns.map(|(field, name)| (field, name.to_owned())).into(),
        encoding: Some("latin1".into()),
        date_order: Some(DateOrder::MonthFirst),
        ..ReadOptions::default()
    });
    let log = read_with(b"ref,what,user,when\n1,caf\xE9,u,01/02/1970\n", &options).unwrap();
    assert_eq!(steps(&log), ["1 café  ..86400"]);
    let lacking = read_with("id,what\n1,a\n", &options).unwrap_err().to_string();
    assert!(lacking.contains("--case-column names \"Ref\""), "{lacking}");
    for (format, time) in [("excel", "25570"), ("hours", "24"), ("%Y day %j %H", "1970 day 002 00")] {
        let options = with(ReadOptions { time_format: Some(format.into()), ..ReadOptions::default() });
        assert_eq!(
            steps(&read_with(format!("case,activity,timestamp\n1,a,{time}\n"), &options).unwrap()),
            ["1 a  ..86400"]
        );
    }
}

#[test]
fn starts_meet_their_own_completions() {
    let options = with(ReadOptions { time_format: Some("seconds".into()), ..ReadOptions::default() });
    let text = "case,activity,lifecycle,resource,timestamp,x\n1,a,schedule,,1,\n1,a,start,p,2,7\n1,a,START,q,3,\n\
                1,a,complete,q,4,\n1,a,complete,r,5,7\n1,b,Closed,p,6,7\n1,c,start,p,7,8\n";
    let log = read_with(text, &options).unwrap();
    assert_eq!(steps(&log), ["1 a q 3..4", "1 a p+r 2..5 >x", "1 b p ..6 <x", "1 c p ..7 >x"]);
    let notes = log.events().assumptions.join("\n");
    assert!(notes.contains("are no steps (1 in all)") && notes.contains("never completed"), "{notes}");
}

#[test]
fn a_key_for_the_case_that_no_trace_has_is_an_error() {
    let outcome = crate::common::flowproof(["audit", "examples/logs/orders.xes", "--case-column", "Ref"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("--case-column names \"Ref\""), "{outcome:?}");
}
