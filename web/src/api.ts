// The server's answers, as internal/server/openapi.yaml describes them.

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
}

export interface Column {
  name: string;
  masked: boolean;
}

export interface Gap {
  target: string;
  target_column: string;
  reason: string;
}

export interface GraphNode extends Named, Record<Direction, { hidden: number; open: boolean }> {
  id: string;
  domain: Domain;
  columns: Column[];
  column_count: number;
  reason: "hops" | "expansion" | "path";
  gaps: Gap[];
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
}

export interface Pair {
  source_column: string;
  target_column: string;
  flow: Flow;
}

export interface PathEdge extends Link, Pair {
  distance: number;
  replaced: boolean;
}

export interface HalfPath {
  edges: PathEdge[];
  object_edges: Link[];
  gaps: Gap[];
  past_dropped: Match[];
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
}

export interface Landmark extends Named {
  edges: number;
  last_seen: string;
}

export interface Answers {
  search: { matches: Match[]; next_offset: number | null };
  object: { columns: Column[] };
  trace: { edges: (Link & { source_namespace: string; target_namespace: string })[] };
  edge: { process: Process; pairs: (Pair & { query_id: string })[]; truncated: boolean };
  graph: Graph;
  overview: { objects: number; edges: number; gaps: number; recent: Landmark[]; most_read: Landmark[] };
}
