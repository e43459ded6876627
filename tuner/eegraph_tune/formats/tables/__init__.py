"""Tables of edges in any container: `rules` chooses the columns, and `collecting` reads them."""
