<?xml version="1.0"?>
<package format="3">
  <name>weld_surface</name>
  <version>0.1.0</version>
  <description>Keyframes, their poses, the unrolled ring and the bead profile.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-threadpoolctl-pip</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_imu_gps</exec_depend>
  <exec_depend>weld_interfaces</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_ros</exec_depend>
  <exec_depend>weld_stereo</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
