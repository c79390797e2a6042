"""Files in and out: readers, writers and what their columns mean. Nothing here uses Django."""
