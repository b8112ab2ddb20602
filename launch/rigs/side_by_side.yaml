# A USB stereo camera that gives both pictures in one frame. Copy this file and measure your own mounts.
/**/cameras:
  ros__parameters:
    layout: side_by_side
    left: /dev/video0
    calibration: ~/weld/calibration

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
    left_camera_optical_frame: [0.0, 15.0, 120.0, 180.0, 0.0, -90.0]
    right_camera_optical_frame: [0.0, -15.0, 120.0, 180.0, 0.0, -90.0]
    imu_link: [0.0, 0.0, 30.0, 0.0, 0.0, 0.0]
    gps_link: [0.0, 0.0, 150.0, 0.0, 0.0, 0.0]
