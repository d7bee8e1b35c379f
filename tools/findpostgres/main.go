// Command findpostgres prints the folder of the PostgreSQL that the demo and the
// tests would start, and exits with 1 if there is none.
package main

import (
	"fmt"
	"os"

	"headwater/internal/pg/pgserver"
)

func main() {
	found, err := pgserver.FindPostgres(0)
	if err != nil {
		os.Exit(1)
	}
	fmt.Println(found.BinDir)
}
