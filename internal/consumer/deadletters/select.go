package deadletters

import (
	"context"
	"fmt"
	"slices"

	"headwater/lineage"
	"headwater/pgstore"
)

// Classes are all that a dead letter can have.
var Classes = []lineage.RejectClass{
	lineage.Malformed, lineage.Invalid, lineage.OverLimit, lineage.WrongTenant, lineage.Panicked, lineage.Refused, lineage.Lost,
}

// RequireIDs fails unless each ID is that of a dead letter.
func RequireIDs(ctx context.Context, store *pgstore.Store, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	missing := slices.Clone(ids)
	for letter, err := range store.DeadLetters(ctx, pgstore.DeadLetterFilter{IDs: ids}, 0) {
		if err != nil {
			return err
		}
		missing = slices.DeleteFunc(missing, func(id int64) bool { return id == letter.ID })
	}
	if len(missing) > 0 {
		return fmt.Errorf("there is no dead letter with ID %d", missing[0])
	}
	return nil
}
