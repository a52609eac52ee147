#!/usr/bin/env bash
# Runs a command beside a Slurm of two nodes, as in: tests/cluster/slurm.sh ./run pytest tests/cluster
# It needs root, and installs Debian's packages. The daemons and their files live in namespaces that end with it.
set -euo pipefail

if [ $$ -ne 1 ]; then
  if ! command -v slurmctld >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends slurmctld slurmd slurm-client munge iproute2
  fi
  exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$@"
fi

hostname login
ip link set lo up
ip address add 10.0.0.1/32 dev lo  # with 127.0.0.1 alone, getaddrinfo finds nothing
for folder in /run /etc/slurm /etc/munge; do mount -t tmpfs -o mode=755,dev none $folder; done
echo "127.0.0.1 localhost login" >/run/hosts
mount --bind /run/hosts /etc/hosts
mkdir -p /run/{etc,munge,state,node,nodes/one,nodes/two} /tmp/gridmark.lock
mknod /run/gpu0 c 1 3
mknod /run/gpu1 c 1 5

head -c 128 /dev/urandom >/etc/munge/munge.key
chmod 600 /etc/munge/munge.key
munged --force --log-file /run/munge/log --seed-file /run/munge/seed

# As on many clusters, only SLURM_CONF leads to the configuration. A command that loses it stops at the file in /etc.
export SLURM_CONF=/run/etc/slurm.conf
echo "SLURM_CONF was dropped" >/etc/slurm/slurm.conf
printf 'Name=gpu Type=%s File=/run/%s\n' a100 gpu0 h100 gpu1 >/run/etc/gres.conf
echo "CgroupPlugin=cgroup/v1" >/run/etc/cgroup.conf
cat >$SLURM_CONF <<END
ClusterName=test
SlurmctldHost=login(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool-%n
SlurmdPidFile=/run/%n.pid
SlurmdLogFile=/run/%n.log
SlurmctldLogFile=/run/controller.log
NodeName=DEFAULT Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8000 Gres=gpu:a100:1,gpu:h100:1
NodeName=one NodeHostname=login NodeAddr=127.0.0.1 Port=7001 Features=one
NodeName=two NodeHostname=login NodeAddr=127.0.0.1 Port=7002 Features=two
PartitionName=empty Default=YES
PartitionName=gpu Nodes=one,two
END
slurmctld

# Each node has a lock of its own, and its own files in /run/node, where the login node has none.
for node in one two; do
  unshare --mount sh -c "mount --bind /run/nodes/$node /run/node && mount -t tmpfs none /tmp/gridmark.lock && slurmd -N $node"
done
timeout 60 sh -c 'until [ "$(sinfo --noheader --partition gpu --format %A)" = 0/2 ]; do sleep 0.2; done'
TEST_SLURM=1 "$@"
