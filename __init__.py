"""A terminal dashboard for AI-agent runs. Only `runhud.models` is a public API."""

__version__ = "0.1.0"
