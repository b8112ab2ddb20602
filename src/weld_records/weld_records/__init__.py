"""An inspection's record and report, the register of joints, and the review pages."""
