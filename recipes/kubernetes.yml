# Scores in four pods. The image holds truekill, git, your toolchain and a checkout in /src.
# When the Job is complete, from anything that mounts the volume:
#
#   truekill merge /results/JOB_UID/* --out merged && truekill report merged --gate
apiVersion: batch/v1
kind: Job
metadata:
  name: truekill
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: your-project:your-commit
          workingDir: /src
          env:
            - name: SHARDS
              value: "4" # as `completions`
            - name: JOB_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
            - name: RESULTS
              value: /results/$(JOB_UID)
          command:
            - sh
            - -c
            - |
              # Hidden until it is whole. A retry has the evicted pod's host name, so the draft's
              # name is random.
              mkdir -p "$RESULTS" && draft=$(mktemp -d "$RESULTS/.$JOB_COMPLETION_INDEX-XXXXXX") || exit 1
              truekill score --shard "auto/$SHARDS" --out "$draft/archive"
              status=$?
              # A finding (2) or a missing verdict (3) is a result, and no reason to retry.
              case $status in 0 | 2 | 3) ;; *) exit $status ;; esac
              [ -e "$RESULTS/$JOB_COMPLETION_INDEX" ] || mv -T "$draft/archive" "$RESULTS/$JOB_COMPLETION_INDEX" || exit 1
              rm -r "$draft"
          resources:
            requests: { cpu: "2", memory: 4Gi }
            # truekill fits its jobs and their memory inside these. Without them it sees the node's.
            limits: { cpu: "2", memory: 4Gi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: truekill-results # ReadWriteMany
