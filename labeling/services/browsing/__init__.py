"""Finding items in a data set. Filters are masks over arrays with one entry an item.

The database is asked only for what changes with each answer, and for the items of one page.
"""
