"""The workspace database: its tables, queries and migrations."""
