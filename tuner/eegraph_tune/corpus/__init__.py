"""The documented command that records a corpus. Its code is in `training`."""
