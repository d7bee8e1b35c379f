"""Usage: run_psycopg.py URL simple|extended < SCRIPTS

SCRIPTS is a JSON list of lists of statements. Each list gets its own connection,
and all run at once.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg

url, protocol = sys.argv[1:]


def run(statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            if protocol == "simple":
                psycopg.ClientCursor(connection).execute(statement)
            else:
                connection.execute(statement, prepare=True, binary=True)


scripts = json.load(sys.stdin)
with ThreadPoolExecutor(len(scripts)) as pool:
    list(pool.map(run, scripts))
