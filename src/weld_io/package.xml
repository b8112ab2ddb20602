<?xml version="1.0"?>
<package format="3">
  <name>weld_io</name>
  <version>0.1.0</version>
  <description>Reading and writing files and messages: bags, images, video, clouds, calibrations, labels and models.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>python3-imagesize-pip</exec_depend>
  <exec_depend>python3-lz4</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-onnxruntime-pip</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pi-heif-pip</exec_depend>
  <exec_depend>python3-pillow-pip</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-tifffile-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
