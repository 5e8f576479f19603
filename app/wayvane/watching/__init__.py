"""Watching travellers' trips, and telling the agency when to act."""
