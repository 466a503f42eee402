"""The default method on real scans, beside its peers: writes docs/benchmarks.md."""
