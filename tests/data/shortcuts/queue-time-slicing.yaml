scheduler: {model: queue, policy: las, options: {quantum: 10s}}
cluster: [{name: node, count: 3, resources: {gpus: 4}}]
workload:
  generate:
    - {framework: a, jobs: 30, interarrival: {exponential: 5s}, duration: {exponential: 30s},
       gang: true, tasks: {uniform: [1, 2]}, resources: {gpus: {choice: [1, 2, 4]}}}
