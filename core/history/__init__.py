"""The database, the recorded versions of runs, and their recording."""
