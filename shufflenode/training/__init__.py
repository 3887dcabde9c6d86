"""One run from start to finish, and using it afterwards."""
