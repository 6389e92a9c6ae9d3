//! Oracle's inline subprocesses, which are read anew at each call.

use flowproof_model::ElementKind;

use super::{Context, Reader, Result, all_text, filled, flag, unsupported};
use crate::bpel::tree::{ActivityId, Kind};
use crate::xml::Node;

/// The most elements that a process may have with its calls inlined.
const MAX_ELEMENTS: usize = 1_000_000;

/// The inline subprocess that `call` names. Any other target is in another file.
pub(super) fn callee(call: Node<'_>) -> Option<Node<'_>> {
    let target = filled(call, "target").filter(|_| call.name() == "call")?;
    let process = std::iter::successors(Some(call), |node| node.parent()).last()?;
    process.children_named("inlineSubProcess").find(|&it| filled(it, "name") == Some(target))
}

impl<'d> Reader<'d> {
    pub(super) fn call(&mut self, xml: Node<'d>, callee: Node<'d>, context: Context) -> Result<ActivityId> {
        if self.calling.contains(&callee) {
            return Err(unsupported(xml, "a subprocess that calls itself"));
        }
        if self.tree.elements.len() > MAX_ELEMENTS {
            return Err(unsupported(
                xml,
                &format!("a process whose calls inline over {MAX_ELEMENTS} elements"),
            ));
        }
        let arguments: Vec<_> = xml.children_named("param").map(|it| (it, self.sources(it))).collect();
        // The subprocess sees the variables of the process, not those around the call.
        let hidden = self.data.hide_locals();
        self.calling.push(callee);
        let (id, element) = self.begin_container(xml, true);
        self.scope_around(callee, id, context, |reader, context| {
            let sequence = reader.begin(element);
            let mut parts = Vec::new();
            for (argument, sources) in arguments {
                let name = argument.required("name")?.trim();
                let is_whole = !all_text(argument).contains(['/', '.', '(']);
                let is_reference = flag(argument, "copyByValue") != Some(true);
                if let ([item], true) = (&sources[..], is_reference && is_whole) {
                    reader.data.rebind(name, *item);
                } else {
                    let step = reader.unnamed_element(argument, "param", ElementKind::SilentStep);
                    sources.into_iter().for_each(|source| reader.read(step, source));
                    reader.write_variable(step, name, argument);
                    parts.push(reader.implied(step, Kind::Basic));
                }
            }
            parts.push(reader.body(callee, element, context)?);
            Ok(reader.close(sequence, Kind::Sequence(parts)))
        })?;
        self.calling.pop();
        self.data.restore(hidden);
        Ok(id)
    }
}
