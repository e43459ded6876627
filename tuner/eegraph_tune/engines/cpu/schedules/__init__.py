"""Ways to run rounds that several algorithms share. Each supplies its own rule."""
