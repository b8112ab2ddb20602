"""Films, castings and CT: finding, sizing and grading what is inside."""
