package history

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"
	"unsafe"

	"headwater/lineage"
)

// A planKey is all that a plan's lineage depends on, given the converter's options.
type planKey struct {
	tenant, namespace string
	// parts are the raw plan, Substrait plan and expressions, and the catalog, which may identify a target.
	parts [4][]byte
}

func (k *planKey) equal(o *planKey) bool {
	return k.tenant == o.tenant && k.namespace == o.namespace && slices.EqualFunc(k.parts[:], o.parts[:], bytes.Equal)
}

type cachedPlan struct {
	key     planKey
	lineage *lineage.QueryLineage
	size    int
}

// A planCache remembers the lineage of recent plans within a bound on bytes.
//
//  1. A hit compares the whole key, so equal hashes never give wrong lineage.
//  2. Eviction is at random. When a schedule repeats more plans than fit, that
//     still keeps a share of them, where evicting the oldest would keep none.
//  3. A hit only reads, so workers do not wait for each other.
type planCache struct {
	seed     maphash.Seed
	maxBytes int
	mu       sync.RWMutex
	plans    map[uint64]*cachedPlan
	bytes    int
}

func newPlanCache(maxBytes int) *planCache {
	return &planCache{seed: maphash.MakeSeed(), maxBytes: maxBytes, plans: map[uint64]*cachedPlan{}}
}

func (c *planCache) hash(key *planKey) uint64 {
	hash := maphash.Comparable(c.seed, [...]string{key.tenant, key.namespace})
	for _, part := range key.parts {
		hash = hash*31 + maphash.Bytes(c.seed, part)
	}
	return hash
}

func (c *planCache) get(hash uint64, key *planKey) *lineage.QueryLineage {
	c.mu.RLock()
	cached := c.plans[hash]
	c.mu.RUnlock()
	if cached == nil || !cached.key.equal(key) {
		return nil
	}
	return cached.lineage
}

func (c *planCache) put(hash uint64, key *planKey, extracted *lineage.QueryLineage) {
	size := int(unsafe.Sizeof(cachedPlan{})) + len(key.tenant) + len(key.namespace) + sizeOf(extracted)
	for _, part := range key.parts {
		size += len(part)
	}
	if size > c.maxBytes/8 {
		return // One huge plan must not push out many usual ones.
	}
	cached := &cachedPlan{key: planKey{tenant: key.tenant, namespace: key.namespace}, lineage: extracted, size: size}
	for i, part := range key.parts {
		cached.key.parts[i] = bytes.Clone(part)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(hash)
	for c.bytes+size > c.maxBytes {
		for victim := range c.plans { // Each iteration over a map starts at a random entry.
			c.remove(victim)
			break
		}
	}
	c.plans[hash] = cached
	c.bytes += size
}

func (c *planCache) remove(hash uint64) {
	if cached := c.plans[hash]; cached != nil {
		c.bytes -= cached.size
		delete(c.plans, hash)
	}
}

// sizeOf estimates the memory that q holds, counting shared parts each time.
func sizeOf(q *lineage.QueryLineage) int {
	size := int(unsafe.Sizeof(*q)) + sliceSize(q.Targets) + sliceSize(q.Mentions)
	for i := range q.Mentions {
		size += relationSize(&q.Mentions[i])
	}
	for i := range q.Targets {
		target := &q.Targets[i]
		size += relationSize(&target.Relation) + sliceSize(target.Sources) + sliceSize(target.Gaps)
		for _, gap := range target.Gaps {
			size += len(gap.Reason)
		}
		for column, text := range target.Expressions {
			size += 2*int(unsafe.Sizeof(text)) + len(column) + len(text)
		}
		for j := range target.Sources {
			source := &target.Sources[j]
			size += relationSize(&source.Relation) + sliceSize(source.Columns) + sliceSize(source.Indirect)
		}
	}
	return size
}

func relationSize(r *lineage.Relation) int {
	size := len(r.Catalog) + len(r.Database) + len(r.Name) + len(r.ID) + sliceSize(r.Columns)
	for _, column := range r.Columns {
		size += len(column.Name) + len(column.ID)
	}
	return size
}

func sliceSize[T any](list []T) int {
	var element T
	return cap(list) * int(unsafe.Sizeof(element))
}
