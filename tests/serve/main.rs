//! The server, the policy that it saves, SVG and SARIF. The page itself is tested in a browser, in web/test.

#[path = "../common/mod.rs"]
mod common;
mod relabel;
mod reports;
mod server;

const INSURANCE: &str = include_str!("../../examples/insurance.pnml");
