"""Users' files to clean tables, and tables back to files.

files (unpack) → texts, workbooks (find the table) → headers (find the columns) → spelling (choose the readings)
→ cells (parse) → reader (check) → repeats (one row a key) → importing (store)
"""
