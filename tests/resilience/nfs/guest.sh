#!/usr/bin/env bash
# Inside the virtual machine of run.sh: serves a folder over NFS, and runs jobs on two hosts. A host is
# a mount of that folder with a page cache of its own, and a host name.
set -eu
here=$(dirname "$0") riffle=$1 folder=$2
packages=$folder/packages
export PATH=/usr/sbin:/usr/bin:/sbin:/bin:$packages/usr/sbin:$packages/sbin HOME=/run
busybox=$folder/initramfs/busybox

start_system() {
    mount -t proc proc /proc
    mount -t sysfs sys /sys
    mount -t devtmpfs dev /dev
    mkdir -p /dev/shm
    for place in /dev/shm /run /var/lib; do mount -t tmpfs tmpfs "$place"; done
    mkdir -p /run/{rpcbind,tmp,export,host0,host1,here} /var/lib/nfs/v4recovery
    export TMPDIR=/run/tmp
    "$busybox" ifconfig lo 127.0.0.1 up
    hostname localhost
}

start_server() {
    mount -t tmpfs tmpfs /run/export
    mount -t nfsd nfsd /proc/fs/nfsd
    touch /var/lib/nfs/{etab,rmtab}
    echo 10 | tee /proc/fs/nfsd/nfsv4{grace,lease}time >/dev/null
    # The server takes both mounts for one client, so neither would recall the other's delegations.
    echo 0 >/proc/sys/fs/leases-enable
    echo '_rpc:x:999:999::/:/bin/false' | cat /etc/passwd - >/run/passwd
    mount --bind /run/passwd /etc/passwd
    rpcbind
    exportfs -i -o rw,fsid=0,no_root_squash,insecure,no_subtree_check 127.0.0.1:/run/export
    rpc.nfsd 4
    rpc.mountd
}

# mount_hosts EXPORT OPTIONS
mount_hosts() {
    for host in 0 1; do
        "$busybox" mount -t nfs -o "$2,addr=127.0.0.1,nosharecache" "127.0.0.1:$1" /run/host$host
    done
}

# on_hosts FIRST FOLDER ARGUMENT...: rank 0 is on host FIRST, and each rank notes its process.
on_hosts() {
    # shellcheck disable=SC2016 # the ranks expand these
    mpirun --allow-run-as-root --oversubscribe -n 2 --mca pml ob1 --mca btl self,vader \
        --mca plm isolated unshare --mount --uts bash -ec '
            host=host$(((OMPI_COMM_WORLD_RANK + $1) % 2))
            hostname $host && mount --bind /run/$host /run/here && cd "/run/here/$2"
            echo $$ >/run/$host.pid
            exec "${@:3}"' bash "$1" "$2" "$riffle" run "${@:3}" --device cpu --threads 2 </dev/null
}

# Kills one rank once some output is saved, and resumes with the hosts the other way round.
kill_and_resume() {
    local job=("$here/job.rf" --batch-rows 20001 --checkpoint saved)
    on_hosts 0 "$1" "${job[@]}" --checkpoint-every 0.001 &>/dev/null &
    until grep -qas riffle-flat "/run/export/$1/saved/riffle.manifest"; do
        kill -0 $!
        sleep 0.02
    done
    kill -KILL "$(</run/host1.pid)"
    wait $! || true
    on_hosts 1 "$1" "${job[@]}"
}

# Host 1 has just seen in.h5 when host 0 gives that name to another file.
read_renamed_input() {
    echo 'create("in.h5")["x"] = full(1000, param("value", 0))' >/run/make.rf
    echo 'print(total=sum(open("in.h5")["x"]))' >/run/sum.rf
    (cd "/run/host0/$1" && "$riffle" run /run/make.rf value=2 && mv in.h5 new.h5)
    (cd "/run/host0/$1" && "$riffle" run /run/make.rf value=1)
    cat "/run/host1/$1/in.h5" >/dev/null
    (cd "/run/host0/$1" && mv in.h5 old.h5 && mv new.h5 in.h5)
    on_hosts 0 "$1" /run/sum.rf --batch-rows 100
}

replace_file() {
    chmod 640 "/run/host1/$1/in.h5"
    on_hosts 0 "$1" /run/make.rf --overwrite >&2
    stat -c %a "/run/export/$1/in.h5"
}

try_version() {
    local version=v$1 results=$folder/results/v$1
    echo "NFS version $1"
    mkdir -p "$results" /run/export/"$version"/{plain,resumed,renamed}
    mount_hosts "$2" "vers=$1,$3"
    on_hosts 0 "$version/plain" "$here/job.rf" --batch-rows 70001
    kill_and_resume "$version/resumed" 2>&1 | tee "$results/resumed.log"
    read_renamed_input "$version/renamed" | tee "$results/renamed.log"
    replace_file "$version/renamed" >"$results/mode.log"
    umount /run/host0 /run/host1
    cp -r /run/export/"$version"/{plain,resumed} "$results"
}

start_system
start_server
try_version 3 /run/export nolock,proto=tcp,mountproto=tcp
try_version 4.2 / clientaddr=127.0.0.1
sync
