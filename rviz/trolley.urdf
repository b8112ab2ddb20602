<?xml version='1.0' encoding='utf-8'?>
<robot name="weld_trolley">
  <link name="base_link">
    <visual>
      <origin xyz="0 0 0.0745" rpy="0 0 0" />
      <geometry>
        <box size="0.124 0.132 0.119" />
      </geometry>
      <material name="shade">
        <color rgba="0.6 0.6 0.65 0.25" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0.167" rpy="0 0 0" />
      <geometry>
        <box size="0.124 0.132 0.066" />
      </geometry>
      <material name="cover">
        <color rgba="0.9 0.6 0.1 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0.015 0.127" rpy="0 0 0" />
      <geometry>
        <box size="0.024 0.025 0.014" />
      </geometry>
      <material name="camera">
        <color rgba="0.1 0.5 0.2 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 -0.015 0.127" rpy="0 0 0" />
      <geometry>
        <box size="0.024 0.025 0.014" />
      </geometry>
      <material name="camera">
        <color rgba="0.1 0.5 0.2 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.043 -0.085 0.025" rpy="1.570796 0 0" />
      <geometry>
        <cylinder radius="0.025" length="0.022" />
      </geometry>
      <material name="steel">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="-0.043 0.085 0.025" rpy="1.570796 0 0" />
      <geometry>
        <cylinder radius="0.025" length="0.022" />
      </geometry>
      <material name="steel">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.043 -0.085 0.025" rpy="1.570796 0 0" />
      <geometry>
        <cylinder radius="0.025" length="0.022" />
      </geometry>
      <material name="steel">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0.043 0.085 0.025" rpy="1.570796 0 0" />
      <geometry>
        <cylinder radius="0.025" length="0.022" />
      </geometry>
      <material name="steel">
        <color rgba="0.5 0.5 0.5 1" />
      </material>
    </visual>
  </link>
  <link name="left_camera_optical_frame" />
  <joint name="left_camera_optical_frame_mount" type="fixed">
    <parent link="base_link" />
    <child link="left_camera_optical_frame" />
    <origin xyz="0 0.015 0.12" rpy="3.141593 0 -1.570796" />
  </joint>
  <link name="right_camera_optical_frame" />
  <joint name="right_camera_optical_frame_mount" type="fixed">
    <parent link="base_link" />
    <child link="right_camera_optical_frame" />
    <origin xyz="0 -0.015 0.12" rpy="3.141593 0 -1.570796" />
  </joint>
  <link name="imu_link" />
  <joint name="imu_link_mount" type="fixed">
    <parent link="base_link" />
    <child link="imu_link" />
    <origin xyz="0.051 0 0.14" rpy="0 0 0" />
  </joint>
  <link name="gps_link" />
  <joint name="gps_link_mount" type="fixed">
    <parent link="base_link" />
    <child link="gps_link" />
    <origin xyz="0.025 0.04 0.1936" rpy="0 0 0" />
  </joint>
</robot>
