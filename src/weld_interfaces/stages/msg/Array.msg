# Numbers of one type in several dimensions, little-endian, with the last index running fastest.
string dtype     # bool, uint8, float32, float64 and so on
uint32[] shape
uint8[] data
