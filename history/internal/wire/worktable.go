package wire

import "headwater/lineage"

var workTableFields = []string{"id", "fills"}

// WorkTables reads a list of work tables.
func (d *Decoder) WorkTables() []lineage.WorkTable {
	return listOf(&d.Cursor, "a list of work tables", func() (table lineage.WorkTable) {
		for o := d.OpenObject(workTableFields); o.Next(); {
			if o.Field == "id" {
				table.ID = lineage.ID(d.ID())
			} else {
				table.Fills = d.Labels()
			}
		}
		return table
	})
}

// WorkTables writes the work_tables member of an event, unless it is empty.
func (e *Encoder) WorkTables(tables []lineage.WorkTable) {
	list(e, "work_tables", tables, func(table *lineage.WorkTable) {
		e.Open('{')
		e.Optional("id", string(table.ID))
		e.Labels("fills", table.Fills)
		e.Close('}')
	})
}
