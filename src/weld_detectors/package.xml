<?xml version="1.0"?>
<package format="3">
  <name>weld_detectors</name>
  <version>0.1.0</version>
  <description>Image detectors, the point forest and sizing by region growing.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_interfaces</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_ros</exec_depend>
  <exec_depend>weld_surface</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
