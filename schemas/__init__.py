"""The JSON Schemas that `runhud validate` applies. README.md gives their origins."""
