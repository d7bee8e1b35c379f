"""Usage: produce.py SCHEMA.sql QUERIES.sql logical|optimized json|protobuf

Prints an event for each query, with the Substrait plan that DataFusion makes of it.
"""

import base64
import json
import re
import sys
from pathlib import Path

from datafusion import SessionContext
from datafusion.substrait import Producer

schema, queries, stage, encoding = sys.argv[1:]
context = SessionContext()
for statement in Path(schema).read_text().split(";")[:-1]:
    context.sql(statement)

for name, sql in re.findall(r"-- (\w+)\n(.*?);", Path(queries).read_text(), re.DOTALL):
    frame = context.sql(sql)
    try:
        logical = frame.logical_plan() if stage == "logical" else frame.optimized_logical_plan()
        plan = Producer.to_substrait_plan(logical, context)
    except Exception as error:  # noqa: BLE001 - the test knows which queries DataFusion cannot express.
        print(name, str(error)[:200], file=sys.stderr)
        continue
    sent = json.loads(plan.to_json()) if encoding == "json" else base64.b64encode(plan.encode()).decode()
    print(json.dumps({
        "version": 1,
        "query_id": name,
        "event_time": "2026-12-01T08:00:00Z",
        "substrait": {"plan": sent, "target": {"name": name}, "statement": "ctas"},
    }))
