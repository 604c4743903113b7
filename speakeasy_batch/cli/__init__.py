"""Arguments in, one call, messages out. Heavy imports wait until a command runs."""
