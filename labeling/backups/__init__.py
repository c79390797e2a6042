"""A whole install in one file, which either database and either storage can take."""
