# What is inspected, and against what. An empty text or a 0 is not known.
string weld
string line
float64 wall_mm
float64 diameter_mm
string standard
string facing             # upstream or downstream
string operator_name
string report_units       # mm or inch
float64[<=1] spatter_mm   # the largest spatter allowed; any, if empty
