"""Types and geometry that every other package shares. Needs only numpy."""
