"""The browser app. It parses and shows; `workspace` does the work."""
