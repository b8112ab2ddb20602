"""An inspection's record, report and mesh."""
