"""Reads and writes files: datasets, eval files, reports, and what other tools save.

A dataset file is read into a `table.Table`, whose columns `mapping` matches to the fields of a case. The formats of
dataset files are listed in `dataset_formats`.
"""
