# YARN-1902. Even a faultless application is granted too much, as it sends a count before it reads
# the reply. It wants three containers, and each node places one a second.
#
#   0 s  It sends 3. Both nodes grant one.
#   1 s  It sends nothing, receives two, and lowers its count to 1. YARN grants the third.
#   2 s  It sends 1, and only then receives the third. YARN, which was at 0, grants a fourth.
#   3 s  It sends 0, and receives the fourth, which no task wants.
#
# With `--set requests.matching=id` each request has a count of its own, and there is no surplus.
cluster:
  - {name: node, count: 2, resources: {cpus: 4, mem: 8GB}}

scheduler: {model: requests}

workload:
  jobs:
    - {id: three, tasks: 3, duration: 1m, resources: {cpus: 1, mem: 1GB}}

expect:
  jobs_finished: 1
  containers_granted: 4
  containers_surplus: 1
  requests_stale: 0
  makespan: 62
