"""Ways to run rounds, one a module. An algorithm chooses among them and supplies its rule."""
