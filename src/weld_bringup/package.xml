<?xml version="1.0"?>
<package format="3">
  <name>weld_bringup</name>
  <version>0.1.0</version>
  <description>The weld command.</description>
  <maintainer email="maintainers@weld.invalid">The weld maintainers</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>python3-cattrs-pip</exec_depend>
  <exec_depend>python3-flask-pip</exec_depend>
  <exec_depend>python3-gpiozero</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend>python3-segno-pip</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>python3-smbus2</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-waitress-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>weld_camera_driver</exec_depend>
  <exec_depend>weld_core</exec_depend>
  <exec_depend>weld_detectors</exec_depend>
  <exec_depend>weld_fusion</exec_depend>
  <exec_depend>weld_imu_gps</exec_depend>
  <exec_depend>weld_interfaces</exec_depend>
  <exec_depend>weld_io</exec_depend>
  <exec_depend>weld_pipes</exec_depend>
  <exec_depend>weld_radiography</exec_depend>
  <exec_depend>weld_records</exec_depend>
  <exec_depend>weld_ros</exec_depend>
  <exec_depend>weld_sim</exec_depend>
  <exec_depend>weld_stereo</exec_depend>
  <exec_depend>weld_surface</exec_depend>
  <exec_depend>weld_train</exec_depend>
  <exec_depend>weld_verdict</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
