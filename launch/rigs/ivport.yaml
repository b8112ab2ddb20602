# Two IMX219 cameras in turn behind an IVPort V2. Copy this file and measure your own mounts.
/**/cameras:
  ros__parameters:
    layout: multiplexed
    left: "libcamera:0"
    multiplexer: dual
    jumper: 1
    calibration: ~/weld/calibration

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
    left_camera_optical_frame: [0.0, 15.0, 120.0, 180.0, 0.0, -90.0]
    right_camera_optical_frame: [0.0, -15.0, 120.0, 180.0, 0.0, -90.0]
    imu_link: [0.0, 0.0, 30.0, 0.0, 0.0, 0.0]
    gps_link: [0.0, 0.0, 150.0, 0.0, 0.0, 0.0]
