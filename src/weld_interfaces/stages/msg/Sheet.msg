# Running sums over all views, with one row for each station of about a millimetre. Heights are in millimetres.
Array evidence           # for each cell, the sum of weights, and of weights times measured heights
Array smoothed           # the sum of shares, and of shares times smoothed heights
Array weld               # the sum of shares, and of shares times the weld's first and last column
Array finest_crack_mm
Array colour             # BGR
float32[] colour_share
