# An offer is a lock. A framework that never answers keeps the whole agent from one that has work,
# until the offer times out. With Mesos's default, no timeout, the run stalls.
cluster:
  - {name: node, resources: {cpus: 4}}

frameworks:
  - {name: hoarder, hold: forever, suppress: false}
  - {name: worker}

offers: {timeout: 30s}

workload:
  jobs:
    - {framework: worker, duration: 10s, resources: {cpus: 4}}

expect:
  mean_wait: 30
  offered_seconds.cpus: 120 # 4 cpus for 30 s are offered, and not used.
  used_seconds.cpus: 40

compare:
  vary: {offers.timeout: [5s, 30s, 2m]}
  metrics: [mean_wait, utilization.cpus]
