"""Times sqlglot's lineage. Reads {"Schema", "Queries", "Seconds"}; prints the rate and the pairs."""

import json
import sys
import time

from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.schema import MappingSchema

job = json.load(sys.stdin)
schema = MappingSchema(job["Schema"], dialect="postgres")


def pairs(sql):
    # The cheapest call: one parse and one qualification for all columns, and no trimming.
    columns = lineage(None, sql, schema, dialect="postgres", trim_selects=False, copy=False)
    return sorted(
        {
            f"{node.expression.name}.{node.name.rpartition('.')[2]} -> {column}"
            for column, root in columns.items()
            for node in root.walk()
            if isinstance(node.expression, exp.Table)
        }
    )


found = [pairs(sql) for sql in job["Queries"]]  # also warms up
start, done = time.process_time(), 0
while not done or time.process_time() - start < job["Seconds"]:
    found = [pairs(sql) for sql in job["Queries"]]
    done += len(found)
json.dump({"Rate": done / (time.process_time() - start), "Pairs": found}, sys.stdout)
