"""Prints the event that Airflow's SQL operators would send for each statement on standard input.

Each line is a JSON object with the statement, the namespace, the database, and the tables' columns.
"""

import json
import sys

from openlineage_sql import parse


def event(number, sql, namespace, database, columns):
    found = parse([sql], dialect="postgres")

    def name(table):
        return f"{database}.public.{table.name.lower()}" if table else ""

    def dataset(table):
        fields = [{"name": column} for column in columns.get(table.name.lower(), [])]
        return {"namespace": namespace, "name": name(table), "facets": {"schema": {"fields": fields}} if fields else {}}

    pairs = {
        lineage.descendant.name: {
            "inputFields": [{"namespace": namespace, "name": name(c.origin), "field": c.name} for c in lineage.lineage]
        }
        for lineage in found.column_lineage
    }
    outputs = [dataset(table) for table in found.out_tables]
    for output in outputs:
        output["facets"]["columnLineage"] = {"fields": pairs}
    return {
        "eventType": "COMPLETE",
        "eventTime": "2026-01-01T00:00:00Z",
        "producer": "https://github.com/apache/airflow/tree/providers-openlineage/2.0.0",
        "run": {"runId": str(number)},
        "job": {"namespace": "airflow", "name": str(number), "facets": {"sql": {"query": sql}}},
        "inputs": [dataset(table) for table in found.in_tables],
        "outputs": outputs,
    }


for number, line in enumerate(sys.stdin):
    print(json.dumps(event(number, **json.loads(line))))
