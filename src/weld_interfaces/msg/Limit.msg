# One rule of the standard, applied to one flaw.
string rule
string outcome   # within, near, beyond, forbidden, advisory or unknown
Size measured    # what the rule limits; its name is empty if the rule takes no size
float64 limit    # in the unit of `measured`; NaN if the kind is forbidden or the limit is unknown
