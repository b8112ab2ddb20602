"""The trolley's angle round the pipe and its place on the map."""
