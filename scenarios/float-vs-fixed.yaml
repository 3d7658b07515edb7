# Books kept in plain doubles, as Mesos kept them before MESOS-4687, against fixed point. Doubles
# drift by about 1e-15, which is enough to refuse a task that fits. Fixed point never drifts, but
# it rounds what was written.
cluster:
  - {name: node, resources: {cpus: 2}}

scheduler: {arithmetic: float}

workload:
  jobs:
    - {framework: tenths, tasks: 20, duration: 1m, resources: {cpus: 0.1}}
  generate:
    - framework: mixed
      from: 2m
      jobs: 300
      interarrival: {exponential: 5s}
      duration: {exponential: 20s}
      resources: {cpus: {uniform: [0.05, 0.5]}}

expect:
  # 19 tasks leave 0.09999999999999937 cpus, so the 20th waits a minute for them.
  mean_task_wait@framework:tenths: 3
  false_refusals: {at_least: 1}
  max_drift.cpus: {above: 6e-16, below: 1e-13}
  quantization.cpus: 0

compare:
  variants:
    - {name: float}
    - {name: fixed 1, set: {scheduler.arithmetic: fixed, scheduler.precision: 1}}
    - {name: fixed 2, set: {scheduler.arithmetic: fixed, scheduler.precision: 2}}
    - {name: fixed 3, set: {scheduler.arithmetic: fixed, scheduler.precision: 3}}
    - {name: fixed 6, set: {scheduler.arithmetic: fixed, scheduler.precision: 6}}
  seeds: 5
  metrics: [relative_quantization.cpus, relative_drift.cpus, false_refusals]
