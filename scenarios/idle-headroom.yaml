# Mesos never preempts, so it keeps an unused guarantee from everyone else. Half of this cluster
# idles for a role that has no work. A limit in its place holds nothing back.
cluster:
  - {name: node, count: 2, resources: {cpus: 4}}

roles:
  - {name: gold, guarantee: {cpus: 4}}

workload:
  jobs:
    - {framework: batch, tasks: 8, duration: 100s, resources: {cpus: 1}}

expect:
  # Two waves of four tasks, where one of eight would fit.
  makespan: 200
  utilization.cpus: 0.5

compare:
  variants:
    - {name: guarantee}
    - {name: limit, set: {roles.gold.guarantee: {cpus: 0}, roles.gold.limit: {cpus: 4}}}
  metrics: [makespan, utilization.cpus]
