# Five meanings of "fair", on the example of the DRF paper (Ghodsi et al., NSDI 2011) made a hundred
# times as large. A's tasks need 1 cpu and 4 GB, and B's 3 cpus and 1 GB. With x and y tasks:
#
#   policy           rule                                 x      y
#   drf              equal dominant shares, 4x/18 = 3y/9  300    200
#   asset            equal sums of shares, 6x = 7y        252    216
#   ceei             the largest product xy               409    164
#   max-min on cpus  x = 3y, until memory runs out        415    138
#   max-min on mem   4x = y, until the cpus run out        69    277
until: 1m

cluster:
  - {name: pool, resources: {cpus: 900, mem: 1800GB}}

scheduler: {model: queue, policy: drf}

workload:
  jobs:
    - {framework: A, tasks: 1000, duration: 1h, resources: {cpus: 1, mem: 4GB}}
    - {framework: B, tasks: 1000, duration: 1h, resources: {cpus: 3, mem: 1GB}}

compare:
  variants:
    - {name: drf, set: {scheduler.policy: drf}}
    - {name: asset, set: {scheduler.policy: asset}}
    - {name: ceei, set: {scheduler.policy: ceei}}
    - {name: max-min on cpus, set: {scheduler.policy: max-min, scheduler.options.resource: cpus}}
    - {name: max-min on mem, set: {scheduler.policy: max-min, scheduler.options.resource: mem}}
  metrics: ["tasks_started@framework:A", "tasks_started@framework:B", utilization.cpus, utilization.mem]

expect:
  tasks_started@framework:A: 300
  tasks_started@framework:B: 200
  utilization.cpus: 1
