<?xml version="1.0"?>
<package format="3">
  <name>weld_radiography</name>
  <version>0.1.0</version>
  <description>Films, castings and CT: finding, sizing and grading what is inside.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <license file="weld_radiography/models/gpl/LICENSE">GPL-3.0-only</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pydicom-pip</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_detectors</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_verdict</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
