# The fair scheduler takes back a guarantee. `batch` fills the cluster, and at 60 s `prod` asks for
# the half that it is guaranteed. Eight victims are warned at once and killed 15 s later, and `prod`
# collects their containers at its next heartbeat, after a wait of 16 s. `batch` keeps its own half.
cluster:
  - {name: node, count: 4, resources: {cpus: 4, mem: 4GB}}

roles:
  - {name: prod, guarantee: 50%}
  - {name: batch}

frameworks:
  - {name: web, role: prod}
  - {name: etl, role: batch}

scheduler: {model: requests}
requests: {scheduler: fair, preemption: true, matching: id}

workload:
  jobs:
    - {framework: etl, tasks: 16, duration: 10m, resources: {cpus: 1, mem: 1GB}}
    - {framework: web, submit: 1m, tasks: 8, duration: 2m, resources: {cpus: 1, mem: 1GB}}

expect:
  tasks_preempted: 8
  mean_wait@role:prod: 16
  jobs_finished: 2
