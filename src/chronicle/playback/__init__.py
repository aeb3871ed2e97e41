"""A session as it is read: its outline, its cards, and what a search finds in them."""
