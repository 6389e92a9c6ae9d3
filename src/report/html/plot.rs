//! Bar charts in SVG, coloured by the page's styles.

use std::fmt::Write as _;

use super::{Markup, escape};

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 160.0;
const LEFT: f64 = 52.0;
const TOP: f64 = 10.0;
const MAX_TICKS: usize = 7;

/// The values of one colour. The first series of a chart is plain, and the second stands out.
pub(in crate::report) struct Series {
    pub name: String,
    pub values: Vec<f64>,
}

const CLASSES: [&str; 2] = ["plain", "marked"];

fn caption(title: &str, series: &[Series]) -> String {
    let keys = series.iter().zip(CLASSES).filter(|_| series.len() > 1);
    let keys: String = keys
        .map(|(it, class)| format!(r#" <span class="key {class}">{}</span>"#, escape(&it.name)))
        .collect();
    format!("<figcaption>{}{keys}</figcaption>", escape(title))
}

fn greatest(series: &[Series]) -> f64 {
    series.iter().flat_map(|it| &it.values).copied().fold(f64::MIN_POSITIVE, f64::max)
}

/// A histogram. Each bin has the label of its left edge and a description. Values are followed by `unit`.
pub(in crate::report) fn columns(
    title: &str,
    bins: &[(String, String)],
    series: &[Series],
    unit: &str,
) -> Markup {
    let (top, step, base) =
        (greatest(series), (WIDTH - LEFT - 30.0) / bins.len().max(1) as f64, TOP + HEIGHT);
    let (name, height) = (escape(title), base + 24.0);
    let mut svg = format!(r#"<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{name}">"#);
    for (value, y) in [(top, TOP), (0.0, base)] {
        let _ = write!(svg, r#"<line x1="{LEFT}" x2="{WIDTH}" y1="{y}" y2="{y}"/>"#);
        let _ = write!(
            svg,
            r#"<text x="{}" y="{}" text-anchor="end">{value:.0}{unit}</text>"#,
            LEFT - 6.0,
            y + 4.0
        );
    }
    for (at, (edge, range)) in bins.iter().enumerate() {
        let left = LEFT + step * at as f64;
        let width = (step - 2.0) / series.len() as f64;
        for (nth, (Series { name, values }, class)) in series.iter().zip(CLASSES).enumerate() {
            let (x, length) = (left + 1.0 + width * nth as f64, HEIGHT * values[at] / top);
            let tip = format!("{name}, {range}: {:.0}{unit}", values[at]);
            let _ = write!(
                svg,
                r#"<rect class="{class}" x="{x:.1}" y="{:.1}" width="{width:.1}" height="{length:.1}"><title>{}</title></rect>"#,
                base - length,
                escape(&tip)
            );
        }
        if at % bins.len().div_ceil(MAX_TICKS) == 0 {
            let _ = write!(
                svg,
                r#"<text x="{left:.1}" y="{}" text-anchor="middle">{}</text>"#,
                base + 18.0,
                escape(edge)
            );
        }
    }
    Markup(format!("<figure>{}{svg}</svg></figure>\n", caption(title, series)))
}

/// A row of bars for each of `labels`, which may be long.
pub(in crate::report) fn bars(title: &str, labels: &[String], series: &[Series], unit: &str) -> Markup {
    let (top, mut rows) = (greatest(series), String::new());
    for (at, label) in labels.iter().enumerate() {
        let _ = write!(
            rows,
            r#"<tr><td>{}</td><td><svg viewBox="0 0 300 {}">"#,
            escape(label),
            14 * series.len()
        );
        for (nth, (Series { values, .. }, class)) in series.iter().zip(CLASSES).enumerate() {
            let (value, y) = (values[at], 14 * nth);
            let length = 250.0 * value / top;
            let _ = write!(rows, r#"<rect class="{class}" y="{}" width="{length:.1}" height="12"/>"#, y + 1);
            let _ = write!(rows, r#"<text x="{:.1}" y="{}">{value:.0}{unit}</text>"#, length + 4.0, y + 11);
        }
        rows.push_str("</svg></td></tr>\n");
    }
    Markup(format!("<figure>{}<table class=\"bars\">\n{rows}</table></figure>\n", caption(title, series)))
}
