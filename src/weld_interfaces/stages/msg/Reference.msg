# A reference crack that was drawn into a copy of a view, and what one voter saw at its place.
float64[4] box_mm
Sighting[] sightings
