package history

import (
	"bytes"
	"cmp"
	"fmt"

	"headwater/history/internal/wire"
	"headwater/lineage"
)

// Decode reads one record, whose shape says its format. It fills in the tenant
// and the namespaces. Every error is a *lineage.RejectError, and the result
// does not refer to payload.
func Decode(payload []byte, options Options) (Record, error) {
	var e envelope
	defer e.release()
	if record, native, err := e.open(payload, options); !native {
		return record, err
	}
	event := new(Event)
	if err := e.readEvent(event, options); err != nil {
		return Record{}, err
	}
	if err := e.readPlan(event, options); err != nil {
		return Record{}, err
	}
	if event.Plan != nil {
		if err := event.Plan.Validate(); err != nil {
			return Record{}, e.relocate(err)
		}
	}
	return Record{Format: e.format(), Event: event}, nil
}

var byteOrderMark = []byte("\uFEFF")

// open finds the fields of a native event. Any other record it decodes whole, or rejects.
func (e *envelope) open(payload []byte, options Options) (outside Record, native bool, err error) {
	if len(payload) > lineage.MaxRecordBytes {
		return Record{}, false, tooLarge(len(payload))
	}
	payload = bytes.TrimPrefix(payload, byteOrderMark)
	e.index(payload)
	if !e.has(fieldVersion) || !e.has(fieldQueryID) && !e.has(fieldEventTime) {
		if record, recognised, err := decodeOutside(payload, options); recognised || err != nil {
			return record, false, err
		}
	}
	if err := e.Err(); err != nil && e.isObject {
		return Record{}, false, err
	}
	if e.has(fieldQueryID) || e.has(fieldEventTime) || e.has(fieldPlan) || e.has(fieldSubstrait) || e.has(fieldCatalog) {
		return Record{}, true, nil
	}
	return Record{}, false, e.unrecognised(payload)
}

func (e *envelope) unrecognised(payload []byte) error {
	reason := "expected a native event (version, query_id and event_time), an OpenLineage or Trino event, or a Databend lineage record"
	switch {
	case len(bytes.TrimSpace(payload)) == 0:
		reason = "the record is empty: " + reason
	case !e.isObject && wire.Syntax(payload) != nil:
		reason = fmt.Sprintf("the record is not JSON, and starts %.20q: %s", payload, reason)
	case !e.isObject:
		reason = "the record is not a JSON object: " + reason
	case e.has(fieldRelations):
		reason = `the record is a bare plan: expected an event with version, query_id and event_time that holds it as "plan", or as "substrait": {"plan": …}`
	default:
		reason = "the record has no known format: " + reason
	}
	return &lineage.RejectError{Class: lineage.Malformed, Reason: reason}
}

func tooLarge(size int) *lineage.RejectError {
	return &lineage.RejectError{
		Class:  lineage.OverLimit,
		Reason: fmt.Sprintf("the record's size is %d bytes: expected at most %d (%d MiB)", size, lineage.MaxRecordBytes, lineage.MaxRecordBytes>>20),
	}
}

// tenantOf returns the tenant of a record that names the given one, or none.
func (o Options) tenantOf(named string) (string, error) {
	if o.Tenant != "" && named != "" && named != o.Tenant {
		return "", &lineage.RejectError{
			Class: lineage.WrongTenant, Field: "/tenant",
			Reason: fmt.Sprintf("is %.80q: expected %q, the only tenant accepted here", named, o.Tenant),
		}
	}
	return cmp.Or(named, o.Tenant, lineage.Default), nil
}

// namespaceOf returns the namespace to store for the given one, or for none.
func (o Options) namespaceOf(named string) string {
	named = cmp.Or(named, o.Namespace, lineage.Default)
	clean := CleanNamespace(named)
	return CleanNamespace(cmp.Or(o.NamespaceAliases[named], o.NamespaceAliases[clean], clean))
}

// place puts r in its stored namespace, which is the event's unless r names one.
func (o Options) place(r *lineage.Relation, eventNamespace string) {
	for ; r != nil; r = r.Base {
		if r.Namespace == "" {
			r.Namespace = eventNamespace
		} else {
			r.Namespace = o.namespaceOf(r.Namespace)
		}
	}
}
