"""What runhud needs of the machine: JSON from bytes, files, child processes and threads."""
