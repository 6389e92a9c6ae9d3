//! The examples and the pages on rules are compiled in as folders, whose changes Cargo would not notice.

fn main() {
    println!("cargo::rerun-if-changed=examples");
    println!("cargo::rerun-if-changed=docs/rules");
}
