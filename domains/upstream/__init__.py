"""A client of an upstream. No message here quotes its command or URL, which may hold a secret.

The SDK's client costs as much as a whole call, needs an event loop where our calls have threads,
and reports a failure of HTTP as if the server had sent it as a protocol error.
"""
