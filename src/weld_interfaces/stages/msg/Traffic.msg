# One node's counts of messages, from which a replay knows how far behind the node is.
string node
string[] subscriptions
uint64[] received   # on each subscription
uint32[] depths     # how many may wait on each
string[] publishers
uint64[] sent       # by each publisher
uint32[] matched    # how many subscribers each has
