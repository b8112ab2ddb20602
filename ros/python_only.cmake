# The wheels have no rclcpp, so the messages' C++ code, which takes most of the build's time, would be of no use.
find_package(rosidl_default_generators REQUIRED)
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
