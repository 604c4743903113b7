"""Reading a corpus, preparing it, and recognising copies of it."""
