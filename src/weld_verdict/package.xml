<?xml version="1.0"?>
<package format="3">
  <name>weld_verdict</name>
  <version>0.1.0</version>
  <description>Evidence, standards and decisions in; findings and verdicts out.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
