# snakemake --profile profiles/slurm --config device=a100,h100
# Needs snakemake-executor-plugin-slurm. Set partitions, GPUs and constraints under `devices` in the configuration.
executor: slurm
jobs: 40
keep-going: true
# Seconds to wait for a node's files to appear on a network file system.
latency-wait: 120
# default-resources: {slurm_account: my-project}

set-resources:
  identify: &node
    slurm_partition: wildcards.partition
    # Other jobs on the node would disturb the measurement.
    slurm_extra: "'--exclusive'"
    # A negative number omits --cpus-per-task, so the job gets all CPUs of its node.
    cpus_per_task: threads if threads > 1 else -1
  measure: *node
