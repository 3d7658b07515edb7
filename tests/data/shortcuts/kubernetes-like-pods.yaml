# Long runs of like pods, on more nodes than a search examines, while the cluster fills and empties.
cluster:
  - {name: small, count: 130, resources: {cpus: 2, mem: 8GB}}
  - {name: large, count: 20, resources: {cpus: 4, mem: 8GB}}
scheduler: {model: kubernetes}
workload:
  generate:
    - jobs: 60
      tasks: {uniform: [1, 20]}
      interarrival: {exponential: 1}
      duration: {exponential: 60}
      resources: {cpus: 1, mem: 1GB}
events:
  - {at: 20, do: remove_agent, agent: small-7}
