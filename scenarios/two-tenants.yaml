# A tour of the scenario format: a batch framework with a guarantee shares a cluster with a stream
# of small web jobs. Try --set scheduler.model=queue, or --set roles.prod.limit=10%.
format: 1
name: two-tenants
seed: 1
until: 2h
measure: {from: 0}
sample_every: 10s

cluster:
  - {name: big, count: 10, rack: r1, resources: {cpus: 16, mem: 64GB}}
  - {name: db, resources: "cpus:4;cpus(prod):4;mem:8192;ports:[31000-32000]", attributes: {ssd: true}}

roles:
  - {name: prod, weight: 2, guarantee: {cpus: 40}, limit: 75%}

frameworks:
  - {name: spark, role: prod}

scheduler: {model: offers, policy: drf}
offers: {refuse: 5s}

workload:
  jobs:
    - {id: etl, framework: spark, submit: 0, tasks: 100, duration: 30s, resources: {cpus: 0.5, mem: 2GB}}
    - id: report
      framework: spark
      submit: 1m
      stages:
        - {name: map, tasks: 20, duration: 10s, resources: {cpus: 1}, prefer: [big-3]}
        - {name: reduce, after: [map], tasks: 2, duration: 1m, resources: {cpus: 2}}
  generate:
    - framework: web
      jobs: 1000
      interarrival: {exponential: 2s}
      tasks: {uniform: [1, 8]}
      duration: {lognormal: {median: 30s, sigma: 1}}
      resources: {cpus: {choice: [0.1, 0.5]}, mem: 512}

events:
  - {at: 10s, do: reserve, agent: big-0, role: prod, resources: {cpus: 2}}

expect:
  # The last web job comes after about 2,000 s, which leaves it over 80 minutes.
  jobs_finished: 1002
  # 100 x 30 x 0.5 for etl, and 20 x 10 x 1 + 2 x 60 x 2 for report.
  used_seconds.cpus@framework:spark: 1940
  # 1,000 x 4.5 tasks x 30 exp(0.5) s x 0.3 cpus, within four standard errors of 6.3% each.
  used_seconds.cpus@framework:web: {near: 66773, within: 25%}
  # The cluster is mostly idle, so spark waits only for offers.
  p95_wait@role:prod: {below: 60}
