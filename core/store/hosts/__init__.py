"""Other machines as sources of the store. runhud runs on each, and the two speak JSON lines."""
