# SPDX-License-Identifier: GPL-2.0
# The thresholds suit an interactive service; change them to suit yours.
groups:
  - name: mutastat
    rules:
      - alert: MutastatLowUtilization
        expr: min without (curve) (mutastat_recent_mmu_ratio{window_seconds="1"}) < 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            Collection left {{ $labels.comm }} ({{ $labels.pid }}) only
            {{ $value | humanizePercentage }} of its worst second.

      # A process that is nearly idle can have any share.
      - alert: MutastatHighGcShare
        expr: >-
          sum without (role) (rate(mutastat_cpu_seconds_total{role="gc"}[5m]))
          / (sum without (role) (rate(mutastat_cpu_seconds_total[5m])) > 0.1) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.comm }} ({{ $labels.pid }}) spends {{ $value | humanizePercentage }}
            of its CPU time collecting; try a larger heap.

      # Prometheus 3 stores the bound as "1.0".
      - alert: MutastatLongPause
        expr: >-
          increase(mutastat_pause_seconds_count[5m])
          - ignoring (le) increase(mutastat_pause_seconds_bucket{le=~"1|1\\.0"}[5m]) > 0.5
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.comm }} ({{ $labels.pid }}) paused for over a second."

      - alert: MutastatStalling
        expr: rate(mutastat_stall_seconds_sum[5m]) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The collector of {{ $labels.comm }} ({{ $labels.pid }}) is holding its threads up;
            try a larger heap.

      - alert: MutastatThrottledInPauses
        expr: rate(mutastat_pause_throttled_seconds_total[5m]) > 0.01
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The CPU quota of {{ $labels.cgroup }} lengthens the pauses of {{ $labels.comm }};
            raise it, or use fewer collector threads.

      - alert: MutastatNotWatchingAll
        expr: mutastat_refused_processes > 0
        for: 10m
        labels: { severity: info }
        annotations:
          summary: "{{ $value }} runtimes on {{ $labels.instance }} are not watched; see serve's log."
