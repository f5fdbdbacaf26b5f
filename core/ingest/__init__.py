"""From files and feeds to snapshots of all the runs."""
