# What the minimum container costs. Each ask is rounded up to a multiple of it, and once that no
# longer fits in the cluster's 64 GB, the waste turns into waiting.
#
# With 1,024 MB, asks of 300, 1,100 and 2,100 MB waste 724, 948 and 972. For eight tasks of each that
# run for 100 s, that is 2,644 x 8 x 100 = 2,115,200 MB-seconds.
cluster:
  - {name: node, count: 4, resources: {cpus: 16, mem: 16GB}}

scheduler: {model: requests}
requests: {scheduler: fifo, minimum: {mem: 1024, cpus: 1}}

workload:
  jobs:
    - {id: small, tasks: 8, duration: 100s, resources: {cpus: 1, mem: 300}}
    - {id: medium, tasks: 8, duration: 100s, resources: {cpus: 1, mem: 1100}}
    - {id: large, tasks: 8, duration: 100s, resources: {cpus: 1, mem: 2100}}

compare:
  vary:
    requests.minimum.mem: [128MB, 256MB, 512MB, 1GB, 2GB, 4GB]
  metrics: [normalization_waste.mem, makespan]

expect:
  jobs_finished: 3
  normalization_waste.mem: 2115200
  normalization_waste.cpus: 0
  makespan: 101
