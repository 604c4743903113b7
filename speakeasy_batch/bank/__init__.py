"""The bank on disk: schema, parts, manifest and review decisions."""
