# How DRF starves a nested role (Bhattacharya et al., SoCC 2013).
#
# n1 and n2 have equal weights. n1 wants gpus. Within n2, n21 wants cpus and n22 wants gpus. The
# fair result is all 10 cpus for n21, and 5 gpus each for n1 and n22.
#
# Under `drf`, n21's cpus put n2's share at 100%, so every gpu that comes free goes to n1, and n22
# is left with none. `hdrf` leaves the cpus out of n2's share, as they are used up.
until: 5m
measure: {from: 1m}

cluster:
  - {name: node, resources: {cpus: 10, gpus: 10}}

frameworks:
  - {name: n1, role: n1}
  - {name: n21, role: n2/n21}
  - {name: n22, role: n2/n22}

scheduler: {model: queue, policy: hdrf}

workload:
  generate:
    - {framework: n1, resources: {gpus: 1}, jobs: 1, interarrival: 0, tasks: 1000,
       duration: &duration {uniform: [10s, 30s], per: task}}
    - {framework: n21, resources: {cpus: 1}, jobs: 1, interarrival: 0, tasks: 1000, duration: *duration}
    - {framework: n22, resources: {gpus: 1}, jobs: 1, interarrival: 0, tasks: 1000, duration: *duration}

compare:
  vary: {scheduler.policy: [drf, hdrf]}
  seeds: 5
  metrics: ["mean_dominant_share@framework:n1", "mean_dominant_share@framework:n22"]

expect:
  mean_dominant_share@framework:n1: {near: 0.5, within: 0.01}
  mean_dominant_share@framework:n21: 1
  mean_dominant_share@framework:n22: {near: 0.5, within: 0.01}
