<?xml version="1.0" encoding="UTF-8"?>
<!-- For the camera drivers' processes: FASTRTPS_DEFAULT_PROFILES_FILE=<this file>.
     Fast DDS's shared memory holds 512 kB by default, less than one image, so frames are lost.
     UDP is kept, for subscribers on other hosts. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_images</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="cameras" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_images</transport_id>
        <transport_id>network</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
