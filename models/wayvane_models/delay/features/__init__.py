"""What the methods know of a flight, by topic."""
