//! The page as one HTML document, with its styles and scripts inside.
//!
//! The scripts stay ES modules: an import map gives each `#name` its source as a `data:` URL.

use std::fmt::Write as _;

use serde::Serialize;
use serde_json::{Map, Value};

use super::Exhibit;
use crate::report::html::head;
use crate::report::json::json_line;

macro_rules! web {
    ($($path:literal),*) => {
        include_str!(concat!("../../../web/", $($path),*))
    };
}

macro_rules! modules {
    ($($name:literal)*) => {
        &[$(($name, web!("src/", $name, ".js"))),*]
    };
}

const STYLE: &str = web!("style.css");
const VIEWER: &str = web!("vendor/bpmn-js/bpmn-viewer.production.min.js");
const VIEWER_LICENCE: &str = web!("vendor/bpmn-js/LICENSE");
const SHARED: &[(&str, &str)] = modules!(
    "dom" "words" "model" "camera" "drawings" "overlay" "diagram" "shell" "player" "timeline"
    "findings" "labels" "plan" "parties" "queries"
);
const LIVE: &[(&str, &str)] = modules!("api" "editor" "simulator" "live");
const REPORT: &[(&str, &str)] = modules!("overview" "report");

/// The page of `serve`, which asks its server for all data.
pub fn live_page() -> String {
    document("live", LIVE, "'self'", None)
}

/// A report that needs no other file.
pub fn html_report(exhibits: &[Exhibit]) -> String {
    document("report", REPORT, "'none'", Some(exhibits))
}

#[derive(Serialize)]
struct Data<'a> {
    version: &'static str,
    models: Vec<&'a Map<String, Value>>,
}

fn document(entry: &str, own: &[(&str, &str)], reaches: &str, exhibits: Option<&[Exhibit]>) -> String {
    let imports = SHARED.iter().chain(own).map(|(name, source)| format!("\"#{name}\":\"{}\"", url(source)));
    let imports = Vec::from_iter(imports).join(",\n");
    let mut scripts = String::new();
    if exhibits.is_none_or(|all| all.iter().any(Exhibit::has_bpmn)) {
        let _ =
            writeln!(scripts, "<!-- bpmn-js\n{VIEWER_LICENCE}-->\n<script src=\"{}\"></script>", url(VIEWER));
    }
    if let Some(exhibits) = exhibits {
        let models = exhibits.iter().map(|it| &it.0).collect();
        let data = json_line(&Data { version: env!("CARGO_PKG_VERSION"), models });
        // In JSON a `<` can only stand inside a string, and without it nothing can end the script early.
        let data = data.trim_end().replace('<', "\\u003c");
        let _ = writeln!(scripts, "<script type=\"application/json\" id=\"data\">{data}</script>");
    }
    let allowed = format!(
        "script-src 'unsafe-inline' data:; script-src-attr 'none'; img-src data:; connect-src {reaches}"
    );
    format!(
        r##"{}<link rel="icon" href="data:,">
<script type="importmap">{{"imports":{{{imports}}}}}</script>
</head>
<body>
<noscript>This page draws itself with JavaScript. It loads nothing from the network.</noscript>
{scripts}<script type="module">import "#{entry}";</script>
</body>
</html>
"##,
        head("flowproof", STYLE, &allowed)
    )
}

/// A script as a URL that can stand in an attribute, and in JSON inside a script.
fn url(source: &str) -> String {
    let mut url = String::from("data:text/javascript;charset=utf-8,");
    for character in source.chars() {
        match character {
            '%' | '#' | '"' | '\\' | '<' | '&' | '\0'..' ' => {
                _ = write!(url, "%{:02X}", u32::from(character))
            }
            _ => url.push(character),
        }
    }
    url
}
