cmake_minimum_required(VERSION 3.16)
project(weld_interfaces)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB for_users CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg srv/*.srv action/*.action)
# What one stage hands to the next. These are weld_interfaces/msg types too.
file(GLOB between_stages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/stages stages/msg/*.msg)
list(TRANSFORM between_stages PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/stages:)

rosidl_generate_interfaces(${PROJECT_NAME}
  ${for_users}
  ${between_stages}
  DEPENDENCIES builtin_interfaces geometry_msgs sensor_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
