"""Which items to ask people about."""
