"""Data turned into lines of styled text, for the dashboard and the shell alike. Pure: no I/O, no widgets."""
