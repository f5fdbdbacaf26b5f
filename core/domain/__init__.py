"""The vocabulary that every format is translated into, and its rules. Nothing here reads a file."""
