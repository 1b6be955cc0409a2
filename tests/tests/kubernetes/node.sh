#!/bin/sh
# One Kubernetes node, as the first process of namespaces of its own. It starts in a scratch folder that has
# the agent's image, and keeps its pods below the cgroup $1.
set -eu
here=$PWD
hostname node-1

# The machine's settings stay as they are: kubelet finds the values that it wants, and can write none.
mount --bind -o ro /proc/sys /proc/sys
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    value=$(mktemp "$here/setting.XXXXXX")
    echo "${setting#*=}" >"$value"
    mount --bind "$value" "/proc/sys/${setting%=*}"
done
mount --make-rshared /
for hierarchy in /sys/fs/cgroup/*/; do
    [ -e "$hierarchy/tasks" ] && mkdir -p "$hierarchy/$1"
done

mkdir cni
cat >cni/10-pods.conf <<END
{"cniVersion": "0.3.1", "name": "pods", "type": "link"}
END
cat >containerd.toml <<END
version = 2
root = "$here/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/agent:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni = { bin_dir = "$here/plugins", conf_dir = "$here/cni" }
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
pod_annotations = ["turntrace/*"]
END
cat >kubelet.yaml <<END
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
cgroupRoot: /$1
enforceNodeAllocatable: []
featureGates: { KubeletInUserNamespace: true }
makeIPTablesUtilChains: false
failSwapOn: false
resolvConf: ""
evictionHard: { memory.available: 1Mi }
imageGCHighThresholdPercent: 100
authentication: { webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
END
cat >"$KUBECONFIG" <<END
kind: Config
apiVersion: v1
current-context: it
clusters: [{ name: it, cluster: { server: "https://127.0.0.1:6443", insecure-skip-tls-verify: true } }]
users: [{ name: it, user: { token: token } }]
contexts: [{ name: it, context: { cluster: it, user: it } }]
END
echo 'token,admin,admin,system:masters' >tokens
openssl genrsa -out key 2048

etcd --data-dir /run/etcd >etcd.log 2>&1 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --token-auth-file tokens --cert-dir certificates \
    --advertise-address "$NODE_IP" --service-cluster-ip-range 10.0.0.0/24 --endpoint-reconciler-type none \
    --service-account-key-file key --service-account-signing-key-file key --service-account-issuer node \
    --disable-admission-plugins ServiceAccount,TaintNodesByCondition >api.log 2>&1 &
containerd --config containerd.toml >containerd.log 2>&1 &
for image in agent.tar "$TURNTRACE_IMAGE"; do
    ctr -n k8s.io images import "$image"
done
until kubectl get namespace default >/dev/null 2>&1; do sleep 0.5; done
kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers daemonset --leader-elect=false >controller.log 2>&1 &
kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false >scheduler.log 2>&1 &
kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip "$NODE_IP" >kubelet.log 2>&1 &
wait $! || tail kubelet.log >&2
