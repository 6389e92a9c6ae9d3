//! The fields of an event, and what they are called.

/// What an event can say about itself, apart from its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The case that it belongs to.
    Case,
    /// What was done.
    Activity,
    /// When it took place, or was completed.
    Time,
    /// When it was started.
    Start,
    /// Whether it is a start, a completion or something else.
    Lifecycle,
    /// Who did it.
    Resource,
    /// In which role.
    Role,
    /// In which group or department.
    Group,
    /// Which execution of its activity it belongs to.
    Instance,
    /// The data items that it reads.
    Reads,
    /// The data items that it writes.
    Writes,
}

/// Each field with its word in flags and messages, and the names that it goes by, as letters and digits.
/// A name in an earlier list beats those in later ones. The first is that of XES.
pub(super) const NAMES: [(Field, &str, &[&str]); 11] = [
    (
        Field::Case,
        "case",
        &[
            "caseconceptname",
            "caseid caseidentifier casenumber caseno casenr casekey traceid processinstanceid procinstid fallid",
            "case casename trace processinstance instanceid fall",
        ],
    ),
    (
        Field::Activity,
        "activity",
        &[
            "conceptname",
            "activity activityname activitylabel aktivität",
            "task taskname eventname event action step stepname operation",
            "activityid",
        ],
    ),
    (
        Field::Time,
        "time",
        &[
            "timetimestamp",
            "completetimestamp completiontimestamp completetime completiontime completiondate endtimestamp \
             endtime enddate timecomplete completedat finishedat finishtime",
            "timestamp eventtime eventtimestamp datetime zeitstempel",
        ],
    ),
    (Field::Start, "start", &["starttimestamp", "starttime startdate timestart startedat begintime"]),
    (Field::Lifecycle, "lifecycle", &["lifecycletransition", "lifecycle lifecycleid"]),
    (
        Field::Resource,
        "resource",
        &[
            "orgresource",
            "resource resourcename resourceid originator performer performedby ressource",
            "user username userid employee agent actor assignee worker operator who bearbeiter",
        ],
    ),
    (Field::Role, "role", &["orgrole", "role rolename rolle", "party lane"]),
    (Field::Group, "group", &["orggroup", "group", "department team abteilung"]),
    (Field::Instance, "instance", &["conceptinstance", "activityinstance activityinstanceid"]),
    (Field::Reads, "reads", &["datareads dataread", "reads"]),
    (Field::Writes, "writes", &["datawrites datawrite", "writes"]),
];

impl Field {
    pub(super) const COUNT: usize = NAMES.len();

    /// Its word in flags and messages.
    pub fn word(self) -> &'static str {
        NAMES[self as usize].1
    }
}
