"""The driver's parts. Nothing outside this folder imports Ray."""
