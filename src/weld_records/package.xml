<?xml version="1.0"?>
<package format="3">
  <name>weld_records</name>
  <version>0.1.0</version>
  <description>An inspection's record and report, the register of joints, and the review pages.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-bs4</exec_depend>
  <exec_depend>python3-cattrs-pip</exec_depend>
  <exec_depend>python3-flask-pip</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-openpyxl</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_fusion</exec_depend>
  <exec_depend>weld_interfaces</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_radiography</exec_depend>
  <exec_depend>weld_ros</exec_depend>
  <exec_depend>weld_surface</exec_depend>
  <exec_depend>weld_verdict</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
