"""The parts of the gauge: pooled heights, the parent metal on each side, and what lies beside the weld."""
