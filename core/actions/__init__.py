"""From a key to a producer: commands, claims, dispatch, and the record of decisions."""
