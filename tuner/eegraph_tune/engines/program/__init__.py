"""The engine that runs a user's own program, which a TOML file describes."""
