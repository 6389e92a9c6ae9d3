//! A shorthand for BPMN files: `start > A > xor > B > end  xor > C > end`.
//!
//! A word is a node's id, with options after colons, and its first letters give its kind. A capital begins a
//! task. Arrows are `>`, `?>` or `?CONDITION>` (conditional), `/>` (default) and `~>` (message). Braces hold the inside of a
//! subprocess or pool, and `of_pool1` is that pool as a whole.
//! An option is an event definition (`timer`, `cycle=R3/PT1H`, `signal=go`), `keep` for a non-interrupting
//! event, `loop`, `each` or `each=3` for multi-instance, `undo=HANDLER`, `lane=NAME`, or else an attribute.

use std::fmt::Write as _;

const TAGS: [(&str, &str); 17] = [
    ("start", "startEvent"),
    ("end", "endEvent"),
    ("catch", "intermediateCatchEvent"),
    ("throw", "intermediateThrowEvent"),
    ("xor", "exclusiveGateway"),
    ("and", "parallelGateway"),
    ("or", "inclusiveGateway"),
    ("race", "eventBasedGateway"),
    ("complex", "complexGateway"),
    ("on", "boundaryEvent"),
    ("sub", "subProcess"),
    ("handler", "subProcess"),
    ("transaction", "transaction"),
    ("adhoc", "adHocSubProcess"),
    ("call", "callActivity"),
    ("pool", "process"),
    ("", "task"),
];

#[derive(Default)]
struct Node {
    id: String,
    parent: Option<usize>,
    attributes: String,
    content: String,
}

/// The file that `sketch` stands for, with each node on a line of its own.
pub fn bpmn(sketch: &str) -> String {
    let sketch =
        if sketch.trim_start().starts_with("pool") { sketch } else { &format!("pool {{ {sketch} }}") };
    let (mut nodes, mut open, mut messages) = (Vec::<Node>::new(), Vec::new(), String::new());
    let (mut last, mut arrow) = (0, None);
    for (number, word) in sketch.split_whitespace().enumerate() {
        match word {
            "{" => open.push(last),
            "}" => last = open.pop().expect("a brace is open"),
            _ if word.ends_with('>') => arrow = Some(word),
            _ => {
                let (parent, mut parts) = (open.last().copied(), word.split(':'));
                let id = parts.next().unwrap();
                let at = nodes.iter().position(|node| node.id == id).unwrap_or_else(|| {
                    nodes.push(Node { id: id.into(), parent, ..Node::default() });
                    nodes.len() - 1
                });
                parts.for_each(|option| add_option(&mut nodes, at, option));
                let ends = format!("id='f{number}' sourceRef='{}' targetRef='{id}'", nodes[last].id);
                match arrow.take() {
                    None => {}
                    Some("~>") => writeln!(messages, "<messageFlow {ends}/>").unwrap(),
                    Some(arrow) => {
                        let condition =
                            arrow[..arrow.len() - 1].strip_prefix('?').map_or(String::new(), |text| {
                                let text = if text.is_empty() { "x" } else { text };
                                format!("<conditionExpression>{text}</conditionExpression>")
                            });
                        writeln!(
                            nodes[parent.unwrap()].content,
                            "<sequenceFlow {ends}>{condition}</sequenceFlow>"
                        )
                        .unwrap();
                        if arrow == "/>" {
                            write!(nodes[last].attributes, " default='f{number}'").unwrap();
                        }
                    }
                }
                last = at;
            }
        }
    }
    let pools = nodes.iter().filter(|node| node.id.starts_with("pool"));
    let pools: String =
        pools.map(|Node { id, .. }| format!("<participant id='of_{id}' processRef='{id}'/>\n")).collect();
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL'>\n{}<collaboration>\n{pools}{messages}\
         </collaboration>\n</definitions>\n",
        children(&nodes, None)
    )
}

fn add_option(nodes: &mut [Node], at: usize, option: &str) {
    let (key, value) = option.split_once('=').unwrap_or((option, ""));
    let Node { id, parent, attributes, content } = &mut nodes[at];
    match key {
        "keep" => write!(attributes, " cancelActivity='false' isInterrupting='false'"),
        "to" => write!(attributes, " attachedToRef='{value}'"),
        "loop" => write!(content, "<standardLoopCharacteristics loopMaximum='{value}'/>"),
        "each" | "sequence" => write!(
            content,
            "<multiInstanceLoopCharacteristics isSequential='{}'><loopCardinality>{value}</loopCardinality>\
             </multiInstanceLoopCharacteristics>",
            key == "sequence"
        ),
        "timer" => write!(content, "<timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition>"),
        "cycle" => write!(content, "<timerEventDefinition><timeCycle>{value}</timeCycle></timerEventDefinition>"),
        "link" => write!(content, "<linkEventDefinition name='{value}'/>"),
        "message" | "signal" | "error" | "escalation" | "terminate" | "cancel" | "compensate" | "conditional" => {
            write!(content, "<{key}EventDefinition {key}Ref='{value}'/>")
        }
        "undo" | "lane" => {
            let sibling = match key {
                "lane" => format!("<laneSet><lane id='lane_{id}' name='{value}'><flowNodeRef>{id}</flowNodeRef></lane></laneSet>"),
                _ => format!(
                    "<boundaryEvent id='undo_{id}' attachedToRef='{id}'><compensateEventDefinition/></boundaryEvent>\
                     <association sourceRef='undo_{id}' targetRef='{value}'/><task id='{value}' isForCompensation='true'/>"
                ),
            };
            let parent = parent.unwrap();
            writeln!(nodes[parent].content, "{sibling}")
        }
        _ => write!(attributes, " {key}='{value}'"),
    }
    .unwrap();
}

fn children(nodes: &[Node], parent: Option<usize>) -> String {
    let mut xml = String::new();
    for (at, Node { id, attributes, content, .. }) in
        nodes.iter().enumerate().filter(|(_, it)| it.parent == parent)
    {
        if id.starts_with("of_") {
            continue;
        }
        let &(kind, tag) = TAGS.iter().find(|(kind, _)| id.starts_with(kind)).unwrap();
        let triggered = if kind == "handler" { " triggeredByEvent='true'" } else { "" };
        let inside = children(nodes, Some(at));
        let gap = if inside.is_empty() { "" } else { "\n" };
        writeln!(xml, "<{tag} id='{id}'{attributes}{triggered}>{gap}{inside}{content}</{tag}>").unwrap();
    }
    xml
}

/// `count` copies of `part`, each with its number in place of `#`.
pub fn times(count: usize, part: &str) -> String {
    (0..count).map(|number| part.replace('#', &number.to_string()) + " ").collect()
}
