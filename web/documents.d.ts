// The fields that the pages read from the commands' --json documents, for the type checker.

type Position = { file: string | null; line: number | null };

interface ProfileMethod {
  name: string; signature: string; kind: string; module: string | null; host?: boolean;
  share: number; total_share?: number; event_shares?: number[]; tiers: Record<string, number>;
  versions?: { tier: string; compiled_s: number | null; share: number }[];
}

interface ProfileDocument {
  conclusion: string; warnings: string[]; warning_codes: string[]; notes: string[]; note_codes: string[];
  command: string; cpu: string; processes: { runtime: string }[]; stacks: boolean; start_s: number; end_s: number;
  event: string; events: { name: string }[]; samples: number;
  kinds: Record<string, number>; tiers: Record<string, number>; methods: ProfileMethod[];
  timeline: { step_s: number; kinds: Record<string, number[]>; tiers: Record<string, number[]> };
}

// src/report/profile/html.c makes this, and adds each `row`: a place in the profile's methods, or -1.
interface Calls {
  whole: boolean; unit: number; tier_names: string[];
  back: number[]; methods: number[]; tiers: number[]; weights: number[];
}

interface PhaseMethod { name: string; row: number; kind: string; share: number; tier: string | null; optimised_in: number | null }
interface Phase { number: number; start_s: number; end_s: number; methods: PhaseMethod[] }
interface PhasesDocument { conclusion: string; doubts: string[]; phases: Phase[]; stale: { name: string; row: number; reason: string }[] }

interface Proof { verdict: string; text: string }
interface Finding extends Position {
  kind: string; share: number; certainty: string; text: string; remedy: string;
  method: string | null; source: string | null; evidence: string | null; matters: boolean; row: number; proof?: Proof | null;
}
interface ExplainDocument { conclusion: string; notes: string[]; note_codes: string[]; findings: Finding[] }

// From src/report/profile/html_listing.c. A number among the instructions is a count of those left out.
interface Listing {
  version: number; tier: string; code_size: number; notes: string[]; inlinees: string[]; inlinee_count: number;
  events: { name: string; samples: number; share: number }[];
  marks: { finding: number; offset: number }[];
  files: string[];
  lines: { file: number; line: number; share: number; text: string | null }[];
  instructions: (number | { offset: number; text: string; shares?: number[]; lines?: number[]; remarks?: string[]; jump?: number })[];
}

interface MethodRatio { method_ratio: number | null; method_ratio_low: number | null; method_ratio_high: number | null }

interface Experiment extends Ratio, MethodRatio {
  index: number; changes: string[]; fingerprints: string[]; num_cse: number | null; code_size: number | null;
  perf_score: number | null; cost: number | null; confirmed: boolean;
  same_code_as: number | null; detail: string | null;
}

interface Effect extends Ratio {
  change: string; source: string | null; fingerprint: string; inert: boolean;
  size_change: number | null; alone: number | null;
}

interface PatchChange extends Position { change: string; text: string | null; note: string | null }
interface Patch { complete: boolean; diff: string | null; root: string | null; changes: PatchChange[] }

// src/report/explore/html.c adds `signature`, `joint` and `kept`.
interface Benchmark {
  id: number; name: string; goal: string; status: string; reason: string | null;
  conclusion: string; doubts: string[]; seconds: number;
  method: { name: string; signature?: string; tier: string; share: number } | null;
  best: Ratio & MethodRatio & { index: number; verdict: string; changes: string[]; patch: Patch | null; joint?: boolean; kept?: boolean };
  default_cost?: number | null; perf_score_correlation?: number | null;
  experiments: Experiment[]; effects: Effect[]; confirmations: { index: number; detail: string | null }[];
}

interface ExploreSummary {
  conclusion: string;
  combined: (Ratio & { name: string; verdict: string; methods: { name: string }[] })[];
}

interface CodeBody { steps: string; offsets: number[]; rows: number[] }
interface Code { rows: [text: string, place: string | null, statement: string | null][]; bodies: Record<number, CodeBody> }

interface Figure extends Ratio { median: number | null; verdict: string; values: (number | null)[] }

interface Config extends Ratio {
  name: string; benchmark: string; runs: number; verdict: string; error: string | null;
  settings: Record<string, string>; figures: Record<string, Figure>; counters: Record<string, Figure>;
  warmup: { time_s: number; value: number | null }[]; break_even_s: number | null;
  methods: { name: string; before: number | null; after: number | null; note: string }[] | null;
}

interface Comparison {
  name: string; status: string; conclusion: string; doubts: string[]; headline: string;
  metric: string | null; manner: string | null; unit: string | null; higher_is_better: boolean; winner: string | null;
  recommendation: { csproj: string[]; runtimeconfig: string[]; variables: string[]; note: string | null } | null;
}

interface CompareDocument { conclusion: string; doubts: string[]; configs: Config[]; benchmarks: Comparison[] }

interface DiffChange {
  kind: string; text: string; file: string | null; line: number | null; side: string;
  source: string | null; remedy: string | null; evidence: string | null;
}
interface DiffInstruction { offset: number; masked: string; share: number; file: string | null; line: number | null; source: string | null }
interface DiffAssembly {
  before: { method: string; tier: string; code_size: number };
  after: { method: string; tier: string; code_size: number };
  steps: { kind: string; hot: boolean; before: DiffInstruction | null; after: DiffInstruction | null }[];
}
interface DiffMethod {
  name: string; title: string; part: number; old: number; new: number; changes: DiffChange[]; assembly?: DiffAssembly | null;
}
interface Difference extends Ratio {
  name?: string; status: string; conclusion: string; verdict: string; gate: string | null; advice: string | null;
  methods: DiffMethod[]; notes: string[];
}
interface WholeDifference extends Difference {
  medians: string | null; no_methods: string | null;
  flame: { name: string; parent: number; method: number; old: number; new: number }[];
}
interface DiffDocument { old: string; new: string; conclusion: string; gate_text: string | null; benchmarks: Difference[] }
