<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's shared memory holds 512 kB by default, less than one image, so a subscriber that
     is slow to wake loses frames. Only the publisher needs this profile. Use it only where DDS is
     confined to this host: it has no network transport. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_images</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="cameras" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_images</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
