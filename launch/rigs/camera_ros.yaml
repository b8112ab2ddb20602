# Two Raspberry Pi cameras under camera_ros, as on Ubuntu. Copy this file and measure your own mounts.
# Start one driver for each side, named after it and with its own calibration:
#   ros2 run camera_ros camera_node --ros-args -r __node:=left -p camera:=0 -p width:=640 -p height:=480 \
#     -p sensor_mode:=1640:1232 -p frame_id:=left_camera_optical_frame -p camera_info_url:=file:///PATH/left.yaml
/**/drivers:
  ros__parameters:
    left_topic: left/image_raw
    right_topic: right/image_raw

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
    left_camera_optical_frame: [0.0, 15.0, 120.0, 180.0, 0.0, -90.0]
    right_camera_optical_frame: [0.0, -15.0, 120.0, 180.0, 0.0, -90.0]
    imu_link: [51.0, 0.0, 140.0, 0.0, 0.0, 0.0]
