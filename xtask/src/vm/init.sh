#!/busybox/busybox sh
# shellcheck shell=dash
# The guest's first process: it runs /job, prints one verdict and powers off.
set -eu
# The kernel passes on the words of its command line that it does not know.
if [ "${1-}" != again ]; then
    /busybox/busybox --install -s /busybox
    # Sandboxes call pivot_root, which the initial filesystem refuses unless it is mounted on something.
    /busybox/mount --bind / /root
    cd /root
    /busybox/mount --move . /
    exec /busybox/chroot . /init again
fi

export PATH=/busybox HOME=/root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
# The tests' programs keep the paths that they were built at, which may be in /tmp.
mv /tmp /kept
mkdir /tmp
mount -t tmpfs -o size=90% tmpfs /tmp
cp -a /kept/. /tmp
chmod 1777 /tmp
ln -s /proc/self/fd /dev/fd
for module in /modules/*; do insmod "$module"; done
echo "Linux $(uname -r), $(dmesg | grep -o 'Dynamic Preempt: .*')"

status=0
cd /tmp
PATH=/turntrace:/usr/sbin:/usr/bin:/busybox /usr/bin/sh /job </dev/null || status=$?
echo
echo "turntrace-vm: exit $status"
poweroff -f
