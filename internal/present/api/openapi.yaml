openapi: 3.0.3
info:
  title: Headwater
  version: "1"
  description: >-
    Reads column-level lineage. Each answer comes from one snapshot of one tenant. A server on loopback
    needs no token; elsewhere the bearer token admits the caller and decides the tenant. An unknown
    parameter is an error. A string with no value is empty, never null.
security:
  - {}
  - token: []
paths:
  /api/v1/search:
    get:
      operationId: search
      summary: Find live objects and columns by part of a name, best first
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 20}}
        - {name: offset, in: query, description: The previous page's next_offset., schema: {type: integer, minimum: 0, maximum: 1000000, default: 0}}
      responses:
        "200":
          description: One page of matches.
          content:
            application/json:
              schema:
                type: object
                required: [matches, next_offset]
                properties:
                  matches: {type: array, items: {$ref: "#/components/schemas/Match"}}
                  next_offset: {type: integer, nullable: true, description: Null on the last page.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/object:
    get:
      operationId: object
      summary: Resolve a name, and list the columns and gaps of its object
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
      responses:
        "200":
          description: The object. A dropped one has no columns.
          content:
            application/json:
              schema:
                type: object
                required: [match, columns, gaps]
                properties:
                  match: {$ref: "#/components/schemas/Match"}
                  columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
                  gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/trace:
    get:
      operationId: trace
      summary: Walk upstream or downstream from an object or a column
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
        - {name: direction, in: query, required: true, schema: {type: string, enum: [upstream, downstream]}}
        - {name: distance, in: query, description: The most hops to take., schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - $ref: "#/components/parameters/indirect"
        - {name: since, in: query, description: Leave out edges last seen before this time., schema: {type: string, format: date-time}}
        - name: max_rows
          in: query
          description: A longer answer is the error too_many_rows. The default, and the most, is the server's --max-rows.
          schema: {type: integer, minimum: 1}
        - {name: query_text, in: query, description: Include each statement's text., schema: {type: boolean, default: false}}
      responses:
        "200":
          description: Every edge of the walk, nearest first, and the gaps of what it reached. Downstream, they include the gaps of all that reads the start's object.
          content:
            application/json:
              schema:
                type: object
                required: [start, edges, gaps, object_edges, past_dropped]
                properties:
                  start: {$ref: "#/components/schemas/Match"}
                  edges: {type: array, items: {$ref: "#/components/schemas/Edge"}}
                  gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
                  past_dropped: {$ref: "#/components/schemas/PastDropped"}
                  object_edges:
                    type: array
                    description: From a column only. Edges that lead on from the reached objects but name no columns, so the walk stops at them.
                    items: {$ref: "#/components/schemas/Edge"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/edge:
    get:
      operationId: edge
      summary: Show the statement and the column pairs behind one edge
      parameters:
        - {name: source, in: query, required: true, description: An object's name., schema: {type: string}}
        - {name: source_column, in: query, description: "A bare column name, to get the statement of one pair.", schema: {type: string}}
        - {name: source_namespace, in: query, schema: {type: string}}
        - {name: target, in: query, required: true, description: An object's name., schema: {type: string}}
        - {name: target_column, in: query, description: Left out for an indirect pair., schema: {type: string}}
        - {name: target_namespace, in: query, schema: {type: string}}
      responses:
        "200":
          description: The newest statement, and all pairs between the two objects.
          content:
            application/json:
              schema:
                type: object
                required: [source, target, process, pairs, truncated]
                properties:
                  source: {$ref: "#/components/schemas/Match"}
                  target: {$ref: "#/components/schemas/Match"}
                  process: {$ref: "#/components/schemas/Process"}
                  pairs: {type: array, items: {$ref: "#/components/schemas/Pair"}}
                  truncated: {type: boolean, description: The server's --max-rows cut the pairs.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/graph:
    get:
      operationId: graph
      summary: Choose the objects around one, for drawing
      description: >-
        An object brings in 12 neighbours on each side, and a graph holds 500 objects. What is left out is
        counted in each node's upstream.hidden and downstream.hidden. A side is written up:ID or down:ID.
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
        - {name: upstream, in: query, description: Hops upstream., schema: {type: integer, minimum: 0, maximum: 100, default: 2}}
        - {name: downstream, in: query, description: Hops downstream., schema: {type: integer, minimum: 0, maximum: 100, default: 2}}
        - $ref: "#/components/parameters/indirect"
        - {name: expand, in: query, description: Sides to open by one more hop., schema: {type: array, maxItems: 500, items: {type: string}}}
        - {name: unfold, in: query, description: "Sides that show 50 more neighbours, each time they are named.", schema: {type: array, maxItems: 500, items: {type: string}}}
        - {name: pin, in: query, description: IDs of nodes that no fold hides., schema: {type: array, maxItems: 500, items: {type: string}}}
        - {name: column, in: query, description: "The bare name of a column, whose whole path is added.", schema: {type: string}}
        - {name: column_object, in: query, description: "That column's object, if it is not the start.", schema: {type: string}}
        - {name: column_namespace, in: query, description: That object's namespace., schema: {type: string}}
      responses:
        "200":
          description: The graph. Its first node is the start's object. A dropped start gives no nodes.
          content:
            application/json:
              schema:
                type: object
                required: [start, nodes, edges, path, truncated]
                properties:
                  start: {$ref: "#/components/schemas/Match"}
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
                  edges: {type: array, items: {$ref: "#/components/schemas/GraphEdge"}}
                  path: {$ref: "#/components/schemas/Path"}
                  truncated: {type: boolean, description: The limit of 500 kept objects out.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/overview:
    get:
      operationId: overview
      summary: Count the tenant's lineage, and suggest where to start
      responses:
        "200":
          description: Counts of live objects, direct edges and gaps.
          content:
            application/json:
              schema:
                type: object
                required: [objects, edges, gaps, recent, most_read]
                properties:
                  objects: {type: integer}
                  edges: {type: integer}
                  gaps: {type: integer}
                  recent: {type: array, description: The targets written last., items: {$ref: "#/components/schemas/Landmark"}}
                  most_read: {type: array, description: The sources with most targets., items: {$ref: "#/components/schemas/Landmark"}}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    name:
      name: name
      in: query
      required: true
      description: Any unambiguous tail of catalog.database.name[.column], or @stage. A double-quoted part matches exactly.
      schema: {type: string}
    domain:
      name: domain
      in: query
      description: Inferred if left out. table finds views too.
      schema: {type: string, enum: [table, view, column, stage]}
    namespace:
      name: namespace
      in: query
      description: Selects the start. Walks cross namespaces.
      schema: {type: string}
    indirect:
      name: indirect
      in: query
      description: Also follow columns that only decide which rows arrive.
      schema: {type: boolean, default: false}
  responses:
    Problem:
      description: >-
        400 bad_request; 401 and 403 from the token and Host checks, with no code; 403 forbidden; 404 not_found;
        405 bad_method; 409 ambiguous; 422 too_many_rows; 500 internal; 503 unavailable or not_migrated; 504 timeout.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
              code:
                type: string
                enum: [bad_request, forbidden, not_found, no_route, bad_method, ambiguous, too_many_rows, cancelled, internal, unavailable, not_migrated, timeout]
              hint: {type: string, description: What to try instead.}
  schemas:
    Flow:
      type: string
      description: The first three are direct, and the rest indirect. Empty for an edge without column pairs.
      enum: [IDENTITY, TRANSFORMATION, AGGREGATION, FILTER, JOIN, GROUP_BY, SORT, REFERENCE, ""]
    Kind: {type: string, enum: [CTAS, CREATE_VIEW, DML]}
    Status: {type: string, enum: [ACTIVE, MASKED, REPLACED]}
    Match:
      type: object
      required: [object, column_name, domain, namespace, status]
      properties:
        object: {type: string}
        column_name: {type: string}
        domain: {type: string, enum: [TABLE, VIEW, STAGE, COLUMN]}
        namespace: {type: string}
        status: {type: string, enum: [ACTIVE, MASKED, DROPPED]}
    Column:
      type: object
      required: [name, masked]
      properties:
        name: {type: string}
        masked: {type: boolean}
    Gap:
      type: object
      description: Some sources of the target are unknown.
      required: [target, target_column, target_namespace, reason, query_id, last_seen]
      properties:
        target: {type: string}
        target_column: {type: string, description: Empty where the gap concerns the whole target.}
        target_namespace: {type: string}
        reason: {type: string}
        query_id: {type: string}
        last_seen: {type: string, format: date-time}
    Process:
      type: object
      description: The newest statement that made an edge.
      required: [query_id, updated_on]
      properties:
        query_id: {type: string}
        updated_on: {type: string, format: date-time}
        user_name: {type: string}
        application: {type: string}
        query_parameterized_hash: {type: string}
        query_text: {type: string}
        query_duration_ms: {type: number}
        written_rows: {type: integer, format: int64}
        scan_rows: {type: integer, format: int64}
        evidence: {type: string, enum: [committed, unverified, unexecuted]}
        lineage_kind: {$ref: "#/components/schemas/Kind"}
        edge_kind: {$ref: "#/components/schemas/Kind"}
    Edge:
      type: object
      required: [distance, source, source_column, target, target_column, flow, kind, source_status, target_status, source_namespace, target_namespace, process]
      properties:
        distance: {type: integer}
        source: {type: string}
        source_column: {type: string}
        target: {type: string}
        target_column: {type: string}
        flow: {$ref: "#/components/schemas/Flow"}
        kind: {$ref: "#/components/schemas/Kind"}
        source_status: {$ref: "#/components/schemas/Status"}
        target_status: {$ref: "#/components/schemas/Status"}
        source_namespace: {type: string}
        target_namespace: {type: string}
        process: {$ref: "#/components/schemas/Process"}
    Pair:
      type: object
      required: [source_column, target_column, flow, query_id]
      properties:
        source_column: {type: string, description: Empty where only the source's rows count.}
        target_column: {type: string, description: Empty for an indirect flow.}
        flow: {$ref: "#/components/schemas/Flow"}
        query_id: {type: string, description: The newest statement that had this pair.}
    Node:
      type: object
      required: [id, object, namespace, domain, columns, column_count, reason, upstream, downstream, gaps]
      properties:
        id: {type: string, description: "The namespace, quoted like a part of a name; a colon; the object."}
        object: {type: string}
        namespace: {type: string}
        domain: {type: string, enum: [TABLE, VIEW, STAGE]}
        columns: {type: array, description: The first 40., items: {$ref: "#/components/schemas/Column"}}
        column_count: {type: integer}
        reason: {type: string, description: Why the object is in the graph., enum: [hops, expansion, path]}
        upstream: {$ref: "#/components/schemas/Side"}
        downstream: {$ref: "#/components/schemas/Side"}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
    Side:
      type: object
      required: [hidden, open]
      properties:
        hidden: {type: integer, description: Neighbours on this side that are not in the graph.}
        open: {type: boolean, description: "The side was walked or expanded, so any hidden neighbours are a fold."}
    GraphEdge:
      type: object
      required: [source, target, direct, flow, indirect_flows, kind, replaced]
      properties:
        source: {type: string, description: A node's ID.}
        target: {type: string, description: A node's ID.}
        direct: {type: boolean}
        flow: {$ref: "#/components/schemas/Flow"}
        indirect_flows: {type: array, items: {$ref: "#/components/schemas/Flow"}}
        kind: {$ref: "#/components/schemas/Kind"}
        replaced: {type: boolean, description: "The statement read an object that was since dropped, and the source now holds its name."}
    Path:
      type: object
      nullable: true
      description: All that one column comes from and goes to, including objects that are not among the nodes.
      required: [node, column, status, upstream, downstream]
      properties:
        node: {type: string}
        column: {type: string}
        status: {type: string, enum: [ACTIVE, MASKED, DROPPED]}
        upstream: {$ref: "#/components/schemas/HalfPath"}
        downstream: {$ref: "#/components/schemas/HalfPath"}
    PastDropped:
      type: array
      description: Only where a walk finds no edge. What it would reach by way of objects that have since been dropped.
      items: {$ref: "#/components/schemas/Match"}
    HalfPath:
      type: object
      required: [edges, object_edges, gaps, past_dropped, truncated]
      properties:
        past_dropped: {$ref: "#/components/schemas/PastDropped"}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        object_edges:
          type: array
          description: Edges that lead on from the path but name no columns.
          items:
            type: object
            required: [source, target]
            properties:
              source: {type: string, description: A node's ID.}
              target: {type: string, description: A node's ID.}
        truncated: {type: boolean, description: "The server's --max-rows cut the walk, so only its nearest hops are here."}
        edges:
          type: array
          items:
            type: object
            required: [distance, source, source_column, target, target_column, flow, replaced]
            properties:
              replaced: {type: boolean, description: The source was rebuilt under its name after the statement ran.}
              distance: {type: integer}
              source: {type: string, description: A node's ID.}
              source_column: {type: string}
              target: {type: string, description: A node's ID.}
              target_column: {type: string}
              flow: {$ref: "#/components/schemas/Flow"}
    Landmark:
      type: object
      required: [object, namespace, edges, last_seen]
      properties:
        object: {type: string}
        namespace: {type: string}
        edges: {type: integer}
        last_seen: {type: string, format: date-time}
