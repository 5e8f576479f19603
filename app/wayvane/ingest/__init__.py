"""Users' files to clean tables, and tables back to files.

files (unpack) → sheets (find the table) → headers (find the columns) → cells (parse) → reader (check) → importing
"""
