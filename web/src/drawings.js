// The pictures of a model: each diagram in a BPMN file, and the automatic layout.

/**
 * @typedef {object} Drawing
 * @property {string} title
 * @property {boolean} [isComplete] Whether it has every step, with a position in the file or not.
 * @property {(id: string) => boolean} shows
 * @property {(id: string) => string | undefined} [refersTo] The data that the shape with this id stands for.
 * @property {() => Promise<SVGSVGElement>} open Puts it into the frame.
 */

/**
 * The drawings of `data`, the user's own first. `unplaced` are the names of the steps that none of the user's has.
 * `close` releases the viewer.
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
    /** @type {BpmnDiagram | undefined} */
    let current = diagrams[0];
    // The viewer has no shapes for the tasks of a choreography.
    const isShown = (/** @type {BpmnDiagram} */ { plane }) =>
      plane?.planeElement?.length && plane.bpmnElement?.$type !== "bpmn:Choreography";
    for (const diagram of diagrams.filter(isShown)) {
      const ids = new Map(
        diagram.plane.planeElement?.map(({ bpmnElement: it }) => [
          it?.id,
          it?.dataObjectRef ?? it?.dataStoreRef,
        ]),
      );
      all.push({
        title:
          all.length === 0
            ? "As drawn"
            : diagram.plane.bpmnElement?.name || diagram.name || `Diagram ${all.length + 1}`,
        shows: (id) => ids.has(id),
        refersTo: (id) => ids.get(id)?.id,
        async open() {
          frame.replaceChildren(sheet);
          if (current !== diagram) await viewer.open((current = diagram));
          if (!sheet.querySelector(".djs-shape")) throw new Error("the viewer has drawn nothing");
          return /** @type {SVGSVGElement} */ (sheet.querySelector(".djs-container > svg"));
        },
      });
    }
  }
  const steps = (all.length > 0 ? (data.names ?? []) : []).filter(
    ({ id, kind, noun }) =>
      (kind === "task" || kind === "gateway" || /event|subprocess/.test(noun)) &&
      !all.some((drawing) => drawing.shows(id)),
  );
  const unplaced = [...new Map(steps.map(({ id, name }) => [id, name || id])).values()];
  const { svg } = data;
  if (svg) {
    all.push({
      title: "Automatic layout",
      isComplete: true,
      shows: () => false,
      async open() {
        // The writer has escaped every name, and an XML parser runs no script.
        const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
        frame.replaceChildren(root);
        return /** @type {SVGSVGElement} */ (frame.firstElementChild);
      },
    });
  }
  return { all, unplaced, close: () => viewer?.destroy() };
}
