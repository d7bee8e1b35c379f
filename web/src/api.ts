// The server's answers, as internal/present/api/openapi.yaml describes them.

export type Flow = "IDENTITY" | "TRANSFORMATION" | "AGGREGATION" | "FILTER" | "JOIN" | "GROUP_BY" | "SORT" | "REFERENCE" | "";
export type Kind = "CTAS" | "CREATE_VIEW" | "DML";
export type Domain = "TABLE" | "VIEW" | "STAGE" | "COLUMN";
export type Direction = "upstream" | "downstream";
export const directions: readonly Direction[] = ["upstream", "downstream"];

export interface Named {
  object: string;
  namespace: string;
}

export interface Match extends Named {
  column_name: string;
  domain: Domain;
  status: string;
  description?: string;
}

export interface Column {
  name: string;
  masked: boolean;
  data_type?: string;
  description?: string;
}

export interface Gap {
  target: string;
  target_column: string;
  reason: string;
}

export interface Note {
  code: string;
  text: string;
}

export interface Tag extends Named {
  column_name: string;
  tag: string;
  inherited_from: string;
  inherited_from_namespace: string;
  flow: Flow;
}

export interface GraphNode extends Named, Record<Direction, { hidden: number; open: boolean }> {
  id: string;
  domain: Domain;
  columns: Column[];
  column_count: number;
  reason: "hops" | "expansion" | "path";
  gaps: Gap[];
  description?: string;
  owner?: string;
  tags?: Tag[];
}

export interface Link {
  source: string;
  target: string;
}

export interface GraphEdge extends Link {
  direct: boolean;
  flow: Flow;
  indirect_flows: Flow[];
  kind: Kind;
  replaced: boolean;
  /** Only on a bridge: what the values passed. */
  through?: string[];
}

export interface Pair {
  source_column: string;
  target_column: string;
  flow: Flow;
}

export interface PathEdge extends Link, Pair {
  distance: number;
  replaced: boolean;
  through?: string[];
  expression?: string;
}

export interface HalfPath {
  edges: PathEdge[];
  object_edges: Link[];
  gaps: Gap[];
  past_dropped: Match[];
  notes: Note[];
  truncated: boolean;
}

export interface Path extends Record<Direction, HalfPath> {
  node: string;
  column: string;
  status: string;
}

export interface Graph {
  start: Match;
  nodes: GraphNode[];
  edges: GraphEdge[];
  path: Path | null;
  truncated: boolean;
}

export interface Process {
  query_id: string;
  updated_on: string;
  user_name?: string;
  application?: string;
  query_text?: string;
  query_duration_ms?: number;
  written_rows?: number;
  scan_rows?: number;
  evidence?: "committed" | "unverified" | "unexecuted";
  lineage_kind?: Kind;
  origin?: string;
  routine?: string;
  expression?: string;
  through?: string[];
  bridge?: "work_table" | "rebuild";
}

export interface Landmark extends Named {
  edges: number;
  last_seen: string;
}

export interface Use extends Named {
  column_name: string;
  how: "READ" | "WRITE" | "STAR";
  via: string;
  dependent_id: string;
  kind: string;
  used_by: string;
  user_name: string;
  application: string;
  calls: number | null;
  last_seen: string;
  or_earlier: boolean;
  query_text: string;
  distance: number;
  counts: boolean;
}

export interface Dependent extends Named {
  column_name: string;
  flows: Flow[];
  via: string[];
  through?: string[];
  possible: boolean;
  counts: boolean;
  process: Process;
}

export interface Idle extends Named {
  column_name: string;
  written: boolean;
  uncertain: boolean;
}

export interface Doubt {
  id: string;
  kind: string;
  reason: string;
  namespace: string;
  database: string;
  tables: string[];
  everywhere: boolean;
}

export interface Place extends Tag {
  roles: string[];
  publications: string[];
}

export interface Answers {
  impact: { start: Match; dependents: Dependent[]; uses: Use[]; older_uses: Use[]; objections: unknown[]; notes: Note[] };
  unused: { unused: Idle[]; candidates: Idle[]; notes: Note[] };
  gaps: { gaps: Doubt[]; notes: Note[] };
  tagged: { places: Place[]; notes: Note[] };
  tags: { tags: string[] };
  renamed: { matches: Match[] };
  search: { matches: Match[]; next_offset: number | null };
  object: { match: Match; columns: Column[] };
  trace: { edges: (Link & { source_namespace: string; target_namespace: string })[] };
  edge: { process: Process; pairs: (Pair & { query_id: string })[]; truncated: boolean };
  graph: Graph;
  overview: { objects: number; edges: number; gaps: number; recent: Landmark[]; most_read: Landmark[] };
}
