# SLIDER-1025. Slider paired a container with a request only if their sizes were equal, and YARN
# rounds 256 MB up to 1,024, so no request was ever removed from the application's table.
#
# The first three containers match nothing, and are used all the same. A minute later one more task
# makes the table's count 4, and YARN grants all four: one is used, and three are surplus. That is
# 3 + 4 = 7 containers, and 4 requests that stay open with no task waiting.
#
# With `--set requests.matching=fits`, Slider's fix, it is 4, 0 and 0. At 1,024 MB both are alike.
until: 5m

cluster:
  - {name: node, resources: {cpus: 32, mem: 64GB}}

scheduler: {model: requests}
requests: {scheduler: fifo, matching: exact}

workload:
  jobs:
    - id: service
      stages:
        - {name: start, tasks: 3, duration: forever, resources: {cpus: 1, mem: 256}}
        - {name: grow, tasks: 1, delay: 1m, duration: forever, resources: {cpus: 1, mem: 256}}

expect:
  tasks_started: 4
  containers_granted: 7
  containers_surplus: 3
  requests_stale: 4
