<?xml version="1.0" encoding="UTF-8"?>
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <transport_descriptors>
      <!-- The default segment is smaller than one frame. -->
      <transport_descriptor>
        <transport_id>shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>33554432</segment_size>
        <port_queue_capacity>8192</port_queue_capacity>
      </transport_descriptor>
      <!-- One datagram to a packet: a frame that IP splits is lost whole with any one of its packets. -->
      <transport_descriptor>
        <transport_id>wifi</transport_id>
        <type>UDPv4</type>
        <maxMessageSize>1400</maxMessageSize>
        <maxInitialPeersRange>32</maxInitialPeersRange>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="weld" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>shared_memory</transport_id>
          <transport_id>wifi</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
        <!-- A node whose first announcement goes unanswered is otherwise found three seconds later. -->
        <builtin>
          <discovery_config>
            <initialAnnouncements>
              <count>20</count>
              <period><sec>0</sec><nanosec>200000000</nanosec></period>
            </initialAnnouncements>
          </discovery_config>
        </builtin>
      </rtps>
    </participant>
    <!-- By default, a loss is noticed only after three seconds. -->
    <data_writer profile_name="weld" is_default_profile="true">
      <times>
        <heartbeatPeriod><sec>0</sec><nanosec>100000000</nanosec></heartbeatPeriod>
      </times>
    </data_writer>
  </profiles>
</dds>
