<?xml version="1.0"?>
<package format="3">
  <name>weld_pipes</name>
  <version>0.1.0</version>
  <description>Pipes in LiDAR, and camera data sets labelled from them.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-cattrs-pip</exec_depend>
  <exec_depend>python3-dpkt-pip</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-velodyne-decoder-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_interfaces</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_ros</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
