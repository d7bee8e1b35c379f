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
      summary: Find live objects and columns by part of a name or a description, best first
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
                required: [matches, next_offset, notes]
                properties:
                  matches: {type: array, items: {$ref: "#/components/schemas/Match"}}
                  next_offset: {type: integer, nullable: true, description: Null on the last page.}
                  notes: {$ref: "#/components/schemas/Notes"}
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
                required: [match, columns, gaps, description, owner, tags]
                properties:
                  description: {type: string}
                  owner: {type: string}
                  tags: {type: array, description: Those of the object and of its columns., items: {$ref: "#/components/schemas/Tag"}}
                  match: {$ref: "#/components/schemas/Match"}
                  columns: {type: array, items: {$ref: "#/components/schemas/Column"}}
                  gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/upstream:
    get:
      operationId: upstream
      summary: Show where an object or a column comes from
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/indirect"
        - $ref: "#/components/parameters/edges_since"
        - $ref: "#/components/parameters/distance"
        - $ref: "#/components/parameters/max_rows"
        - $ref: "#/components/parameters/query_text"
      responses:
        "200":
          description: Every edge of the walk, nearest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Lineage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/downstream:
    get:
      operationId: downstream
      summary: Show where the values of an object or a column go
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/indirect"
        - $ref: "#/components/parameters/edges_since"
        - $ref: "#/components/parameters/distance"
        - $ref: "#/components/parameters/max_rows"
        - $ref: "#/components/parameters/query_text"
      responses:
        "200":
          description: Every edge of the walk, nearest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Lineage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/trace:
    get:
      operationId: trace
      summary: Walk upstream or downstream
      parameters:
        - {name: direction, in: query, required: true, schema: {type: string, enum: [upstream, downstream]}}
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/indirect"
        - $ref: "#/components/parameters/edges_since"
        - $ref: "#/components/parameters/distance"
        - $ref: "#/components/parameters/max_rows"
        - $ref: "#/components/parameters/query_text"
      responses:
        "200":
          description: The answer of the route that direction names.
          content: {application/json: {schema: {$ref: "#/components/schemas/Lineage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/path:
    get:
      operationId: path
      summary: Show how one object or column reaches another
      parameters:
        - {name: from, in: query, required: true, description: "A name, which domain and namespace narrow.", schema: {type: string}}
        - $ref: "#/components/parameters/domain"
        - $ref: "#/components/parameters/namespace"
        - {name: to, in: query, required: true, schema: {type: string}}
        - {name: to_domain, in: query, schema: {type: string, enum: [table, view, column, stage]}}
        - {name: to_namespace, in: query, schema: {type: string}}
        - {name: all, in: query, description: "Every route, not only the shortest.", schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/indirect"
        - $ref: "#/components/parameters/distance"
        - $ref: "#/components/parameters/max_rows"
        - $ref: "#/components/parameters/query_text"
      responses:
        "200":
          description: The edges of the routes.
          content: {application/json: {schema: {$ref: "#/components/schemas/Lineage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/impact:
    get:
      operationId: impact
      summary: List what a change to objects, columns or routines would affect
      parameters:
        - {name: name, in: query, required: true, description: "What changes.", schema: {type: array, maxItems: 100, items: {type: string}}}
        - $ref: "#/components/parameters/subject_domain"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/distance"
        - $ref: "#/components/parameters/max_rows"
        - $ref: "#/components/parameters/query_text"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/ignore_role"
        - $ref: "#/components/parameters/ignore_schema"
        - $ref: "#/components/parameters/accept"
        - $ref: "#/components/parameters/max_age"
        - $ref: "#/components/parameters/min_watch"
        - {name: strict, in: query, description: "Object also to gaps, dead letters and silent sources elsewhere.", schema: {type: boolean, default: false}}
      responses:
        "200":
          description: What depends on the names. The change is clear if every objection is accepted.
          content: {application/json: {schema: {$ref: "#/components/schemas/Assessment"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/uses:
    get:
      operationId: uses
      summary: List what names an object, a column or a routine
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/subject_domain"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/max_rows"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/ignore_role"
        - $ref: "#/components/parameters/ignore_schema"
      responses:
        "200":
          description: Its uses.
          content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/unused:
    get:
      operationId: unused
      summary: List what nothing reads
      parameters:
        - $ref: "#/components/parameters/pattern"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/ignore_role"
        - $ref: "#/components/parameters/ignore_schema"
      responses:
        "200":
          description: What is unused, and what may be.
          content: {application/json: {schema: {$ref: "#/components/schemas/Idleness"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/gaps:
    get:
      operationId: gaps
      summary: List where the lineage is blind
      parameters:
        - {name: name, in: query, description: "Only what holds for the tables of these.", schema: {type: array, maxItems: 100, items: {type: string}}}
        - $ref: "#/components/parameters/subject_domain"
        - $ref: "#/components/parameters/namespace"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/ignore_role"
        - $ref: "#/components/parameters/ignore_schema"
        - $ref: "#/components/parameters/accept"
        - $ref: "#/components/parameters/max_age"
        - $ref: "#/components/parameters/min_watch"
      responses:
        "200":
          description: All that a gate would object to beside real dependents.
          content: {application/json: {schema: {$ref: "#/components/schemas/Doubts"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tagged:
    get:
      operationId: tagged
      summary: Show where a tag has spread, and who reads it there
      parameters:
        - {name: tag, in: query, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/pattern"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/ignore_role"
        - $ref: "#/components/parameters/ignore_schema"
        - $ref: "#/components/parameters/accept"
        - $ref: "#/components/parameters/max_rows"
      responses:
        "200":
          description: Its places, first those where it was given.
          content: {application/json: {schema: {$ref: "#/components/schemas/Spread"}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/status:
    get:
      operationId: status
      summary: Say whether the lineage is current and whole
      responses:
        "200":
          description: What the store knows. The server does not ask Kafka, so lag is null.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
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
  /api/v1/renamed:
    get:
      operationId: renamed
      summary: Find what once had a name, and is now called otherwise
      parameters:
        - $ref: "#/components/parameters/name"
        - $ref: "#/components/parameters/namespace"
      responses:
        "200":
          description: The live objects or columns, as far as stored edges and uses remember the name.
          content:
            application/json:
              schema:
                type: object
                required: [matches]
                properties:
                  matches: {type: array, items: {$ref: "#/components/schemas/Match"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tags:
    get:
      operationId: tags
      summary: List the tags that anything has
      responses:
        "200":
          description: Their names, in order.
          content:
            application/json:
              schema:
                type: object
                required: [tags]
                properties:
                  tags: {type: array, items: {type: string}}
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
    pattern: {name: pattern, in: query, description: "Whole parts of a name, with * for any text.", schema: {type: string}}
    subject_domain: {name: domain, in: query, description: Inferred if left out., schema: {type: string, enum: [table, view, column, stage, routine]}}
    distance: {name: distance, in: query, description: The most hops to take., schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    max_rows:
      name: max_rows
      in: query
      description: A longer answer is the error too_many_rows. The default, and the most, is the server's --max-rows.
      schema: {type: integer, minimum: 1}
    query_text: {name: query_text, in: query, description: Include the text of each edge's statement., schema: {type: boolean, default: false}}
    edges_since: {name: since, in: query, description: "Leave out edges last seen before this: 30d, a date or an RFC 3339 time.", schema: {type: string}}
    since: {name: since, in: query, description: "Count the queries that have run since: a span, a date or an RFC 3339 time.", schema: {type: string, default: 35d}}
    ignore_role: {name: ignore_role, in: query, description: Leave out what these roles run. * is any text., schema: {type: array, maxItems: 100, items: {type: string}}}
    ignore_schema:
      name: ignore_schema
      in: query
      description: Leave out what stands in these schemas, and the queries that write there. * is any text.
      schema: {type: array, maxItems: 100, items: {type: string}}
    accept:
      name: accept
      in: query
      description: "Accepted objections, each as a line of an --accept file."
      schema: {type: array, maxItems: 1000, items: {type: string, example: use-0123456789ab 2026-12-01T08:00:00Z}}
    max_age: {name: max_age, in: query, description: How long ago a PostgreSQL database may last have been read. 0 is no limit., schema: {type: string, default: 1d}}
    min_watch: {name: min_watch, in: query, description: How long its readers must have been watched. 0 needs no watch., schema: {type: string, default: 35d}}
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
        domain: {type: string, enum: [TABLE, VIEW, STAGE, COLUMN, ROUTINE]}
        namespace: {type: string}
        status: {type: string, enum: [ACTIVE, MASKED, DROPPED]}
        description: {type: string, description: Only from search.}
    Column:
      type: object
      required: [name, masked]
      properties:
        name: {type: string}
        masked: {type: boolean}
        data_type: {type: string}
        description: {type: string}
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
        origin: {type: string}
        routine: {type: string, description: The routine whose statement wrote.}
        expression: {type: string, description: How it computes the target column. Literals are question marks.}
        through: {$ref: "#/components/schemas/Through"}
        bridge: {type: string, enum: [work_table, rebuild], description: What left a bridge.}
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
        tags: {type: array, items: {$ref: "#/components/schemas/Tag"}}
        description: {type: string}
        owner: {type: string}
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
        through: {$ref: "#/components/schemas/Through"}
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
      description: What a walk would reach too, by way of objects that have since been dropped.
      items: {$ref: "#/components/schemas/Match"}
    HalfPath:
      type: object
      required: [edges, object_edges, gaps, past_dropped, truncated, notes]
      properties:
        notes: {$ref: "#/components/schemas/Notes"}
        past_dropped: {$ref: "#/components/schemas/PastDropped"}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        object_edges:
          type: array
          description: Edges that lead on from the path but name no columns, and all edges past those.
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
              through: {$ref: "#/components/schemas/Through"}
              expression: {type: string}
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
    Through: {type: array, description: Only on a bridge. The names of what the values passed., items: {type: string}}
    Lineage:
      type: object
      required: [start, direction, edges, gaps, object_edges, past_dropped, notes]
      properties:
        start: {$ref: "#/components/schemas/Match"}
        end: {$ref: "#/components/schemas/Match"}
        direction: {type: string, enum: [UPSTREAM, DOWNSTREAM]}
        edges: {type: array, items: {$ref: "#/components/schemas/Edge"}}
        gaps: {type: array, description: "Those of what it reached, and downstream of all that reads or names that.", items: {$ref: "#/components/schemas/Gap"}}
        object_edges: {type: array, description: "From a column only. Edges that lead on but name no columns, so the walk stops at them.", items: {$ref: "#/components/schemas/Edge"}}
        past_dropped: {$ref: "#/components/schemas/PastDropped"}
        notes: {$ref: "#/components/schemas/Notes"}
    Assessment:
      type: object
      required: [start, starts, dependents, uses, older_uses, gaps, objections, notes]
      properties:
        start: {$ref: "#/components/schemas/Match"}
        starts: {type: array, description: "Each name, and each overload of a routine.", items: {$ref: "#/components/schemas/Match"}}
        dependents: {type: array, items: {$ref: "#/components/schemas/Dependent"}}
        uses: {type: array, items: {$ref: "#/components/schemas/Use"}}
        older_uses: {type: array, description: "Those of queries that have not run lately.", items: {$ref: "#/components/schemas/Use"}}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        objections: {type: array, items: {$ref: "#/components/schemas/Objection"}}
        notes: {$ref: "#/components/schemas/Notes"}
    Usage:
      type: object
      required: [start, starts, uses, older_uses, gaps, notes]
      properties:
        start: {$ref: "#/components/schemas/Match"}
        starts: {type: array, description: "Each name, and each overload of a routine.", items: {$ref: "#/components/schemas/Match"}}
        uses: {type: array, items: {$ref: "#/components/schemas/Use"}}
        older_uses: {type: array, description: "Those of queries that have not run lately.", items: {$ref: "#/components/schemas/Use"}}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        notes: {$ref: "#/components/schemas/Notes"}
    Idleness:
      type: object
      required: [unused, candidates, notes]
      properties:
        unused: {type: array, description: "No use but writes, and feeds nothing that has.", items: {$ref: "#/components/schemas/Idle"}}
        candidates: {type: array, description: "Only ever fetched along with all of its table's columns.", items: {$ref: "#/components/schemas/Idle"}}
        notes: {$ref: "#/components/schemas/Notes"}
    Doubts:
      type: object
      required: [gaps, notes]
      properties:
        gaps: {type: array, items: {$ref: "#/components/schemas/Doubt"}}
        notes: {$ref: "#/components/schemas/Notes"}
    Dependent:
      type: object
      description: A column, or with an empty column_name an object as a whole.
      required: [distance, object, column_name, namespace, flows, via, possible, counts, process]
      properties:
        distance: {type: integer}
        object: {type: string}
        column_name: {type: string}
        namespace: {type: string}
        flows: {type: array, items: {$ref: "#/components/schemas/Flow"}}
        via: {type: array, items: {type: string}}
        through: {$ref: "#/components/schemas/Through"}
        possible: {type: boolean, description: "It lies past an edge whose columns are unknown."}
        counts: {type: boolean, description: "False where only old values lie."}
        process: {$ref: "#/components/schemas/Process"}
    Use:
      type: object
      description: A row of lineage.uses.
      required: [object, column_name, namespace, how, own, via, dependent_id, kind, used_by, used_by_schema, user_name, application, origin, calls, first_seen, last_seen, or_earlier, query_text, distance, counts]
      properties:
        object: {type: string}
        column_name: {type: string}
        namespace: {type: string}
        how: {type: string, enum: [READ, WRITE, STAR]}
        own: {type: boolean}
        via: {type: string}
        dependent_id: {type: string}
        kind: {type: string}
        used_by: {type: string}
        used_by_schema: {type: string}
        user_name: {type: string}
        application: {type: string}
        origin: {type: string}
        calls: {type: integer, nullable: true}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        or_earlier: {type: boolean}
        query_text: {type: string}
        distance: {type: integer, description: "Hops from the start to what it names."}
        counts: {type: boolean, description: "It fails a gate unless it is accepted."}
    Idle:
      type: object
      required: [object, column_name, namespace, written, uncertain]
      properties:
        object: {type: string}
        column_name: {type: string}
        namespace: {type: string}
        written: {type: boolean}
        uncertain: {type: boolean, description: "A gap, a dead letter, a blind spot or a silent source holds for its table."}
    Objection:
      type: object
      description: One reason not to let a change pass.
      required: [id, kind, reason, namespace, database, subject, detail, elsewhere, accepted]
      properties:
        id: {type: string, description: "What an --accept file names it by. It stays the same from run to run."}
        kind: {type: string, enum: [dependent, use, past_dropped, dropped, cut, gap, dead_letter, blind_spot, silent_source, stale, unwatched]}
        reason: {type: string}
        namespace: {type: string}
        database: {type: string}
        subject: {type: string}
        subject_kind: {type: string}
        query_text: {type: string}
        changed: {type: string, description: "The name whose change it objects to."}
        detail: {type: string, description: "The cause as its producer gave it."}
        since: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        returns_after: {type: string, format: date-time, description: "The TIME of the line that accepts it."}
        elsewhere: {type: boolean, description: "It holds for other tables, and only strict raises it."}
        accepted: {type: boolean}
    Doubt:
      type: object
      description: An Objection, with the tables for which it holds.
      required: [id, kind, reason, namespace, database, subject, detail, elsewhere, accepted, tables, everywhere]
      properties:
        id: {type: string, description: "What an --accept file names it by. It stays the same from run to run."}
        kind: {type: string, enum: [dependent, use, past_dropped, dropped, cut, gap, dead_letter, blind_spot, silent_source, stale, unwatched]}
        reason: {type: string}
        namespace: {type: string}
        database: {type: string}
        subject: {type: string}
        subject_kind: {type: string}
        query_text: {type: string}
        changed: {type: string, description: "The name whose change it objects to."}
        detail: {type: string, description: "The cause as its producer gave it."}
        since: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        returns_after: {type: string, format: date-time, description: "The TIME of the line that accepts it."}
        elsewhere: {type: boolean, description: "It holds for other tables, and only strict raises it."}
        accepted: {type: boolean}
        tables: {type: array, items: {type: string}}
        everywhere: {type: boolean, description: "It holds for all of its database, namespace or tenant."}
    Name:
      type: object
      required: [object, column_name, namespace]
      properties:
        object: {type: string}
        column_name: {type: string}
        namespace: {type: string}
    Notes: {type: array, description: "What an answer may lack, or why it is empty.", items: {$ref: "#/components/schemas/Note"}}
    Note:
      type: object
      required: [code, text]
      properties:
        code: {type: string, description: "The kind of note, as the query command's manual lists them."}
        text: {type: string}
        case: {type: string, description: "Tells apart the notes of one code."}
        subjects: {type: array, items: {$ref: "#/components/schemas/Name"}}
        names: {type: array, items: {$ref: "#/components/schemas/Name"}}
        links: {type: array, items: {$ref: "#/components/schemas/Link"}}
        direction: {type: string}
        detail: {type: string}
        count: {type: integer}
        time: {type: string, format: date-time}
        objection: {$ref: "#/components/schemas/Objection"}
        source: {$ref: "#/components/schemas/Source"}
        tags: {type: array, items: {type: string}}
        coverage: {type: array, items: {$ref: "#/components/schemas/Coverage"}}
    Link:
      type: object
      required: [source, target]
      properties:
        source: {$ref: "#/components/schemas/Name"}
        target: {$ref: "#/components/schemas/Name"}
    Coverage:
      type: object
      description: Who has watched one database.
      required: [namespace, database, sources]
      properties:
        namespace: {type: string}
        database: {type: string}
        sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
    Source:
      type: object
      description: A row of lineage.sources.
      required: [namespace, source, origin, database, last_heartbeat, due_by, read_up_to, readers_since, silent, roles, calls, bound_calls, caveats]
      properties:
        namespace: {type: string}
        source: {type: string}
        origin: {type: string}
        database: {type: string}
        last_heartbeat: {type: string, format: date-time}
        due_by: {type: string, format: date-time, nullable: true}
        read_up_to: {type: string, format: date-time, nullable: true}
        readers_since: {type: string, format: date-time, nullable: true}
        silent: {type: boolean}
        roles: {type: array, items: {type: string}, description: "Empty for all."}
        calls: {type: integer}
        bound_calls: {type: integer}
        caveats: {type: array, items: {type: string}, description: "What it may miss all the same."}
    Health:
      type: object
      required: [tenant, problems, now, lag, newest_event, last_stored, objects, edges, gaps, dead_letters, sources, partitions, blind_spots, notes]
      properties:
        tenant: {type: string}
        problems: {type: array, items: {type: string}}
        now: {type: string, format: date-time}
        lag: {type: integer, nullable: true}
        newest_event: {type: string, format: date-time, nullable: true}
        last_stored: {type: string, format: date-time, nullable: true}
        objects: {$ref: "#/components/schemas/ObjectCounts"}
        edges: {$ref: "#/components/schemas/EdgeCounts"}
        gaps: {$ref: "#/components/schemas/Tally"}
        dead_letters: {$ref: "#/components/schemas/Tally"}
        sources: {type: array, items: {$ref: "#/components/schemas/Source"}}
        partitions: {type: array, items: {$ref: "#/components/schemas/Partition"}}
        blind_spots: {type: array, items: {$ref: "#/components/schemas/BlindSpot"}}
        notes: {$ref: "#/components/schemas/Notes"}
    ObjectCounts:
      type: object
      required: [tables, views, stages, dropped, columns]
      properties:
        tables: {type: integer}
        views: {type: integer}
        stages: {type: integer}
        dropped: {type: integer}
        columns: {type: integer}
    EdgeCounts:
      type: object
      nullable: true
      description: Null if they were too many to count in time.
      required: [between_objects, between_columns, indirect, newest]
      properties:
        between_objects: {type: integer}
        between_columns: {type: integer}
        indirect: {type: integer}
        newest: {type: string, format: date-time, nullable: true}
    Tally:
      type: object
      required: [total, commonest_reasons]
      properties:
        total: {type: integer}
        commonest_reasons: {type: array, items: {$ref: "#/components/schemas/ReasonCount"}}
    ReasonCount:
      type: object
      required: [reason, example, count]
      properties:
        reason: {type: string}
        example: {type: string}
        count: {type: integer}
    Partition:
      type: object
      required: [topic, partition, next_offset, last_event_time, updated_at, lag]
      properties:
        topic: {type: string}
        partition: {type: integer}
        next_offset: {type: integer}
        last_event_time: {type: string, format: date-time, nullable: true}
        updated_at: {type: string, format: date-time, nullable: true}
        lag: {type: integer, nullable: true}
    BlindSpot:
      type: object
      required: [id, namespace, database, reason, since, until]
      properties:
        id: {type: string}
        namespace: {type: string}
        database: {type: string}
        reason: {type: string}
        since: {type: string, format: date-time, nullable: true}
        until: {type: string, format: date-time}
    Tag:
      type: object
      description: A row of lineage.tags.
      required: [object, column_name, namespace, tag, inherited_from, inherited_from_namespace, flow]
      properties:
        object: {type: string}
        column_name: {type: string}
        namespace: {type: string}
        tag: {type: string}
        inherited_from: {type: string}
        inherited_from_namespace: {type: string}
        flow: {$ref: "#/components/schemas/Flow"}
    Place:
      type: object
      description: A Tag, with who reads it there.
      required: [object, column_name, namespace, tag, inherited_from, inherited_from_namespace, flow, roles, publications]
      properties:
        object: {type: string}
        column_name: {type: string}
        namespace: {type: string}
        tag: {type: string}
        inherited_from: {type: string}
        inherited_from_namespace: {type: string}
        flow: {$ref: "#/components/schemas/Flow"}
        roles: {type: array, items: {type: string}}
        publications: {type: array, items: {type: string}}
    Spread:
      type: object
      required: [tag, places, gaps, objections, notes]
      properties:
        tag: {type: string}
        places: {type: array, items: {$ref: "#/components/schemas/Place"}}
        gaps: {type: array, items: {$ref: "#/components/schemas/Gap"}}
        objections: {type: array, description: The reasons to doubt that the places are all., items: {$ref: "#/components/schemas/Objection"}}
        notes: {$ref: "#/components/schemas/Notes"}
