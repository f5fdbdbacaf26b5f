"""What one invocation of runhud puts together, and what the screen and the shell ask of it."""
