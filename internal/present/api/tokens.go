package api

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"headwater/internal/platform/textfile"
)

const maxTokensBytes = 16 << 20

// CheckToken refuses a token that no browser could send in a header.
func CheckToken(token string) error {
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("a token must be printable ASCII without spaces")
	}
	return nil
}

// ParseTokens reads lines of a token and then its tenant, for Options.Tokens.
// Blank lines and those that begin with # are skipped. No error quotes a token.
func ParseTokens(file io.Reader) (map[string]string, error) {
	text, err := textfile.Read(file, maxTokensBytes)
	if err != nil {
		return nil, err
	}
	tokens, lineOf := map[string]string{}, map[string]int{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		token := strings.Fields(line)[0]
		tenant := strings.TrimSpace(line[len(token):])
		if err := CheckToken(token); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		switch {
		case tenant == "":
			return nil, fmt.Errorf("line %d: expected a token, a space and a tenant", i+1)
		case lineOf[token] != 0:
			return nil, fmt.Errorf("line %d: the token is already on line %d", i+1, lineOf[token])
		}
		tokens[token], lineOf[token] = tenant, i+1
	}
	if len(tokens) == 0 {
		return nil, errors.New("it holds no token")
	}
	return tokens, nil
}
