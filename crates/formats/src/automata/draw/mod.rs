//! Drawings of any network.

mod dot;
mod svg;

use flowproof_model::Diagnostic;
use flowproof_timed::model::Network;

use super::print::flat::Flat;
use super::print::sheet::Sheet;

/// Draws a network for Graphviz.
pub fn dot(network: &Network) -> Result<String, Diagnostic> {
    let mut out = String::new();
    let _ = dot::draw(&drawable(network)?, &mut out);
    Ok(out)
}

/// Draws a network as SVG.
pub fn svg(network: &Network) -> Result<String, Diagnostic> {
    crate::svg::draw(&svg::graphs(&drawable(network)?, network))
}

fn drawable(network: &Network) -> Result<Sheet, Diagnostic> {
    let sheet = Flat::new(network).sheet();
    sheet.map_err(|feature| Diagnostic::new(format!("this model cannot be drawn, since it has {feature}")))
}
