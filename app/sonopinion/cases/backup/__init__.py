"""Backups: one ZIP file with the record as a SQLite database, its images and the site's bundles.

Since the record is a database of ours, the migrations that upgrade a service upgrade its old
backups too, and one copy routine moves rows between SQLite and PostgreSQL in either direction.
"""
