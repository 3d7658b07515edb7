# Two reasons to stop a task. `batch` fills all 8 cpus at time 0, with tasks of 100 s.
#
# At 20 s `prod` takes back its guarantee of 4 cpus, and no more: 4 tasks lose 20 s each, and prod's
# 8 tasks run in two rounds, until 80 s. At 30 s an urgent job takes 2 cpus. Prod is within its
# guarantee, so 2 more batch tasks lose 30 s each; they run again from 40 s. The first 4 victims run
# again from 80 s to 180 s.
cluster:
  - {name: node, count: 2, resources: {cpus: 4}}

roles:
  - {name: prod, guarantee: {cpus: 4}, limit: {cpus: 4}}

frameworks:
  - {name: service, role: prod}

scheduler: {model: queue, policy: drf}
queue: {preemption: true}

workload:
  jobs:
    - {id: batch, framework: batch, tasks: 8, duration: 100s, resources: {cpus: 1}}
    - {id: service, framework: service, submit: 20s, tasks: 8, duration: 30s, resources: {cpus: 1}}
    - {id: urgent, framework: ops, submit: 30s, priority: 10, duration: 10s, resources: {cpus: 2}}

compare:
  vary: {queue.preemption: [false, true]}
  metrics: [mean_wait, preempted_seconds.cpus, makespan]

expect:
  mean_wait: 0
  tasks_preempted: 6
  preempted_seconds.cpus: 140     # 4 x 20 + 2 x 30
  makespan: 180
