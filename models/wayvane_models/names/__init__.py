"""How places, flights and offers are named."""
