//! The exit status.

use std::process::ExitCode;

use flowproof::Error;
use flowproof::model::Verdict;

pub const HELP: &str = "\
Exit status:
  0  everything asked was decided and holds
  1  something is violated
  2  bad input or usage
  3  nothing is violated, but something is undecided";

/// How a command ended. Of several inputs the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Holds,
    Undecided,
    Violated,
    BadInput,
}

impl Status {
    pub fn of_error(error: &Error) -> Self {
        if error.is_unsupported() { Self::Undecided } else { Self::BadInput }
    }
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Holds,
            Verdict::Unknown => Self::Undecided,
            Verdict::Fail => Self::Violated,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Holds => 0,
            Status::Violated => 1,
            Status::BadInput => 2,
            Status::Undecided => 3,
        })
    }
}
