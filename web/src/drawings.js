// The pictures of a model: each diagram in a BPMN file, and the automatic layout.

/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {(id: string) => boolean} shows
 * @property {() => Promise<SVGSVGElement>} open Puts it into the frame.
 */

/**
 * The drawings of `data`, the user's own first. `close` releases the viewer.
 * @param {Exhibit} data @param {HTMLElement} frame
 */
export async function drawings(data, frame) {
  /** @type {Drawing[]} */
  const all = [];
  const sheet = frame.appendChild(document.createElement("div"));
  const viewer = data.bpmn
    ? new BpmnJS({
        container: sheet,
        bpmnRenderer: { defaultStrokeColor: "#2b3442", defaultFillColor: "#fff" },
      })
    : null;
  if (viewer && data.bpmn) {
    // What the viewer cannot read is still shown, in the automatic layout.
    const diagrams = await viewer.importXML(data.bpmn).then(
      () => viewer.getDefinitions().diagrams,
      () => [],
    );
    let current = diagrams[0];
    for (const diagram of diagrams.filter((it) => it.plane?.planeElement?.length)) {
      const ids = new Set(diagram.plane.planeElement?.map((it) => it.bpmnElement?.id));
      all.push({
        title:
          all.length === 0
            ? "As drawn"
            : diagram.plane.bpmnElement?.name || diagram.name || `Diagram ${all.length + 1}`,
        shows: (id) => ids.has(id),
        async open() {
          frame.replaceChildren(sheet);
          if (current !== diagram) await viewer.open((current = diagram));
          return /** @type {SVGSVGElement} */ (sheet.querySelector(".djs-container > svg"));
        },
      });
    }
  }
  const { svg } = data;
  if (svg) {
    all.push({
      title: "Automatic layout",
      shows: () => false,
      async open() {
        // The writer has escaped every name, and an XML parser runs no script.
        const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
        frame.replaceChildren(root);
        return /** @type {SVGSVGElement} */ (frame.firstElementChild);
      },
    });
  }
  return { all, close: () => viewer?.destroy() };
}
