"""The published methods beside their published results. Regenerates docs/published-results.md."""
