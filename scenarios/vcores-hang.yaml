# SPARK-6050. The memory calculator grants one vcore whatever was asked. Two executors ask for 4, so
# neither fits in the container that answers it, and the application gives both back. Its own counts
# have not changed, so it never asks again, while YARN has counted down to 0: nothing ever runs.
#
# `--set requests.matching=normalized` ends the hang, and so does `requests.calculator=dominant`.
cluster:
  - {name: node, count: 2, resources: {cpus: 8, mem: 8GB}}

scheduler: {model: requests}
requests: {scheduler: capacity, calculator: memory, matching: fits, unmatched: release}

workload:
  jobs:
    - {id: spark, tasks: 2, duration: 1m, resources: {cpus: 4, mem: 2GB}}

expect:
  end_reason: stalled
  tasks_started: 0
  containers_granted: 2
  containers_unmatched: 2
