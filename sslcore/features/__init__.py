"""Text, table rows and images as vectors."""
