//! The case study of the paper on timed automata for web services.

use std::collections::HashSet;
use std::fs::{read_dir, read_to_string};

use crate::common::{Folder, Outcome, flowproof};

const AIRLINE: &str = "examples/airline/airline.cdl";
const QUERIES: &str = "examples/airline/airline.q";
const POLICY: &str = "examples/airline/airline.flowproof.toml";

/// The numbers of the properties that do not hold. Each must be violated, with a trace.
fn violated(outcome: &Outcome) -> Vec<usize> {
    let json = outcome.json();
    let answers = json["queries"].as_array().unwrap();
    assert_eq!(answers.len(), 8);
    let failing = (1..).zip(answers).filter(|(_, answer)| answer["verdict"] != "holds");
    let shown =
        |answer: &serde_json::Value| answer["verdict"] == "violated" && answer["trace"][0].is_object();
    failing.inspect(|(_, answer)| assert!(shown(answer), "{answer}")).map(|(number, _)| number).collect()
}

#[test]
fn it_is_sound_and_has_all_eight_properties() {
    assert_eq!(flowproof(["check", AIRLINE]).code, 0);
    assert_eq!(violated(&flowproof(["verify", AIRLINE, "--format", "json"])), [0; 0]);
}

#[test]
fn no_property_holds_for_want_of_a_cause() {
    for cause in [
        "Traveler.changeItinerary",
        "Traveler.cancelItinerary",
        "TravelAgent.cancelReservation && Airline.Reservation_clock < 24 * HOUR",
        "TravelAgent.bookSeats && Airline.bookSeats && Airline.Reservation_clock == 24 * HOUR",
        "Traveler.bookTickets && Airline.Reservation_clock < 24 * HOUR",
        "Traveler.performPayment",
        "Traveler.notifyCancellation",
        "Traveler.notifyExpiry",
    ] {
        assert_eq!(flowproof(["verify", AIRLINE, "-q", &format!("E<> {cause}")]).code, 0, "{cause}");
    }
}

#[test]
fn each_faulty_variant_violates_its_property_directly_and_after_export() {
    let mut variants: Vec<_> =
        read_dir("examples/airline/faulty").unwrap().map(|it| it.unwrap().path()).collect();
    variants.sort();
    // The first property implies the sixth.
    let expected: [&[usize]; 8] = [&[1], &[2], &[3], &[4], &[5], &[1, 6], &[7], &[8]];
    assert_eq!(variants.len(), expected.len());
    let (original, folder) = (read_to_string(AIRLINE).unwrap(), Folder::with(&[]));
    let exported = folder.path("exported.xml");
    let exported = exported.to_str().unwrap();
    for (variant, expected) in variants.iter().map(|path| path.to_str().unwrap()).zip(expected) {
        let (text, known) = (read_to_string(variant).unwrap(), original.lines().collect::<HashSet<_>>());
        assert!(text.lines().filter(|line| !known.contains(line)).count() <= 4, "{variant} has drifted away");
        let direct =
            flowproof(["verify", variant, "--policy", POLICY, "--queries", QUERIES, "--format", "json"]);
        assert_eq!(violated(&direct), expected, "{variant}");
        assert_eq!(flowproof(["convert", variant, "--policy", POLICY, "-o", exported]).code, 0);
        assert_eq!(
            violated(&flowproof(["verify", exported, "--queries", QUERIES, "--format", "json"])),
            expected
        );
    }
}

#[test]
fn the_library_converts_as_the_command_does() {
    let process = flowproof::Process::open(AIRLINE).unwrap();
    let command = flowproof(["convert", AIRLINE, "--to", "xml", "-o", "-"]).stdout;
    assert!(command.contains("<formula>"), "the queries beside it are there");
    assert_eq!(process.convert(flowproof::Target::Uppaal).unwrap(), command);
}
