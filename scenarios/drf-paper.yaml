# The running example of the DRF paper (Ghodsi et al., NSDI 2011). Mesos offers whole agents, so it
# follows the paper only if a framework launches one task from an offer and returns the rest with
# no filter. One task starts each second: A, B, A, B, A.
until: 12s

cluster:
  - {name: node, resources: {cpus: 9, mem: 18GB}}

offers: {tasks_per_offer: 1, refuse: 0}

workload:
  jobs:
    - {framework: A, tasks: 10, duration: forever, resources: {cpus: 1, mem: 4GB}}
    - {framework: B, tasks: 10, duration: forever, resources: {cpus: 3, mem: 1GB}}

expect:
  # A's 3 tasks hold 12 of the 18 GB, and B's 2 tasks hold 6 of the 9 cpus: 2/3 each.
  tasks_started@framework:A: 3
  tasks_started@framework:B: 2
  # Over the 12 s: (12 + 10 + 8) x 2/9 for A, and (11 + 9) x 1/3 for B.
  mean_dominant_share@framework:A: 0.555555555556
  mean_dominant_share@framework:B: 0.555555555556
