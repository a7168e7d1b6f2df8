"""What a run may be told: the schema, where its values come from, and the defaults."""
