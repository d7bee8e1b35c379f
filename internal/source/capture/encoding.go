package capture

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// ianaNames are the standard names of PostgreSQL's server encodings.
var ianaNames = map[string]string{
	"LATIN1": "ISO-8859-1", "LATIN2": "ISO-8859-2", "LATIN3": "ISO-8859-3", "LATIN4": "ISO-8859-4",
	"LATIN5": "ISO-8859-9", "LATIN6": "ISO-8859-10", "LATIN7": "ISO-8859-13", "LATIN8": "ISO-8859-14",
	"LATIN9": "ISO-8859-15", "LATIN10": "ISO-8859-16", "ISO_8859_5": "ISO-8859-5", "ISO_8859_6": "ISO-8859-6",
	"ISO_8859_7": "ISO-8859-7", "ISO_8859_8": "ISO-8859-8", "KOI8R": "KOI8-R", "KOI8U": "KOI8-U",
	"WIN866": "IBM866", "WIN874": "windows-874", "WIN1250": "windows-1250", "WIN1251": "windows-1251",
	"WIN1252": "windows-1252", "WIN1253": "windows-1253", "WIN1254": "windows-1254", "WIN1255": "windows-1255",
	"WIN1256": "windows-1256", "WIN1257": "windows-1257", "WIN1258": "windows-1258",
	"EUC_JP": "EUC-JP", "EUC_KR": "EUC-KR", "EUC_CN": "GBK",
}

// decoderFor returns what turns a database's log into UTF-8, or nil if it is that already.
func decoderFor(serverEncoding string) (func(string) string, error) {
	if serverEncoding == "UTF8" || serverEncoding == "SQL_ASCII" {
		return nil, nil
	}
	var from encoding.Encoding
	if name, known := ianaNames[serverEncoding]; known {
		from, _ = ianaindex.IANA.Encoding(name)
	}
	if from == nil {
		return nil, fatalf("the source database's encoding, %s, is not supported", serverEncoding)
	}
	decoder := from.NewDecoder()
	return func(text string) string {
		decoded, _ := decoder.String(text) // it replaces what it cannot decode
		return decoded
	}, nil
}
