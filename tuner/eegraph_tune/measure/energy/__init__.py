"""Energy sensors, and the windows over which their power is averaged."""
