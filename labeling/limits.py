"""Limits on what users send. Each is far above real use and is refused at once when passed."""

FILE_BYTES = 2 * 1024**3
REQUEST_BYTES = 32 * 1024**2
ITEMS_PER_REQUEST = 10_000
QUERIES_PER_REQUEST = 500
COLUMNS = 5_000
CELL_CHARACTERS = 1_000_000
NESTING = 32
CLASSES = 1_000
NAME_CHARACTERS = 200
