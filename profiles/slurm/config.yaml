# snakemake --profile profiles/slurm --config device=a100,h100
# Needs snakemake-executor-plugin-slurm. Set partitions, GPUs and constraints under `devices` in the configuration.
executor: slurm
jobs: 40
keep-going: true
# Seconds to wait for a node's files to appear on a network file system.
latency-wait: 120
# default-resources: {slurm_account: my-project}

# The executor's own job step would ask for any GPU, whatever `gpu_model` says, and it drops Slurm's variables.
# So a job first notes how to start ours. To add a command of your own, append it after `&&`.
slurm-pass-command-as-script: true
precommand: >-
  export GRIDMARK_STEP="env ${SLURM_CONF:+SLURM_CONF=$SLURM_CONF}
  srun --ntasks=1 --cpu-bind=none ${SLURM_GPUS:+--gpus=$SLURM_GPUS}"

set-resources:
  identify: &node
    slurm_partition: wildcards.partition
    # Other jobs on the node would disturb the measurement.
    slurm_extra: f"--exclusive --mincpus={threads}"
    # A negative number omits --cpus-per-task, which counts hyper-threads: 8 could be four cores. The job gets
    # all CPUs of its node, and gridmark chooses among them.
    cpus_per_task: -threads  # Snakemake refuses a negative literal
    mpi: 0  # a job that has this resource is left to start its own step
    launcher: "'$GRIDMARK_STEP'"
  measure: *node
