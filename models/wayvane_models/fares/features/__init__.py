"""What the methods know of a fare."""
