# Maintenance is announced at 10 s for 60 s. The inverse offer lets a framework that drains move
# its tasks at once. One that does not runs them for 50 s more, and loses them with the agent.
cluster:
  - {name: node, count: 2, resources: {cpus: 2}}

offers: {agent_order: declared, drain: true}

workload:
  jobs:
    - {tasks: 2, duration: 100s, resources: {cpus: 1}}

events:
  - {at: 10s, do: maintenance, agent: node-0, start: 60s, duration: 30s}

expect:
  tasks_preempted: 2
  tasks_lost: 0
  preempted_seconds.cpus: 20
  makespan: 110 # Without draining, 160.

compare:
  vary: {offers.drain: [true, false]}
  metrics: [makespan, used_seconds.cpus]
