cmake_minimum_required(VERSION 3.16)
project(weld_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Defect.msg
  msg/JointResult.msg
  msg/LapAngle.msg
  msg/Parcel.msg
  msg/Pipe.msg
  msg/Pipes.msg
  srv/StartJoint.srv
  DEPENDENCIES geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
