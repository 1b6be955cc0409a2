#!/bin/sh
# A CNI plugin that gives each pod one link, to the node. It also stands for the plugin `loopback`.
set -eu
if [ "$CNI_COMMAND" = VERSION ]; then
    echo '{"cniVersion": "0.3.1", "supportedVersions": ["0.3.1"]}'
fi
[ "$CNI_COMMAND" = ADD ] || exit 0
address=127.0.0.1/8
if [ "$CNI_IFNAME" != lo ]; then
    network=10.1.$(($$ % 256)).$(($$ / 256 % 64 * 4))
    gateway=${network%.*}.$((${network##*.} + 1))
    address=${network%.*}.$((${network##*.} + 2))/30
    ip link add "pod$$" type veth peer name "$CNI_IFNAME" netns "$CNI_NETNS"
    ip address add "$gateway/30" dev "pod$$"
    ip link set "pod$$" up
    nsenter --net="$CNI_NETNS" sh -ec "ip address add $address dev $CNI_IFNAME; ip link set $CNI_IFNAME up
        ip route add default via $gateway"
fi
cat <<END
{"cniVersion": "0.3.1", "interfaces": [{"name": "$CNI_IFNAME", "sandbox": "$CNI_NETNS"}],
 "ips": [{"version": "4", "address": "$address", "interface": 0}]}
END
