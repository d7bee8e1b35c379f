package pgtree

import "strings"

// logLineBytes is where the server wraps a logged tree.
const logLineBytes = 78

// rejoin removes the line breaks that the server put inside a token because a
// whole line had no space. Every other break stands for a space.
func rejoin(text string) string {
	// An identifier fills a line only with escapes. Just a utility statement has longer strings.
	isUtility := strings.HasPrefix(text, "{QUERY :commandType 6")
	var joined strings.Builder
	copied := 0
	for start := 0; ; {
		if !isUtility {
			escape := strings.IndexByte(text[start:], '\\')
			if escape < 0 {
				break
			}
			start += strings.LastIndexByte(text[start:start+escape], '\n') + 1
		}
		length := strings.IndexByte(text[start:], '\n')
		end := start + length
		if length < 0 || end == len(text)-1 {
			break
		}
		if next := text[end+1]; length == logLineBytes && next != ':' && next != '"' &&
			strings.IndexByte(text[start+1:end], ' ') < 0 {
			joined.WriteString(text[copied:end])
			copied = end + 1
		}
		start = end + 1
	}
	if copied == 0 {
		return text
	}
	joined.WriteString(text[copied:])
	return joined.String()
}
