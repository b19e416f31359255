rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1096000000
  duration:
    nanoseconds: 117948000000
  message_count: 2118
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - mission_0.mcap
  files:
  - path: mission_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1096000000
    duration:
      nanoseconds: 117948000000
    message_count: 2118
  custom_data:
    motormind_format_version: '1'
  ros_distro: ''
  topics_with_message_count: 
  - topic_metadata:
      name: /motormind/mission
      type: motormind_ros/msg/MissionState
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_19276303b7cf99b809587679185b3429fca73cf14fa1edb07ed0f24f5fb56dc1
    message_count: 9
  - topic_metadata:
      name: /motormind/record/settings
      type: rcl_interfaces/msg/ParameterEvent
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_043e627780fcad87a22d225bc2a037361dba713fca6a6b9f4b869a5aa0393204
    message_count: 1
  - topic_metadata:
      name: /motormind/record/rig
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
    message_count: 1
  - topic_metadata:
      name: /motormind/arm_state
      type: motormind_ros/msg/ArmState
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_449dd1bd2b1a05262f6ef72d6589fe869391adda5b9f5ef6bd8229ee9c8b58d9
    message_count: 860
  - topic_metadata:
      name: /motormind/trace
      type: motormind_ros/msg/Trace
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_d0d48c790ef8ef747b375ae3a2e830d17b17a7a08e3ba1e2db0996bac9a93d98
    message_count: 1185
  - topic_metadata:
      name: /motormind/exposures
      type: motormind_ros/msg/Exposure
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_18e3b130cafc4ef971f93853787461e69b78710e45520cfbf099026f02149ea5
    message_count: 33
  - topic_metadata:
      name: /motormind/events
      type: motormind_ros/msg/Event
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_17adce493f230eedead2ffc388f1d835a234068f0cb182943aab6974cd713687
    message_count: 18
  - topic_metadata:
      name: /motormind/batches
      type: motormind_ros/msg/Batch
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_df7ff5a856b7e5786a054fa5ddb57faac6c286e7ed7bda1980e5996c43c1a201
    message_count: 5
  - topic_metadata:
      name: /motormind/batch_results
      type: motormind_ros/msg/BatchResult
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_caed05baba5669740c1173b54ea57dcc14801801a2a8fedd88e64764f02c17ef
    message_count: 5
  - topic_metadata:
      name: /motormind/result
      type: motormind_ros/msg/MissionResult
      serialization_format: cdr
      offered_qos_profiles: "- history: 1\n  depth: 10\n  reliability: 1\n  durability:
        2\n  deadline:\n    sec: 9223372036\n    nsec: 854775807\n  lifespan:\n    sec:
        9223372036\n    nsec: 854775807\n  liveliness: 1\n  liveliness_lease_duration:\n
        \   sec: 9223372036\n    nsec: 854775807\n  avoid_ros_namespace_conventions:
        false\n"
      type_description_hash: RIHS01_ad84382876d6939e611d73d6783d2a745492c51c0555b508a04c9f82207a661a
    message_count: 1
