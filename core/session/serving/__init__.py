"""The far side of a link: the session on a host, as the runhud on another machine uses it."""
