# Snakemake applies this to every run, alongside any --profile.

# The store decides what is out of date. Snakemake's other triggers would only rewrite the summary.
rerun-triggers: [mtime]
# gridmark has its own lock. Unlike Snakemake's, it is released when a run is killed.
nolock: true
rerun-incomplete: true
# On one machine, start one measuring job at a time; a cluster may run one on each node.
resources: {measuring: 1}
set-resource-scopes: {measuring: local}
scheduler: greedy
