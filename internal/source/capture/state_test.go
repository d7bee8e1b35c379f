package capture

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"testing"

	"headwater/internal/source"
)

// testdata/state-1 was saved with sessions in mid-transaction. Whatever it holds
// must survive a load and a save, so renaming a saved field fails here.
func TestStateOfFormat1IsStillRead(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/state-1")); err != nil {
		t.Fatal(err)
	}
	read := func() (content any) {
		data, err := os.ReadFile(dir + "/" + stateFile)
		if err == nil {
			err = json.Unmarshal(data, &content)
		}
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	before := read()
	folder, err := source.OpenStateFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	loaded, err := loadState(folder, stateFile)
	if err == nil {
		err = folder.Save(stateFile, loaded)
	}
	if err != nil {
		t.Fatal(err)
	}
	checkKept(t, "", before, read())
}

// outdated matches what is now worked out from a function's source, or kept in another form.
var outdated = regexp.MustCompile(`^/Replay/(Functions/\d+/(Name|BareName|ReadsTables|Catches)|Sessions/.*/Nested)$`)

// checkKept allows new fields.
func checkKept(t *testing.T, path string, before, after any) {
	t.Helper()
	oldFields, isObject := before.(map[string]any)
	oldItems, isList := before.([]any)
	newFields, _ := after.(map[string]any)
	newItems, _ := after.([]any)
	switch {
	case isObject:
		for name, value := range oldFields {
			if !outdated.MatchString(path + "/" + name) {
				checkKept(t, path+"/"+name, value, newFields[name])
			}
		}
	case isList && len(oldItems) == len(newItems):
		for i := range oldItems {
			checkKept(t, path+"/*", oldItems[i], newItems[i])
		}
	case !reflect.DeepEqual(before, after):
		t.Errorf("%s was %v, and is now %v", path, before, after)
	}
}
