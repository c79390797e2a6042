"""The pages. They show what the services say and leave every rule to them."""
