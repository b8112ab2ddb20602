<?xml version="1.0"?>
<package format="3">
  <name>weld_imu_gps</name>
  <version>0.1.0</version>
  <description>The trolley's angle round the pipe and its place on the map.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pynmeagps-pip</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>python3-smbus2</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_ros</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
