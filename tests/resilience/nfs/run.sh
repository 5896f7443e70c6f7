#!/usr/bin/env bash
# Runs riffle on two hosts that share an NFS server, and compares what they write with a local run.
# The hosts and the server are one Linux in QEMU, which has no network and sees this machine's files.
# Usage, on Debian or Ubuntu for x86-64: run.sh RIFFLE FOLDER. ./dev test-nfs installs what it needs.
set -euo pipefail
here=$(dirname "$(realpath "$0")") riffle=$(realpath "$1") folder=$(realpath -m "$2")
mkdir -p "$folder" && cd "$folder"

# Unpacked and not installed, so that this machine gets no new kernel and runs no server.
unpack_packages() {
    local image
    image=$(apt-cache depends linux-image-generic linux-image-amd64 2>/dev/null |
        grep -om1 'linux-image-[0-9][^ ]*')
    apt-get download -qq "$image" nfs-kernel-server nfs-common rpcbind busybox-static
    if apt-cache depends "$image" | grep -q linux-modules; then
        apt-get download -qq "${image/image/modules}"
    fi
    for package in *.deb; do dpkg -x "$package" unpacking && rm "$package"; done
    mv unpacking packages
}

# The first process only mounts this machine's files, and hands over to guest.sh among them.
make_initramfs() {
    local modules
    modules=$(find packages -path '*lib/modules/*' -prune)
    rm -rf initramfs && mkdir -p initramfs/{host,lib/modules}
    cp "$(find packages -type f -name busybox -path '*bin*')" initramfs/
    local wanted='fs/(9p|fscache|lockd|netfs|nfs.*)|net/(9p|dns_resolver|sunrpc)|drivers/virtio|lib|crypto'
    find "$modules" -regextype egrep -regex ".*/kernel/($wanted)/.*" -type f -printf '%P\0' |
        (cd "$modules" && xargs -0 tar -c) |
        tar -x --one-top-level="initramfs/lib/modules/${modules##*/}"
    cat >initramfs/init <<END
#!/busybox sh
/busybox depmod
/busybox modprobe -a virtio_pci 9pnet_virtio 9p nfsd nfsv3 nfsv4
/busybox mount -t 9p -o trans=virtio,msize=512000,ro,cache=loose host /host
/busybox mount -t 9p -o trans=virtio,msize=512000 results "/host$folder/results"
/busybox chroot /host bash "$here/guest.sh" "$riffle" "$folder"
/busybox poweroff -f
END
    chmod +x initramfs/init
    (cd initramfs && find . | ./busybox cpio -o -H newc 2>/dev/null) >initramfs.cpio
}

[[ -d packages ]] || unpack_packages
make_initramfs
rm -rf results && mkdir -p results/local
(cd results/local && "$riffle" run "$here/job.rf" --device cpu --quiet)
timeout 1500 qemu-system-x86_64 -accel tcg -cpu Nehalem -smp 2 -m 2G -nodefaults -display none \
    -serial stdio -no-reboot -kernel packages/boot/vmlinuz-* -initrd initramfs.cpio \
    -append 'console=ttyS0 quiet mitigations=off panic=-1' \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -virtfs local,path=results,mount_tag=results,security_model=none </dev/null

passed=0 failed=0
check() {
    if "${@:2}"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        echo "FAILED: $1"
    fi
}
for version in 3 4.2; do
    for run in plain resumed; do
        for file in results/local/*; do
            name=v$version/$run/${file##*/}
            check "$name" h5diff "$file" "results/$name"
        done
    done
    check "v$version resumes" grep -q 'resuming from saved, in pass' "results/v$version/resumed.log"
    check "v$version leaves nothing" rmdir "results/v$version/resumed/saved"
    check "v$version reads the new input" grep -qx 'total = 2000' "results/v$version/renamed.log"
    check "v$version keeps the mode" grep -qx 640 "results/v$version/mode.log"
done
echo "$passed passed, $failed failed"
((failed == 0))
