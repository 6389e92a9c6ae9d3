//! Which elements are activities, in the standard's versions and in Oracle's dialect.

use super::{Reader, Result, unsupported};
use crate::bpel::fault::{Name, is_oracle};
use crate::names::nearest;
use crate::xml::Node;

#[rustfmt::skip]
pub(super) const ACTIVITIES: [&str; 24] = [
    "assign", "compensate", "compensateScope", "empty", "exit", "extensionActivity", "flow", "forEach", "if",
    "invoke", "opaqueActivity", "pick", "receive", "repeatUntil", "reply", "rethrow", "scope", "sequence",
    "switch", "terminate", "throw", "validate", "wait", "while",
];

/// What any activity may hold beside activities.
const COMMON_PARTS: [&str; 6] = ["documentation", "joinCondition", "source", "sources", "target", "targets"];

#[rustfmt::skip]
const SCOPE_PARTS: [&str; 14] = [
    "compensationHandler", "containers", "correlationSets", "eventHandlers", "extensions", "faultHandlers",
    "import", "messageExchanges", "partnerLinks", "partners", "terminationHandler", "variables", "catch",
    "catchAll",
];

/// Oracle's elements that stand among activities and are none.
#[rustfmt::skip]
const ORACLE_NOTES: [&str; 12] = [
    "annotation", "aggregation", "conversationId", "for", "fromProperties", "inputProperty", "postAssert",
    "preAssert", "property", "skipCondition", "toProperties", "until",
];

/// What the standard's element `name` may hold beside activities and the common parts.
fn parts_of(name: &str) -> &'static [&'static str] {
    match name {
        "process" | "scope" => &SCOPE_PARTS,
        "flow" => &["links"],
        "if" | "switch" => &["case", "condition", "else", "elseif", "otherwise", "then"],
        "case" | "elseif" | "repeatUntil" | "while" => &["condition"],
        "forEach" => &["completionCondition", "finalCounterValue", "iterator", "startCounterValue"],
        "pick" | "eventHandlers" => &["onAlarm", "onEvent", "onMessage"],
        "onAlarm" | "wait" => &["for", "repeatEvery", "until"],
        "onEvent" | "onMessage" | "receive" => &["correlations", "fromPart", "fromParts"],
        "reply" => &["correlations", "toPart", "toParts"],
        "faultHandlers" => &["catch", "catchAll"],
        "assign" => &["copy", "extensionAssignOperation"],
        "invoke" => &[
            "catch",
            "catchAll",
            "compensationHandler",
            "correlations",
            "faultHandlers",
            "fromPart",
            "fromParts",
            "toPart",
            "toParts",
        ],
        _ => &[],
    }
}

fn is_bpel(namespace: &str) -> bool {
    let is_draft = namespace.contains("schemas.xmlsoap.org/ws/") && namespace.contains("/business-process");
    is_draft || namespace.contains("docs.oasis-open.org/wsbpel/") && namespace.contains("/process")
}

pub(super) fn is_version_1(namespace: &str) -> bool {
    namespace.contains("/ws/2003/03/") || namespace.contains("/ws/2002/07/")
}

/// Whether a file with this root element is WS-BPEL: a process, or a fragment of one.
pub(crate) fn is_root(namespace: &str, name: &str) -> bool {
    // A prefix that a fragment does not declare stands for itself.
    let is_open = !namespace.contains([':', '/']);
    (is_open || is_bpel(namespace)) && (name == "process" || ACTIVITIES.contains(&name))
}

impl<'d> Reader<'d> {
    /// Whether `xml` is an element of the standard.
    pub(super) fn is_own(&self, xml: Node<'_>) -> bool {
        let namespace = xml.namespace();
        namespace == self.namespace || is_bpel(namespace) || namespace.is_empty()
    }

    /// Whether `xml` is one of the standard's activities.
    pub(super) fn is_activity(&self, xml: Node<'_>) -> bool {
        self.is_own(xml) && ACTIVITIES.contains(&xml.name())
    }

    /// The children of `xml` that are activities. Any other child must be known to be none.
    pub(super) fn activity_nodes(&self, xml: Node<'d>) -> Result<Vec<Node<'d>>> {
        let parts = parts_of(xml.name()).iter().chain(&COMMON_PARTS).copied();
        let mut found = Vec::new();
        for child in xml.children() {
            let name = child.name();
            if self.is_activity(child) {
                found.push(child);
            } else if self.is_own(child) {
                if self.is_own(xml) && parts.clone().all(|part| part != name) {
                    let mut error = child.error(format!("<{name}> has no meaning inside <{}>", xml.name()));
                    error.help = nearest(name, parts.chain(ACTIVITIES));
                    return Err(error.into());
                }
            } else if is_oracle(child.namespace()) {
                let is_import = name == "exec" && child.attribute("import").is_some();
                let is_declaration = is_import || name == "inlineSubProcess" && xml.name() == "process";
                let is_note = ORACLE_NOTES.contains(&name) || is_declaration || !holds_activities(xml);
                found.extend((!is_note).then_some(child));
            } else if child.children().any(|inner| is_bpel(inner.namespace()) && self.is_activity(inner)) {
                return Err(unsupported(child, &format!("the extension <{name}>, which holds activities,")));
            }
        }
        Ok(found)
    }

    /// Refuses activities and unknown elements directly inside `xml`.
    pub(super) fn expect_no_activity(&self, xml: Node<'d>) -> Result<()> {
        // Apache ODE lets a bare <empty/> stand anywhere.
        let is_bare =
            |it: &Node<'_>| it.name() == "empty" && it.attributes().count() + it.descendants().len() == 0;
        match self.activity_nodes(xml)?.iter().find(|it| !is_bare(it)) {
            Some(it) => {
                Err(it.error(format!("<{}> has no meaning inside <{}>", it.name(), xml.name())).into())
            }
            None => Ok(()),
        }
    }

    /// The qualified name in the attribute `attribute` of `xml`.
    pub(super) fn qualified(&self, xml: Node<'_>, attribute: &str) -> Option<Name> {
        let value = super::filled(xml, attribute)?;
        let (prefix, local) = value.split_once(':').unwrap_or(("", value));
        let namespace = xml.namespace_of(prefix);
        let is_standard = is_bpel(namespace) || ["", "bpel", "bpws"].contains(&namespace);
        Some(Name { namespace: (!is_standard).then(|| namespace.to_owned()), local: local.to_owned() })
    }
}

fn holds_activities(xml: Node<'_>) -> bool {
    #[rustfmt::skip]
    const LEAVES: [&str; 16] = [
        "assign", "compensate", "compensateScope", "empty", "eventHandlers", "exit", "faultHandlers", "invoke",
        "pick", "receive", "reply", "rethrow", "terminate", "throw", "validate", "wait",
    ];
    !LEAVES.contains(&xml.name())
}
