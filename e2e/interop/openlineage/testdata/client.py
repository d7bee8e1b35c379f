"""Emits events through the stock OpenLineage client, configured by its own variables alone."""

from datetime import datetime, timezone

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import (
    DatasetEvent,
    InputDataset,
    Job,
    JobEvent,
    OutputDataset,
    Run,
    RunEvent,
    RunState,
    StaticDataset,
)
from openlineage.client.facet_v2 import column_lineage_dataset as columns
from openlineage.client.facet_v2 import job_type_job, schema_dataset, sql_job
from openlineage.client.generated import lineage
from openlineage.client.uuid import generate_new_uuid

POSTGRES, LAKE, KAFKA = "postgres://db:5432", "s3://lake", "kafka://broker:9092"
ORDERS = "shop.public.orders"
client = OpenLineageClient()


def now():
    return datetime.now(timezone.utc).isoformat()


def run(name, *steps, facets=None):
    this = Run(str(generate_new_uuid()))
    for state, inputs, outputs in steps:
        client.emit(RunEvent(eventType=state, eventTime=now(), run=this, job=Job("etl", name, facets or {}), inputs=inputs, outputs=outputs))


def order(field, kind, subtype):
    return columns.InputField(POSTGRES, ORDERS, field, [columns.Transformation(kind, subtype)])


orders = InputDataset(POSTGRES, ORDERS)
revenue = OutputDataset(LAKE, "revenue", facets={"columnLineage": columns.ColumnLineageDatasetFacet(
    fields={
        "customer": columns.Fields([order("customer", "DIRECT", "IDENTITY")]),
        "total": columns.Fields([order("cents", "DIRECT", "AGGREGATION")]),
    },
    dataset=[order("paid", "INDIRECT", "FILTER")],
)})
run("revenue", (RunState.START, [orders], []), (RunState.COMPLETE, [], [revenue]), facets={"sql": sql_job.SQLJobFacet("select é, 'secret'")})
run("broken", (RunState.START, [orders], [OutputDataset(LAKE, "broken")]), (RunState.FAIL, [], []))
run("pending", (RunState.START, [orders], [OutputDataset(LAKE, "pending")]))
run("sessions", (RunState.RUNNING, [InputDataset(KAFKA, "clicks")], [OutputDataset(KAFKA, "sessions")]),
    facets={"jobType": job_type_job.JobTypeJobFacet(processingType="STREAMING", integration="FLINK", jobType="JOB")})

declared = lineage.LineageJobFacet(entries=[
    lineage.LineageDatasetEntry(namespace=LAKE, name=target, type="DATASET", inputs=[
        lineage.LineageDatasetInput(namespace=LAKE, name=source, type="DATASET"),
    ])
    for source, target in [("a", "c"), ("b", "d")]
])
client.emit(JobEvent(eventTime=now(), job=Job("etl", "bulk", {"lineage": declared}),
                     inputs=[InputDataset(LAKE, name) for name in "ab"], outputs=[OutputDataset(LAKE, name) for name in "cd"]))

schema = schema_dataset.SchemaDatasetFacet([schema_dataset.SchemaDatasetFacetFields(name) for name in ("code", "rate")])
client.emit(DatasetEvent(eventTime=now(), dataset=StaticDataset(LAKE, "rates", facets={"schema": schema})))
client.close()
