package command

import "headwater/internal/pg/sqltext"

// Conversions returns, for each column that an ALTER TABLE converts with TYPE ...
// USING, the names in that expression. Those of types are left out.
//
//	ALTER TABLE t ALTER v TYPE numeric USING coalesce(v, w)::numeric
//
// gives v: [coalesce v w].
func Conversions(sql string) map[string][]string {
	conversions := map[string][]string{}
	c := sqltext.NewCursor(sql)
	c.Take("alter")
	for _, action := range c.List() {
		if !action.Find("alter") {
			continue
		}
		action.Take("column")
		column := action.Name()
		if !action.Find("using") {
			continue
		}
		for !action.Done() {
			isType := action.Take(":", ":") || action.Take("as")
			if token := action.Next(); token.IsName() && !isType {
				conversions[column] = append(conversions[column], token.Name())
			}
		}
	}
	return conversions
}
