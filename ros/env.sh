# Source this in bash, after `make ros`.
_weld=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -f /opt/ros/jazzy/setup.bash ]]; then
    source /opt/ros/jazzy/setup.bash
else
    export AMENT_PREFIX_PATH=$_weld/.venv-ros
    unset _ROS_WHEELS_BOOTSTRAP_COMPLETE
fi
export PATH=$_weld/.venv-ros/bin:$PATH
source "$_weld/install/local_setup.bash"
export AMENT_PREFIX_PATH=$_weld/install:$AMENT_PREFIX_PATH LD_LIBRARY_PATH=$_weld/install/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# Sourcing ROS makes every node announce itself to the whole subnet, unless it is told otherwise.
_range=${WELD_DISCOVERY:-localhost}
export ROS_AUTOMATIC_DISCOVERY_RANGE=${_range^^}
unset _weld _range
