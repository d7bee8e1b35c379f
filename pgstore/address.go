package pgstore

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"

	"headwater/lineage"
)

// A key is the first half of a SHA-256. Keys are stored, so what goes into one
// never changes. A weaker hash would let one tenant forge another's addresses.
type key = [16]byte

// fields is a list of values in a form that no other list shares.
type fields []byte

func (f fields) text(s string) fields { return append(f.number(len(s)), s...) }
func (f fields) number(n int) fields  { return binary.AppendUvarint(f, uint64(n)) }
func (f fields) key(k key) fields     { return append(f, k[:]...) }

func (f fields) flag(b bool) fields {
	if b {
		return append(f, 1)
	}
	return append(f, 0)
}

func (f fields) columns(columns []lineage.Column) fields {
	f = f.number(len(columns))
	for _, c := range columns {
		f = f.text(c.Name).text(string(c.ID)).flag(c.Masked)
	}
	return f
}

// relation leaves the tenant out, so that equal events have equal hashes in every tenant.
func (f fields) relation(r reference) fields {
	return f.text(r.namespace).text(r.qualified).text(r.addressID())
}

func (f fields) sum() key {
	sum := sha256.Sum256(f)
	return key(sum[:16])
}

func keyOf(parts ...string) key {
	f := make(fields, 0, 128)
	for _, part := range parts {
		f = f.text(part)
	}
	return f.sum()
}

func compareKeys(a, b key) int { return bytes.Compare(a[:], b[:]) }

func sortedKeys[V any](m map[key]V) []key { return slices.SortedFunc(maps.Keys(m), compareKeys) }

func sortedSet[T cmp.Ordered](set map[T]bool) []T { return slices.Sorted(maps.Keys(set)) }

// A reference is a relation with its addresses worked out.
type reference struct {
	*lineage.Relation
	tenant, namespace string
	// qualified is empty, and nameKey zero, for a relation given by its ID alone.
	qualified string
	nameKey   key
	// address is the key of its ID if it is ID-addressed, and otherwise nameKey.
	address key
}

func refer(tenant string, r *lineage.Relation) reference {
	ref := reference{Relation: r, tenant: tenant, namespace: cmp.Or(r.Namespace, lineage.Default)}
	if r.Name != "" {
		ref.qualified = r.QualifiedName()
		ref.nameKey = nameKeyOf(tenant, ref.namespace, ref.qualified)
	}
	ref.address = ref.nameKey
	if r.HasIDAddress() {
		ref.address = keyOf("id", tenant, ref.namespace, string(r.ID))
	}
	return ref
}

func nameKeyOf(tenant, namespace, qualified string) key {
	return keyOf("name", tenant, namespace, qualified)
}

// addressID is empty for a relation that goes by its name.
func (r reference) addressID() string {
	if !r.HasIDAddress() {
		return ""
	}
	return string(r.ID)
}

// hasColumnIDs reports whether the relation's columns may go by ID.
func (r reference) hasColumnIDs() bool { return r.HasIDAddress() && r.Kind != lineage.View }

func handleKey(tenant, handle string) key {
	if handle == "" {
		return key{}
	}
	return keyOf("handle", tenant, handle)
}
