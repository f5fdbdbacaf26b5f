"""What the formats of coding agents share: a conversation is a run, whose phases are its turns."""
