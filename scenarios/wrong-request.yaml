# `fits` takes the oldest request that fits, which may be too small a one.
#
# A small and a large request share one priority, so YARN hears only of the large one. Its container
# of 4 GB is booked to the small request, whose task wastes 3,072 MB for 30 s: 92,160 MB-seconds.
# The 1 GB container that a later task brings cannot hold the large one, which is never asked for
# again, and the run stalls.
#
# With `--set requests.matching=best-fit` the large container goes to the large request. The later
# task then sends the small row again, with a count of 2, and the job finishes.
cluster:
  - {name: node, resources: {cpus: 8, mem: 16GB}}

scheduler: {model: requests}
requests: {scheduler: fifo, matching: fits, priorities: single}

workload:
  jobs:
    - id: mixed
      stages:
        - {name: small, duration: 30s, resources: {cpus: 1, mem: 1GB}}
        - {name: large, duration: 30s, resources: {cpus: 1, mem: 4GB}}
        - {name: later, delay: 10s, duration: 30s, resources: {cpus: 1, mem: 1GB}}

expect:
  end_reason: stalled
  jobs_unfinished: 1
  tasks_started: 2
  containers_granted: 2
  normalization_waste.mem: 92160
