"""What several people's answers say: about the items, and about the people."""
