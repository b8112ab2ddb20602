# One voter's call in one view. Boxes are y0, s0, y1, s1 on the lap's strip.
string label
float64 score
float64[4] box_mm
float64[<=4] bounds_mm   # of the region that was grown in the box; empty if nothing stood out
float64[<=2] size_mm     # that region's length and width
