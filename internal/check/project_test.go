package check_test

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"headwater/internal/check"
	"headwater/internal/pg/dbt"
)

type nodes = map[string]string

// shopNodes are by their kinds and names. An @ stands before the name of a model.
var shopNodes = nodes{
	"model.staged": "select id, lower(email) as email, cents - off as net, day from raw where state = 'paid'",
	"model.daily":  "select day, sum(net) as total, count(*) as orders from @staged group by 1",
	"model.ranked": `select a.id, b.net, rank() over (order by a.net) as place
		from @staged a join @staged b on b.id = a.id + 1`,
	"test.has_email": "select * from @staged where email is null",
	"exposure.board": "@daily",
}

var modelReference = regexp.MustCompile(`@(\w+)`)

func (b *bench) project(t *testing.T, edits nodes) *dbt.Project {
	t.Helper()
	all := maps.Clone(shopNodes)
	maps.Copy(all, edits)
	type object = map[string]any
	manifest := map[string]object{
		"nodes": {}, "exposures": {}, "metadata": {
			"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
			"adapter_type":       "postgres", "project_name": "shop",
		},
	}
	for id, sql := range all {
		kind, name, _ := strings.Cut(id, ".")
		var parents []string
		for _, match := range modelReference.FindAllStringSubmatch(sql, -1) {
			parents = append(parents, "model.shop."+match[1])
		}
		node := object{
			"resource_type": kind, "name": name, "database": b.Name, "schema": "public", "language": "sql",
			"original_file_path": "models/" + name + ".sql", "depends_on": object{"nodes": parents},
			"compiled_code": strings.ReplaceAll(sql, "@", "public."), "config": object{"materialized": "view"},
		}
		if query, hook, hooked := strings.Cut(node["compiled_code"].(string), " THEN HOOK "); hooked {
			node["compiled_code"], node["config"] = query, object{"materialized": "view", "post-hook": []object{{"sql": hook}}}
		}
		switch {
		case kind == "exposure":
			manifest["exposures"]["exposure.shop."+name] = node
		case strings.HasPrefix(sql, "#"):
			node["language"] = "python"
			fallthrough
		case sql != "":
			manifest["nodes"][kind+".shop."+name] = node
		}
	}
	text, err := json.Marshal(manifest)
	must(t, err)
	project, err := dbt.Read(writeFiles(t, map[string]string{"manifest.json": string(text)}))
	must(t, err)
	return project
}

func (b *bench) buildShop() {
	b.T.Helper()
	script := "CREATE TABLE raw (id int, email text, cents int, off int, day date, state text);"
	for _, name := range []string{"staged", "daily", "ranked"} {
		script += "CREATE VIEW " + name + " AS " + strings.ReplaceAll(shopNodes["model."+name], "@", "") + ";"
	}
	must(b.T, b.play(script))
	b.forget()
	must(b.T, b.play(`SELECT total FROM daily WHERE day > '2026-01-01';
		CREATE TABLE IF NOT EXISTS `+b.Name+`.public.daily AS SELECT day FROM staged;
		SELECT count(*) AS failures FROM (SELECT * FROM staged WHERE email IS NULL) dbt_internal_test`))
}

// outline lists a report's failing dependents, and the columns whose values change.
func outline(report *check.Report) string {
	var lines []string
	for _, f := range report.Findings {
		switch {
		case f.Fails() && f.Kind == "query":
			lines = append(lines, string(f.Verdict)+" query")
		case f.Fails():
			lines = append(lines, string(f.Verdict)+" "+f.Dependent)
		case strings.HasSuffix(f.Change, "would hold other values"):
			lines = append(lines, f.Object[strings.LastIndex(f.Object, ".")+1:]+"."+f.Column)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func TestEditsOfADbtProject(t *testing.T) {
	b := newBench(t, *version).on(t)
	b.buildShop()
	staged := func(from, to string) string { return strings.Replace(shopNodes["model.staged"], from, to, 1) }
	const everyColumn = "daily.day, daily.orders, daily.total, ranked.id, ranked.net, ranked.place, " +
		"staged.day, staged.email, staged.id, staged.net"
	for name, c := range map[string]struct {
		edits nodes
		want  string
	}{
		"nothing": {},
		"a comment, a reformat and a CTE": {edits: nodes{"model.staged": `-- Tidied.
			WITH source AS (SELECT * FROM raw)
			SELECT s.id, LOWER( s.email ) email, (cents - off) AS net, day FROM source AS s WHERE state = 'paid' /* done */`}},
		"a new column": {edits: nodes{"model.staged": staged("day from", "day, state from")}},
		"a recomputed column": {
			nodes{"model.staged": staged("cents - off", "cents")}, "daily.total, ranked.net, ranked.place, staged.net",
		},
		"a filter's literal": {nodes{"model.staged": staged("'paid'", "'sent'")}, everyColumn},
		"a new join": {nodes{"model.staged": staged("from raw", "from raw join (select 1 as id) one using (id)")},
			everyColumn},
		"the other side of a self-join": {
			nodes{"model.ranked": strings.Replace(shopNodes["model.ranked"], "b.net,", "a.net,", 1)}, "ranked.net",
		},
		"a window's order": {
			nodes{"model.ranked": strings.Replace(shopNodes["model.ranked"], "a.net)", "a.net desc)", 1)}, "ranked.place",
		},
		"a column that a test reads": {nodes{"model.staged": staged("lower(email) as email, ", "")},
			"BREAKS test.shop.has_email"},
		"a column that goes with its test": {
			edits: nodes{"model.staged": staged("lower(email) as email, ", ""), "test.has_email": ""},
		},
		"a renamed column": {
			nodes{"model.staged": staged(", day ", ", day as sold_on ")}, "BREAKS exposure.shop.board, BREAKS model.shop.daily",
		},
		"a rename that is mended downstream": {edits: nodes{
			"model.staged": staged(", day ", ", day as sold_on "),
			"model.daily":  strings.Replace(shopNodes["model.daily"], "select day", "select sold_on as day", 1),
		}},
		"a column that an outside reader names": {
			nodes{"model.daily": "select day, count(*) as orders from @staged group by 1"}, "BREAKS query",
		},
		"a type that an outside reader may mind": {
			nodes{"model.daily": strings.Replace(shopNodes["model.daily"], "sum(net)", "sum(net)::text", 1)},
			"UNKNOWN query, daily.total",
		},
		"a column that a hook spells": {
			nodes{"model.ranked": "select id from @staged THEN HOOK comment on column {{ this }}.net is 'After discounts'"},
			"UNKNOWN model.shop.ranked, ranked.id",
		},
		"a column that a hook does not spell": {
			nodes{"model.ranked": "select id from @staged THEN HOOK grant select on {{ this }} to app"}, "ranked.id",
		},
		"a column above a Python model": {
			nodes{"model.ranked": "select id from @staged", "model.scored": "# @ranked"}, "UNKNOWN model.shop.scored, ranked.id",
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := b.request("")
			request.Project, request.Deployed = b.project(t, c.edits), b.project(t, nil)
			if report := run(t, request); outline(report) != c.want {
				t.Errorf("got  %s\nwant %s\n%s", outline(report), c.want, printed(report))
			}
		})
	}
}

func TestAModelThatOrdersItsColumnsAnew(t *testing.T) {
	b := newBench(t, *version).on(t)
	b.buildShop()
	request := b.request("")
	request.Project = b.project(t, nodes{"model.daily": "select day, count(*) as orders, sum(net) as total from @staged group by 1"})
	must(t, b.play(`CREATE TABLE kept (day date, total bigint, orders bigint);
		INSERT INTO kept SELECT day, total, orders FROM daily; SELECT * FROM daily`))
	expect(t, run(t, request), "SAFE")
	must(t, b.play("INSERT INTO kept SELECT * FROM daily WHERE total > 0"))
	expect(t, run(t, request), "BREAKS", "public.daily gives its columns in another order")
}

func TestAProjectThatIsNotCompiledAsItIsDeployed(t *testing.T) {
	b := newBench(t, *version).on(t)
	b.buildShop()
	request := b.request("")
	request.Project = b.project(t, nil)
	request.Project.Node("model.shop.ranked").SQL = ""
	expect(t, run(t, request), "UNKNOWN", "such as model.shop.ranked")
	request.Deployed = b.project(t, nil)
	expect(t, run(t, request), "SAFE")
	request.Project.Node("model.shop.ranked").Checksum.Value = "edited"
	expect(t, run(t, request), "UNKNOWN")

	must(t, b.play("DROP VIEW staged CASCADE"))
	request.Project, request.Deployed = b.project(t, nil), nil
	expect(t, run(t, request), "SAFE")
	must(t, b.play("CREATE SCHEMA marts; CREATE TABLE marts.daily (day date)"))
	expect(t, run(t, request), "UNKNOWN", "the readers of marts.daily are not checked")
}

func TestAKeptTableWhoseModelNoLongerFillsAColumn(t *testing.T) {
	b := newBench(t, *version).on(t)
	b.buildShop()
	request := b.request("")
	request.Deployed = b.project(t, nil)
	request.Project = b.project(t, nodes{"model.daily": "select day, count(*) as orders from @staged group by 1"})
	request.Project.Node("model.shop.daily").Config = dbt.Config{
		Materialized: "incremental", OnSchemaChange: "append_new_columns",
	}
	if report := run(t, request); outline(report) != "daily.total" {
		t.Errorf("got %s:\n%s", outline(report), printed(report))
	}
}
