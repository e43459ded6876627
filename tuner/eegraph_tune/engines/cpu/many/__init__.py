"""Queries from many sources: each thread takes whole searches, or whole batches of them."""
