# Drift leaves a node a hair too small for a pending pod. Then a lower pod starts there, and the
# pending one can preempt it, though the node has gained no room.
seed: 699
cluster: [{count: 6, resources: {cpus: 4}}]
scheduler: {model: kubernetes, arithmetic: float}
x-arrivals: &arrivals {jobs: 20, interarrival: {exponential: 1}, duration: {exponential: 60}}
workload:
  generate:
    - {<<: *arrivals, priority: 2, resources: {cpus: {uniform: [0.5, 2]}}}
    - {<<: *arrivals, priority: 1, tasks: 3, resources: {cpus: {choice: [1, 2, 4]}}}
    - {<<: *arrivals, resources: {cpus: 1}}
