-- Of two codes, the greater outranks the other.
CREATE FUNCTION lineage._kind_name(kind smallint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE kind WHEN 1 THEN 'DML' WHEN 2 THEN 'CTAS' WHEN 3 THEN 'CREATE_VIEW' END;

CREATE FUNCTION lineage._flow_name(flow smallint) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE flow WHEN 1 THEN 'IDENTITY' WHEN 2 THEN 'TRANSFORMATION' WHEN 3 THEN 'AGGREGATION'
                 WHEN 4 THEN 'FILTER' WHEN 5 THEN 'JOIN' WHEN 6 THEN 'GROUP_BY'
                 WHEN 7 THEN 'SORT' WHEN 8 THEN 'REFERENCE' END;

-- Where a captured column stands among an object's current ones, or null if it
-- is gone. Names count only where one of the two sides has no ID.
CREATE FUNCTION lineage._position(ids text[], names text[], id text, name text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(array_position(ids, id),
                CASE WHEN id IS NULL OR ids[array_position(names, name)] = ''
                     THEN array_position(names, name) END);

CREATE FUNCTION lineage._status(replaced boolean, masked boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN replaced THEN 'REPLACED' WHEN masked THEN 'MASKED' ELSE 'ACTIVE' END;

-- A stored process names its own kind as the edge's.
CREATE FUNCTION lineage._process(process jsonb, newest_kind smallint, edge_kind smallint) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN newest_kind = edge_kind THEN process
            ELSE process || jsonb_build_object('edge_kind', lineage._kind_name(edge_kind)) END;

-- Where several jobs have one pair, its flow is the strongest among those of the highest
-- rank. That is _flow_of the greatest _ranked flow.
CREATE FUNCTION lineage._ranked(rank smallint, flow smallint) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN rank * 16 + flow;

CREATE FUNCTION lineage._flow_of(ranked integer) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ranked % 16;

-- The names that a bridge passed, or null for any other edge.
CREATE FUNCTION lineage._through(process jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN process ? 'through' THEN ARRAY(SELECT jsonb_array_elements_text(process -> 'through')) END;

-- How a job computes the column at one position of its target, or null.
CREATE FUNCTION lineage._expression(expressions jsonb, ids text[], names text[], "position" integer) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(expressions ->> ('#' || ids["position"]), expressions ->> ('.' || names["position"]));

CREATE FUNCTION lineage._with_expression(process jsonb, expression text) RETURNS jsonb
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN expression IS NULL THEN process ELSE process || jsonb_build_object('expression', expression) END;
