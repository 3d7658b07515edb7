# One cluster and one workload, under Mesos's offers, YARN's requests and a central queue.
#
#     allocsim compare scenarios/three-models.yaml
#
# The queue starts a task the moment that there is room. Under offers, what a task frees waits for
# the allocator's next round. Requests wait for heartbeats, and are rounded up to whole cpus and
# gigabytes, so the same work fills more of the cluster.
cluster:
  - {name: node, count: 16, resources: {cpus: 16, mem: 64GB}}

workload:
  generate:
    - framework: batch
      jobs: 300
      interarrival: {exponential: 12s}
      tasks: {uniform: [4, 28]}
      duration: {lognormal: {median: 60s, sigma: 0.5}}
      resources: {cpus: 1.5, mem: 5GB}
    - framework: web
      jobs: 1200
      interarrival: {exponential: 3s}
      tasks: {uniform: [1, 4]}
      duration: {exponential: 30s}
      resources: {cpus: 0.5, mem: 700}
    - framework: training
      jobs: 60
      interarrival: {exponential: 1m}
      tasks: 2
      duration: {uniform: [2m, 6m]}
      resources: {cpus: 6, mem: 20GB}

compare:
  vary:
    scheduler.model: [queue, offers, requests]
  seeds: 10
  metrics:
    - mean_turnaround
    - mean_wait@framework:web
    - mean_wait@framework:batch
    - mean_wait@framework:training

# Every task fits on a node, and the work asks for about 75% of the cpus, so all of the
# 300 + 1200 + 60 jobs finish.
expect:
  end_reason: done
  jobs_finished: 1560
