# Snakemake applies this to every run, alongside any --profile.

# The store decides what is out of date. The other triggers would only repeat the summary.
rerun-triggers: [mtime]
# gridmark has a lock of its own, which a killed run does not leave behind.
nolock: true
rerun-incomplete: true
# On one machine, start one measuring job at a time; a cluster may run one on each node.
resources: {measuring: 1}
set-resource-scopes: {measuring: local}
scheduler: greedy
