package history

// decodeOutside decodes a record that is not plainly a native event, if its
// shape is that of an outside format.
func decodeOutside(_ []byte, _ Options) (record Record, recognised bool, err error) {
	return Record{}, false, nil
}
