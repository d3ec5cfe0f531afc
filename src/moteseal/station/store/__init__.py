"""What `Ingest` writes, each part inside a transaction that its caller commits.

On PostgreSQL, workers cannot deadlock because every transaction takes its locks in one order,
and within a table in the order of its key: ledgers, seen, reports, certificates, failures, held,
gateways, nodes.
A node's ledger also guards its samples, gaps and absences.
"""
