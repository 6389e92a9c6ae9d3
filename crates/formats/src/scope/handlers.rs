//! Finding the handler for a fault: the nearest one that matches.

use super::Step;

/// The things that travel outwards from scope to scope until they are caught.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    Error,
    Escalation,
    /// The cancellation of a transaction.
    Cancel,
}

/// What is thrown, or what a handler catches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    /// A handler without a code catches every fault of its kind.
    pub code: Option<String>,
}

pub(crate) struct Handler {
    pub catches: Fault,
    /// What becomes part of the throwing step.
    pub effect: Step,
    /// Whether the effect cancels the thrower.
    pub interrupts: bool,
    /// Whether some step has thrown to it.
    pub reached: bool,
}

/// The handlers of the scopes around the point that is being translated, innermost last.
#[derive(Default)]
pub(crate) struct Handlers {
    scopes: Vec<Vec<Handler>>,
}

impl Handlers {
    pub fn enter(&mut self, handlers: Vec<Handler>) {
        self.scopes.push(handlers);
    }

    /// Gives back the handlers of the last [`Self::enter`].
    pub fn leave(&mut self) -> Vec<Handler> {
        self.scopes.pop().unwrap_or_default()
    }

    /// The innermost handler for `fault`. Within a scope, one for its code goes before one for all.
    pub fn catch(&mut self, fault: &Fault) -> Option<&Handler> {
        self.scopes.iter_mut().rev().find_map(|handlers| {
            let catches_all = |it: &Handler| it.catches.kind == fault.kind && it.catches.code.is_none();
            let exact = handlers.iter().position(|it| it.catches == *fault);
            let at = exact.or_else(|| handlers.iter().position(catches_all))?;
            handlers[at].reached = true;
            Some(&handlers[at])
        })
    }
}
