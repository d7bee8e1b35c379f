CREATE OR REPLACE VIEW lineage.sources WITH (security_barrier) AS
SELECT namespace, source, last_heartbeat, due_by
FROM lineage._heartbeat
WHERE tenant = (SELECT lineage.current_tenant());
COMMENT ON VIEW lineage.sources IS 'Producers that send heartbeats. One that is past due_by has gone silent.';
COMMENT ON COLUMN lineage.sources.due_by IS 'Null for a producer that stopped on purpose.';
