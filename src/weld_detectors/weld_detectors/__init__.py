"""Image detectors, the point forest and sizing by region growing."""
