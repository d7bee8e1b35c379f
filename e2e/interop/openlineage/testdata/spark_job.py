"""Reads PostgreSQL through JDBC, writes Parquet, and appends to PostgreSQL.

Usage: spark-submit spark_job.py JDBC_URL FOLDER
"""

import sys

from pyspark.sql import SparkSession

url, folder = sys.argv[1:]
spark = SparkSession.builder.appName("shop").getOrCreate()
driver = {"driver": "org.postgresql.Driver"}
for table in ("orders", "customers"):
    spark.read.jdbc(url, "public." + table, properties=driver).createTempView(table)

# The second write replaces the first, and so must its lineage. Both aggregate, since the
# listener names a job after the top of its plan, and a job retires only its own edges.
spark.sql("SELECT max(id) AS total FROM customers").write.parquet(folder + "/revenue")
spark.sql("""
    SELECT c.name, sum(CASE WHEN o.refunded THEN 0 ELSE o.dollars END) AS total
    FROM orders o JOIN customers c ON c.id = o.customer
    WHERE o.paid
    GROUP BY c.name
""").write.mode("overwrite").parquet(folder + "/revenue")

# Appends add up, though the listener calls each a CREATE.
spark.read.parquet(folder + "/revenue").selectExpr("name", "total * 2 AS score").write.jdbc(url, "public.scores", "append", driver)
spark.sql("SELECT upper(name) AS name FROM customers").write.jdbc(url, "public.scores", "append", driver)
spark.stop()
