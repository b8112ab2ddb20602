"""Pipes in LiDAR, and camera data sets labelled from them."""
