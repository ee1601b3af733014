"""The terms of a study: registered, amended and published, with every file pinned."""
