"""What the panels' buttons do. Nothing here knows a widget."""
