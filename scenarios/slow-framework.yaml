# A framework's offers stay locked while it thinks, so a slow scheduler for services holds up the
# batch jobs beside it: the main finding about Mesos in the Omega paper (Schwarzkopf et al., EuroSys
# 2013). The load is (10 x 100 / 10 + 1 x 500 / 20) / 160 = 78%.
cluster:
  - {name: node, count: 40, resources: {cpus: 4, mem: 16GB}}

frameworks:
  - {name: batch, think: {job: 0.1s, task: 5ms}}
  - {name: service, think: {job: 0.1s, task: 5ms}}

workload:
  generate:
    - {framework: batch, jobs: 360, interarrival: {exponential: 10s}, tasks: {uniform: [1, 19]},
       duration: {exponential: 100s}, resources: {cpus: 1, mem: 2GB}}
    - {framework: service, jobs: 180, interarrival: {exponential: 20s},
       duration: {exponential: 500s}, resources: {cpus: 1, mem: 2GB}}

expect:
  jobs_finished: 540
  p50_wait: {at_least: 0.105} # No job starts before it has been thought about.

compare:
  vary: {frameworks.service.think.job: [0.1s, 1s, 3s, 10s, 30s, 100s]}
  seeds: 10
  metrics: [mean_wait@framework:batch, offered_seconds.cpus@framework:service]
