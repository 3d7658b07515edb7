# Five ways to tell which request a container answers, under both calculators. A service starts
# three tasks of 256 MB and 2 vcores, and then grows by one, twice.
#
# A rule that finds no match leaves the table's count standing, so the asks are 3, 4 and 5 where
# 3, 1 and 1 were meant: 12 containers, 7 of them surplus, and all 5 requests stale. `exact` fails
# whenever rounding changes a size. The memory calculator also cuts the vcores to 1, so the ask no
# longer fits in its own container, and `fits` and `best-fit` fail too. `normalized` and `id` never do.
until: 5m

cluster:
  - {name: node, resources: {cpus: 32, mem: 64GB}}

scheduler: {model: requests}
requests: {scheduler: fifo, matching: exact, calculator: dominant}

workload:
  jobs:
    - id: service
      stages:
        - {name: start, tasks: 3, duration: forever, resources: {cpus: 2, mem: 256}}
        - {name: fourth, delay: 1m, duration: forever, resources: {cpus: 2, mem: 256}}
        - {name: fifth, delay: 2m, duration: forever, resources: {cpus: 2, mem: 256}}

compare:
  vary:
    requests.matching: [exact, fits, best-fit, normalized, id]
    requests.calculator: [dominant, memory]
  metrics: [containers_granted, containers_surplus, requests_stale]

expect:
  tasks_started: 5
  containers_granted: 12
  containers_unmatched: 12
  containers_surplus: 7
  requests_stale: 5
