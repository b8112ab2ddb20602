# An OAK's stereo pair and IMU, under depthai-ros 2. Copy this file and measure your own mount.
# Set `left.i_publish_topic` and `right.i_publish_topic` to true in the driver's parameter file, and start it with:
#   ros2 launch depthai_ros_driver camera.launch.py parent_frame:=camera_link params_file:=FILE
/**/drivers:
  ros__parameters:
    left_topic: oak/left/image_raw
    right_topic: oak/right/image_raw
    imu_topic: oak/imu/data

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
    # The camera's body: its x is the line of sight. The driver publishes the frames below it.
    camera_link: [0.0, 0.0, 120.0, 0.0, 90.0, 0.0]
