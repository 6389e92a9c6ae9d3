//! Workflows, policies and findings as plain data: what readers produce and analyses consume.

mod diagnostic;
mod finding;
mod lattice;
pub mod log;
pub mod name;
mod policy;
mod time;
pub mod words;
mod workflow;

pub use diagnostic::{Diagnostic, Position};
pub use finding::{
    Breach, Conclusion, Details, Entry, Exposure, Finding, Gap, Grounds, Inference, Influence, Instance,
    Leak, Link, Remedy, Rule, Sighting, Span, Timeline, Triple, Verdict, Witness,
};
pub use lattice::{Lattice, LatticeError, Level};
pub use policy::{
    Acceptance, Channel, Cost, DataPolicy, Deadline, DeadlineId, Duty, DutyKind, Label, Observer, Policy,
    Repeats, Resource, ResourceId, Secret, SecretId, Timing,
};
pub use time::{Cycle, Duration, DurationError, Interval};
pub use workflow::{
    Access, AccessMode, Crowd, DataItem, Diagram, Element, ElementId, ElementKind, Ending, Flow, Frequency,
    Hint, ItemId, Namesakes, Observed, Party, PartyId, Place, Preset, Role, Schedule, Task, TaskId, Tempo,
    Timer, Transfer, Transition, Workflow,
};
