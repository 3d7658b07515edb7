# Four ways to treat a queue whose head does not fit. `running` leaves 4 of 10 cpus free for 100 s.
#
#                   starting times            mean
#   backfill        head  wide  long  short   wait
#   none             100   200   300    300    178
#   greedy           253   353     3      4    120.6   `long` delays the head and `wide`
#   easy             100   200   300      4    118.8   `long` would take 3 of the head's 8 cpus
#   conservative     100   200   300      4    118.8
#
# With `--set workload.jobs.long.resources.cpus=2`, `long` fits beside the head. Then easy starts it
# at 3 s and `wide` waits until 253 s, while conservative still keeps 200 s for `wide`.
cluster:
  - {name: pool, resources: {cpus: 10}}

scheduler: {model: queue, policy: fifo}
queue: {backfill: easy}

workload:
  jobs:
    - {id: running, submit: 0, duration: 100s, resources: {cpus: 6}}
    - {id: head, submit: 1, duration: 100s, resources: {cpus: 8}}
    - {id: wide, submit: 2, duration: 100s, resources: {cpus: 10}}
    - {id: long, submit: 3, duration: 250s, resources: {cpus: 3}}
    - {id: short, submit: 4, duration: 50s, resources: {cpus: 1}}

compare:
  vary: {queue.backfill: [none, greedy, easy, conservative], workload.jobs.long.resources.cpus: [3, 2]}
  metrics: [mean_wait, makespan]

expect:
  mean_wait: 118.8      # (0 + 99 + 198 + 297 + 0) / 5
  makespan: 550
  tasks_backfilled: 1
