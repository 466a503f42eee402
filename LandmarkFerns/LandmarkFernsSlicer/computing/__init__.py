"""The worker processes and the packages that they need."""
