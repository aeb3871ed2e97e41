"""What sessions cost: prices, the sums over the archive, and one session's Overview."""
