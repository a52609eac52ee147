# snakemake --profile profiles/slurm --config device=a100,h100
# It needs: pip install snakemake-executor-plugin-slurm. Partitions, GPUs and constraints belong to `devices`.
executor: slurm
jobs: 40
keep-going: true
# Seconds to wait for a node's files to show on a network file system.
latency-wait: 120
# default-resources: {slurm_account: my-project}

set-resources:
  identify: &node
    slurm_partition: wildcards.partition
    # A measurement is alone on its machine.
    slurm_extra: "'--exclusive'"
    # A negative number asks for none, and so leaves the job all of its node's.
    cpus_per_task: threads if threads > 1 else -1
  measure: *node
