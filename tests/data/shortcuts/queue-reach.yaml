# Many unlike jobs wait under a policy that preempts.
cluster: [{name: n, count: 2, resources: {cpus: 8, mem: 8GB}}]
scheduler: {model: queue, policy: srtf}
workload:
  generate:
    - jobs: 80
      load: 4
      duration: {exponential: 30s}
      resources: {cpus: {uniform: [1, 6]}, mem: {uniform: [1GB, 6GB]}}
