<?xml version="1.0"?>
<package format="3">
  <name>weld_ros</name>
  <version>0.1.0</version>
  <description>What all of weld's ROS 2 nodes share.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_interfaces</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
