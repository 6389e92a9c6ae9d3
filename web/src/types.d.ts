// The data that the page shows. `src/report/exhibit` writes it; the reports are those of `--format json`.

type Verdict = "pass" | "fail" | "unknown" | "error";

/** All that is known of one model. */
interface Exhibit {
  model: string;
  bpmn?: string | null;
  svg?: string;
  undrawn?: string;
  names?: {
    id: string;
    name: string | null;
    noun: string;
    kind: "party" | "task" | "gateway" | "flow" | "other";
    party: string | null;
  }[];
  /** The levels go from the lowest to the highest. */
  policy?: { levels: string[]; tasks: { id: string; label: string | null; cost: string }[] };
  check?: CheckReport;
  replays?: { findings: (Replay | null)[]; accepted: (Replay | null)[]; deadlines: (Replay | null)[] };
  assess?: AssessReport;
  disclosure?: DisclosureReport;
  verify?: VerifyReport;
  runs?: (Replay | null)[];
  failure?: Report & { error?: { message: string; file: string; line: number | null; help: string | null } };
  revision?: string;
  file?: { name: string; digest: string; first_edits: Record<string, string | null> };
}

interface Report {
  verdict: Verdict;
  assumptions?: string[];
  undecided?: string[];
}

interface CheckReport extends Report {
  sound: boolean | null;
  findings: Finding[];
  accepted?: Finding[];
  deadlines: Span[];
}

interface Link {
  kind: "causal" | "conflict";
  place: string;
  high: string;
  low: string;
}

interface Span {
  from: string | null;
  to: string | null;
  within: number;
  best: number | null;
  worst: number | null;
  timeline: { step: string; start: number; end: number; critical: boolean; rounds_left_out?: number }[];
}

interface Finding extends Partial<Span> {
  rule: string;
  severity: "error" | "warning" | "note";
  message: string;
  cause?: string;
  reason?: string;
  file: string;
  line: number | null;
  witness: string[];
  elements: string[];
  chain?: Link[];
  high?: string;
  low?: string;
  task?: string;
  channel?: string;
  step?: string | null;
  seen?: (string | null)[];
  contrast?: string[];
  both_cases?: [string, string][];
  path?: string[];
  capacity?: number | null;
  remedy?: { hold: string; after: string; not_before: number; breaks_deadlines: number[] | null } | null;
}

interface Forced {
  task: string;
  bound: "at-least" | "at-most";
  level: string;
  by: string;
  chain: Link[];
}

interface AssessReport extends Report {
  valid: string | null;
  high: string[];
  low: string[];
  free: string[];
  forced: Forced[];
  cheapest: { cost: number; outsourced: string[]; kept?: { task: string; message: string }[] } | null;
  impasse?: { task: string; message: string };
  findings: Finding[];
  repair: { declassify: string[]; fewest: boolean } | null;
}

interface Insight {
  about: string;
  channel: string;
  conclusion: "proves" | "rules-out" | null;
  step: string | null;
  message: string;
}

interface Cell {
  party: string;
  status: "own" | "nothing" | "unknown" | "learns";
  learns: Insight[];
}

interface Row {
  kind: "task" | "decision" | "data";
  element: string;
  name: string;
  cells: Cell[];
}

interface DisclosureReport extends Report {
  parties: string[];
  rows: Row[];
}

interface Answer {
  query: string;
  comment?: string;
  verdict: "holds" | "violated" | "unknown";
  reason?: string;
  value: unknown;
  attained?: unknown;
}

interface VerifyReport extends Report {
  queries: Answer[];
  count?: Answer;
  discrete_states?: number | null;
  warnings: string[];
}

interface Fact {
  name: string;
  value: string;
  element: string | null;
}

interface Step {
  label: string;
  element: string | null;
  at: string | null;
}

interface RunState {
  position: number;
  now: string | null;
  status: "running" | "ended" | "stuck" | "excluded";
  locations: Fact[];
  variables: Fact[];
  clocks: Fact[];
  choices: { label: string; element: string | null; when: string | null }[];
}

/** A run, with one state more than it has steps. */
interface Replay {
  steps: Step[];
  states: RunState[];
  repeats_from: number | null;
  misfit: string | null;
  trace: string;
}

interface Simulation {
  state: RunState;
  steps: Step[];
  semantics: string;
  trace: string;
  misfit: string | null;
}

/** How an element is to stand out. A colour always comes with a tag or another stroke. */
interface Mark {
  id: string;
  tone?: "high" | "middle" | "low" | "declassify" | "flaw" | "own" | "taken" | "current" | "offered";
  tag?: string;
  /** Whether the tag is derived, and not set by the user. */
  hollow?: boolean;
  tokens?: string;
  selected?: boolean;
}

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** One tab of the side bar. */
interface Panel {
  id: string;
  title: string;
  render(): Child;
  marks(): Mark[];
  /** The user has picked an element in the diagram. Returns whether it means something here. */
  pick?(id: string): boolean;
  /** The arrow keys. */
  step?(by: number): void;
}

/** What panels can use. */
interface Context {
  model: import("./model.js").Model;
  /** The open panel. */
  panel: Panel | undefined;
  diagram: { shows(id: string): boolean };
  /** Draws the open panel and its marks again. */
  update(): void;
  /** Pans the diagram to these elements. */
  reveal(ids: string[]): void;
  /** Goes on from a position of a run in the simulator, if there is one. */
  simulate?: (trace: string, position: number) => void;
}

type Child = Node | string | number | false | null | undefined | Child[];

/** The part of the vendored viewer that is used. */
declare class BpmnJS {
  constructor(options: object);
  importXML(xml: string): Promise<unknown>;
  open(diagram: BpmnDiagram): Promise<unknown>;
  getDefinitions(): { diagrams: BpmnDiagram[] };
  destroy(): void;
}

interface BpmnElement {
  id: string;
  dataObjectRef?: BpmnElement;
  dataStoreRef?: BpmnElement;
}

interface BpmnDiagram {
  name?: string;
  plane: { bpmnElement?: { $type: string; name?: string }; planeElement?: { bpmnElement?: BpmnElement }[] };
}
