//! What a caller can ask of [`verify`](crate::verify) beside the queries.

/// How to verify.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to count the reachable discrete states.
    pub count: bool,
    /// Which run to show where several lead to the states that a query looks for.
    pub trace: TraceKind,
    /// They change no verdict. Tests turn them off to prove that.
    pub optimisations: Optimisations,
}

/// Which of the runs to a state is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TraceKind {
    /// The first that is found.
    #[default]
    Any,
    /// One with the fewest transitions.
    Shortest,
    /// One that takes the least time, or less than one unit more where no run takes the least.
    Fastest,
}

/// Ways to make a search faster. All are on by default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Optimisations {
    /// Clock bounds for each location, which also drops the clocks that are inactive there.
    pub local_bounds: bool,
    /// Separate lower and upper bounds, where only reachability matters.
    pub lower_upper: bool,
    /// Skip a zone that a stored one subsumes, and not only one that it equals.
    pub subsumption: bool,
    /// Keep bounds in 16 or 32 bits where the constants allow.
    pub narrow_bounds: bool,
    /// Use the widest vector instructions of this processor.
    pub vector_instructions: bool,
    /// Visit states in an order under which large zones come early, and not breadth first.
    pub ranking: bool,
    /// After how many visited states other searches begin beside the main one: short ones that head straight for
    /// what the queries look for, and a coarse one that can rule out deadlocks.
    pub probe_after: Option<u64>,
    /// For each visit of a search for a maximal run, how many go to the graph of the discrete states, which can rule
    /// out all such runs. With 0 that is not made.
    pub survey_share: u64,
    /// Let one zone stand for all orders of transitions that commute, by giving each process a time of its own.
    pub local_time: bool,
    /// Merge the locations of a process that behave alike, unless a query names them or states are counted.
    pub twins: bool,
    /// Store only one of the states that differ in which instance of a template is which.
    pub symmetry: bool,
    /// Follow only some of the transitions of a state in which time stands still.
    pub partial_order: bool,
    /// How many states of a small model are stored before it is analysed for those three reductions.
    pub patience: usize,
    /// After how many visited states the waiting ones are taken in batches, which threads can share.
    pub batches_after: Option<u64>,
}

impl Optimisations {
    /// The plain search.
    pub const NONE: Self = Self {
        local_bounds: false,
        lower_upper: false,
        subsumption: false,
        narrow_bounds: false,
        vector_instructions: false,
        ranking: false,
        probe_after: None,
        survey_share: 0,
        local_time: false,
        twins: false,
        symmetry: false,
        partial_order: false,
        patience: 0,
        batches_after: None,
    };
}

impl Default for Optimisations {
    fn default() -> Self {
        Self {
            local_bounds: true,
            lower_upper: true,
            subsumption: true,
            narrow_bounds: true,
            vector_instructions: true,
            ranking: true,
            probe_after: Some(4096),
            survey_share: 4,
            local_time: true,
            twins: true,
            symmetry: true,
            partial_order: true,
            patience: 256,
            batches_after: Some(8192),
        }
    }
}
