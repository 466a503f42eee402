"""The library's values as MRML nodes, and back."""
