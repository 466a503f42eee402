"""From many votes to one position."""
