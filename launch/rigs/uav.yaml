# A UAV with one camera and a Velodyne. Copy this file and measure your own mounts: a tape is good enough.
/**/cameras:
  ros__parameters:
    layout: single
    left: "libcamera:0"
    calibration: ~/weld/calibration

/**/mounts:
  ros__parameters:
    # x, y, z in millimetres and roll, pitch, yaw in degrees, in base_link. Each number needs a decimal point.
    left_camera_optical_frame: [150.0, 0.0, -50.0, -90.0, 0.0, -90.0]
    velodyne: [0.0, 0.0, 120.0, 0.0, 0.0, 0.0]
    imu_link: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    gps_link: [-100.0, 0.0, 200.0, 0.0, 0.0, 0.0]
