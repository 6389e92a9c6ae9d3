//! Faults, and the choice of a handler for one.

use super::ids::ActivityId;

/// A qualified name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Name {
    /// `None` for the standard's own, whatever its version.
    pub namespace: Option<String>,
    pub local: String,
}

/// The type of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Message(Name),
    Element(Name),
    Other,
}

/// What a fault carries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Data {
    None,
    Of(Type),
    Unknown,
    /// Unknown, but such that one of the file's handlers for the fault takes it.
    Expected,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fault {
    /// `None` for a name that no handler has.
    pub name: Option<Name>,
    pub data: Data,
}

/// What an activity ends in: a fault, or any of a class of faults.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Raised {
    Known(Fault),
    /// Whatever a partner or a piece of foreign code answers.
    Any,
    /// The same, as far as the file has a handler for it.
    Handled,
    /// One that the engine detects, such as a failed selection.
    ByEngine,
}

/// A fault handler. With neither name nor variable it catches all.
pub(super) struct Catch {
    pub name: Option<Name>,
    pub variable: Option<Type>,
    pub body: ActivityId,
    /// Whether the standard supplies it, not the file.
    pub is_default: bool,
    /// Whether it throws the fault again.
    pub rethrows: bool,
}

impl Name {
    pub fn is_standard(&self, local: &str) -> bool {
        self.namespace.is_none() && self.local == local
    }

    /// Whether it arises from control flow alone, which is translated exactly.
    fn is_of_control(&self) -> bool {
        self.is_standard("joinFailure") || self.is_standard("forcedTermination")
    }

    fn is_of_engine(&self) -> bool {
        !self.is_of_control() && self.namespace.as_deref().is_none_or(is_oracle)
    }
}

/// Whether `namespace` is that of Oracle's extensions.
pub(super) fn is_oracle(namespace: &str) -> bool {
    namespace == "bpelx" || namespace.starts_with("http://schemas.oracle.com/bpel/extension")
}

impl Fault {
    /// The fault of the standard that is called `local`.
    pub fn standard(local: &str) -> Self {
        Self { name: Some(Name { namespace: None, local: local.into() }), data: Data::None }
    }

    /// Whether `exitOnStandardFault` applies to it.
    pub fn can_exit(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.namespace.is_none() && !name.is_of_control())
    }

    /// The indices of the `catches` that may get it, and whether it may pass them all. There are several
    /// where the types of its data cannot be compared without the WSDL.
    pub fn handlers(&self, catches: &[Catch]) -> (Vec<usize>, bool) {
        let mut named: Vec<_> = (0..catches.len()).filter(|&at| catches[at].admits_name_of(self)).collect();
        named.sort_by_key(|&at| (catches[at].name.is_none(), catches[at].variable.is_none()));
        let mut chosen = Vec::new();
        for at in named {
            let fits = match (&catches[at].variable, &self.data) {
                (None, _) => Some(true),
                (Some(_), Data::None) => Some(false),
                (Some(Type::Message(a)), Data::Of(Type::Message(b)))
                | (Some(Type::Element(a)), Data::Of(Type::Element(b))) => Some(a == b),
                _ => None,
            };
            chosen.extend((fits != Some(false)).then_some(at));
            if fits == Some(true) {
                return (chosen, false);
            }
        }
        (chosen, true)
    }

    /// As [`Self::handlers`], but an expected fault does not pass the last of the file's own handlers for it.
    /// `outer` are the handlers of the scopes further out.
    pub fn destinations(&self, catches: &[Catch], outer: &[&[Catch]]) -> (Vec<usize>, bool) {
        let own = |catches: &[Catch]| {
            Vec::from_iter(self.handlers(catches).0.into_iter().filter(|&at| !catches[at].is_default))
        };
        let is_last = self.data == Data::Expected
            && !own(catches).is_empty()
            && outer.iter().all(|catches| own(catches).is_empty());
        if is_last { (own(catches), false) } else { self.handlers(catches) }
    }
}

impl Catch {
    fn admits_name_of(&self, fault: &Fault) -> bool {
        self.name.is_none() || self.name == fault.name
    }
}

impl Raised {
    /// The faults that it stands for, as far as `catches`, the handlers around it, tell them apart. A fault of
    /// the engine counts only where the file has a handler for it.
    pub fn faults<'t>(&self, catches: impl Iterator<Item = &'t Catch>) -> Vec<Fault> {
        let unknown = |name| Fault { name, data: Data::Unknown };
        let mut faults = match self {
            Self::Known(fault) => return vec![fault.clone()],
            Self::Any => vec![unknown(None)],
            Self::Handled | Self::ByEngine => Vec::new(),
        };
        let mut seen = hashbrown::HashSet::new();
        for catch in catches.filter(|catch| !catch.is_default) {
            let fault = match (self, &catch.name) {
                (Self::Any, Some(name)) if !name.is_of_control() => unknown(Some(name.clone())),
                (Self::Handled, name) if !name.as_ref().is_some_and(Name::is_of_control) => {
                    Fault { name: name.clone(), data: Data::Expected }
                }
                (Self::ByEngine, Some(name)) if name.is_of_engine() => unknown(Some(name.clone())),
                (Self::ByEngine, None) if catch.variable.is_none() => Fault { name: None, data: Data::None },
                _ => continue,
            };
            if seen.insert(fault.name.clone()) {
                faults.push(fault);
            }
        }
        faults
    }
}
