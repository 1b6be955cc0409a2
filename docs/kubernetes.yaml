# turntrace on every node. See kubernetes.md.
apiVersion: v1
kind: Namespace
metadata:
  name: turntrace
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: turntrace
  namespace: turntrace
spec:
  selector:
    matchLabels: { app: turntrace }
  template:
    metadata:
      labels: { app: turntrace }
    spec:
      hostPID: true
      automountServiceAccountToken: false
      tolerations:
        - operator: Exists
      securityContext:
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - name: pods
          # With the cgroupfs driver, /sys/fs/cgroup/kubepods.
          hostPath: { path: /sys/fs/cgroup/kubepods.slice, type: Directory }
        - name: store
          hostPath: { path: /var/lib/turntrace-pods, type: DirectoryOrCreate }
      containers:
        - name: record
          image: localhost/turntrace:0.1.0
          args:
            - attach
            - --under=/pods
            - --annotation=turntrace/record=true
            - --node=$(NODE)
            - --max-size=268435456
          env:
            - { name: TURNTRACE_STORE, value: /store }
            - { name: NODE, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
          volumeMounts:
            - { name: pods, mountPath: /pods, readOnly: true }
            - { name: store, mountPath: /store }
          resources:
            requests: { cpu: 50m, memory: 128Mi }
          securityContext:
            readOnlyRootFilesystem: true
            appArmorProfile: { type: Unconfined }
            capabilities: { drop: [ALL], add: [SYS_ADMIN, SYS_PTRACE, DAC_READ_SEARCH] }
        - name: export
          image: localhost/turntrace:0.1.0
          # For rows in this container's log, put --format=jsonl in the place of --endpoint.
          args: [export, --every, --follow, --resume=/store/exported, --endpoint]
          env:
            - { name: TURNTRACE_STORE, value: /store }
            - { name: NODE_IP, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }
            - { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://$(NODE_IP):4318" }
          volumeMounts:
            - { name: store, mountPath: /store }
          securityContext: &confined
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
        - name: prune
          image: localhost/turntrace:0.1.0
          args: [prune, --older-than=7d, --max-size=4294967296, --repeat=60]
          env:
            - { name: TURNTRACE_STORE, value: /store }
          volumeMounts:
            - { name: store, mountPath: /store }
          securityContext: *confined
