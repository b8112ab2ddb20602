# A RealSense D405's stereo pair under realsense-ros, with weld's own IMU. Copy this file and measure your own mounts.
#   ros2 launch realsense2_camera rs_launch.py enable_infra1:=true enable_infra2:=true
/**/drivers:
  ros__parameters:
    left_topic: camera/camera/infra1/image_rect_raw
    right_topic: camera/camera/infra2/image_rect_raw

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
    # The left imager: its x is the line of sight. The driver publishes the frames below it.
    camera_link: [0.0, 9.0, 120.0, 0.0, 90.0, 0.0]
    imu_link: [51.0, 0.0, 140.0, 0.0, 0.0, 0.0]
