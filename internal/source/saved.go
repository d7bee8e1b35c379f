package source

import (
	"errors"

	"headwater/history"
)

// A SavedEvent is an event that waits in a state file, in the form in which it is published.
type SavedEvent struct{ *history.Event }

// MarshalJSON implements json.Marshaler.
func (e SavedEvent) MarshalJSON() ([]byte, error) { return history.Encode(e.Event) }

// UnmarshalJSON implements json.Unmarshaler.
func (e *SavedEvent) UnmarshalJSON(data []byte) error {
	record, err := history.Decode(data, history.Options{})
	if err != nil {
		return err
	}
	if record.Event == nil {
		return errors.New("expected an event")
	}
	e.Event = record.Event
	e.Tenant = "" // Decode filled it in, and the publisher has its own
	return nil
}
