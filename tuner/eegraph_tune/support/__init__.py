"""What every layer uses: the host, files, progress, text and the declared options."""
