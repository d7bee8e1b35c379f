package foreign

import (
	"regexp"
	"strings"
)

// WithoutCredentials returns an address without the user and the secrets in it,
// be it a URL, a JDBC string or a list of settings:
//
//	jdbc:mysql://me:pw@db:3306/shop?password=pw&ssl=true   jdbc:mysql://db:3306/shop?ssl=true
//	sqlserver://db;user=me;password={p;w}                  sqlserver://db
//	jdbc:oracle:thin:me/pw@db:1521:shop                    jdbc:oracle:thin:@db:1521:shop
//
// It does not use net/url, which refuses just the addresses whose passwords were not escaped.
func WithoutCredentials(address string) string {
	if !strings.ContainsAny(address, "@=") {
		return address
	}
	return WithoutLogin(withoutSecretSettings(address))
}

var (
	// secretSetting matches a separator, a key and its equals sign.
	secretSetting = regexp.MustCompile(`(?i)(^|[?&;,:/( ])\s*` +
		`([\w.-]*(password|passwd|passphrase|pwd|secret|token|credentials?|signature|key|key_?id)\d?|` +
		`pass|sig|sas|uid|user|user ?id|username)\s*=\s*`)
	quotedValue = regexp.MustCompile(`^(\{([^}]|\}\})*\}|'([^'\\]|\\.|'')*'|"([^"]|"")*")`)
)

// valueEnds gives, for the separator before a setting, what may end its value.
var valueEnds = map[string]string{"?": "&", "&": "&", ";": ";", ":": ";", ",": ",)", "/": ",", "(": ",)", " ": " ", "": "; "}

func withoutSecretSettings(address string) string {
	for {
		match := secretSetting.FindStringSubmatchIndex(address)
		if match == nil {
			return address
		}
		before, separator, value := address[:match[0]], address[match[2]:match[3]], address[match[1]:]
		value = value[len(quotedValue.FindString(value)):]
		end := strings.IndexAny(value, valueEnds[separator])
		switch {
		case end < 0 || end == len(value)-1 && value[end] != ')':
			address = before
		case value[end] == ')' && separator == ",":
			address = before + value[end:]
		case value[end] == ')':
			address = before + separator + value[end:]
		default: // the next setting takes this one's place
			address = before + separator + value[end+1:]
		}
	}
}

var (
	oracleLogin = regexp.MustCompile(`(?i)^((?:jdbc:)?oracle:\w+:).*@`)
	bareLogin   = regexp.MustCompile(`^[^:/@\s]+:[^:\s]*@`)
	// hostsAndMore matches an address whose @ can only be in its path or its settings.
	hostsAndMore = regexp.MustCompile(`^((\[[^\]@]*\]|[^:/?;,@]*)(:\d+)?,?)*[/?;]`)
	// containerLogin is Azure's container@account, which is part of the address.
	containerLogin = regexp.MustCompile(`(?i)^(abfs|wasb)s?://[^:@]*@[^@]*$`)
)

// WithoutLogin removes only the user and the password before a host. It suits the
// address of a file, whose path may hold key=value.
func WithoutLogin(address string) string {
	scheme, rest, isURL := strings.Cut(address, "://")
	switch {
	case oracleLogin.MatchString(address) && !isURL:
		return oracleLogin.ReplaceAllString(address, "$1@")
	case !isURL && bareLogin.MatchString(address):
		return address[strings.LastIndexByte(address, '@')+1:]
	case !isURL, containerLogin.MatchString(address), hostsAndMore.MatchString(rest):
		return address
	}
	return scheme + "://" + rest[strings.LastIndexByte(rest, '@')+1:]
}
