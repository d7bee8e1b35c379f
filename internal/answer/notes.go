package answer

import (
	"slices"
	"time"

	"headwater/internal/answer/gate"
	"headwater/pgstore"
)

// A Note qualifies an answer. Its Code and Case say which of the other fields it has.
type Note struct {
	Code Code `json:"code"`
	// Text is the sentence that a front end makes of the other fields.
	Text string `json:"text"`
	Case Case   `json:"case,omitempty"`
	// Subjects are what it speaks of, where that is not simply the answer's start.
	Subjects []Node `json:"subjects,omitempty"`
	// Names are the others that it points to. Links are edges that it points to.
	Names     []Node            `json:"names,omitempty"`
	Links     []Link            `json:"links,omitempty"`
	Direction pgstore.Direction `json:"direction,omitempty"`
	Count     int               `json:"count,omitempty"`
	Time      time.Time         `json:"time,omitzero"`
	// Detail is text from outside: what was searched for, a topic's name or an error.
	Detail string `json:"detail,omitempty"`
	// Tags are those that there are, where the one asked for is not.
	Tags      []string        `json:"tags,omitempty"`
	Objection *gate.Objection `json:"objection,omitempty"`
	Source    *pgstore.Source `json:"source,omitempty"`
	Coverage  []Coverage      `json:"coverage,omitempty"`
}

// A Code is a kind of Note. Scripts go by it.
type Code string

// Why an answer is empty.
const (
	Dropped          Code = "dropped"
	NeighborsDropped Code = "neighbors_dropped"
	PastDropped      Code = "past_dropped"
	OnlyIndirect     Code = "only_indirect"
	OnlyOlder        Code = "only_older"
	Constant         Code = "constant"
	Unused           Code = "unused"
	NothingRecorded  Code = "nothing_recorded"
	NoPath           Code = "no_path"
	Reversed         Code = "reversed"
	NoMatch          Code = "no_match"
	// OnlyUsed says that no value is copied, though something names it. Feeds says the reverse.
	OnlyUsed Code = "only_used"
	Feeds    Code = "feeds"
)

// What an answer may lack.
const (
	Gaps           Code = "gap"
	GapsElsewhere  Code = "gaps_elsewhere"
	ColumnsUnknown Code = "columns_unknown"
	More           Code = "more"
	DeadLetters    Code = "dead_letters"
	StoppedSource  Code = "stopped_source"
	Ignored        Code = "ignored"
	Accepted       Code = "accepted"
	NotJudged      Code = "not_judged"
	// Covered says who was watched. NotSeen says that no reader was.
	Covered Code = "coverage"
	NotSeen Code = "not_seen"
)

// Notes of these codes stand for one Objection.
const (
	SilentSource = Code(gate.SilentSource)
	BlindSpot    = Code(gate.BlindSpot)
	Stale        = Code(gate.Stale)
	Unwatched    = Code(gate.Unwatched)
)

// What is wrong with the pipeline itself.
const (
	Lagging      Code = "lag"
	NoKafka      Code = "kafka_unreachable"
	NoTopic      Code = "no_topic"
	TopicRewound Code = "topic_rewound"
)

// A Case tells apart the notes of one Code.
type Case string

// The cases of NothingRecorded, OnlyIndirect, NoPath and NoMatch.
const (
	// Uncertain says that a gap or an edge without columns may be why.
	Uncertain   Case = "uncertain"
	EmptyTenant Case = "empty_tenant"
	OnPath      Case = "path"
	SameName    Case = "same_name"
	PastEnd     Case = "past_end"
	OfTag       Case = "tag"
	OfPattern   Case = "pattern"
)

// The cases of Gaps, ColumnsUnknown and DeadLetters.
const (
	// InReaders gaps lie off the walk, in what reads the Subjects.
	InReaders Case = "readers"
	// WithinReach gaps may hide a dependent.
	WithinReach Case = "within_reach"
	// InCode gaps are those of queries and routines.
	InCode    Case = "code"
	Possible  Case = "possible"
	Elsewhere Case = "elsewhere"
)

// The cases of More: what cut the answer.
const (
	ByDistance   Case = "distance"
	ByRows       Case = "rows"
	LongerRoutes Case = "longer_routes"
	// UnsearchedRoutes says that longer routes were not looked for.
	UnsearchedRoutes Case = "unsearched_routes"
	NextPage         Case = "next_page"
)

// Notes are in the order of their importance.
type Notes []Note

func (n *Notes) add(note Note) { *n = append(*n, note) }

// addCount adds a note that counts something, unless there is none of it.
func (n *Notes) addCount(code Code, which Case, count int) {
	if count > 0 {
		n.add(Note{Code: code, Case: which, Count: count})
	}
}

// Has reports whether there is a note of a code.
func (n Notes) Has(code Code) bool {
	return slices.ContainsFunc(n, func(note Note) bool { return note.Code == code })
}
