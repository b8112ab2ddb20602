# All that a finished lap's sensors gave.
string joint_key
string error     # why there is nothing more, if there is not
Ring[<=1] ring   # empty if no picture showed a pipe
string[] notes
Whereabouts where
