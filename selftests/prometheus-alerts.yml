# SPDX-License-Identifier: GPL-2.0
# For 'promtool test rules': process 1 is in every kind of trouble, 2 is well, and 3 is nearly idle.
rule_files: [../user/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'mutastat_recent_mmu_ratio{pid="1",curve="cpu",window_seconds="1"}', values: 0.2+0x20 }
      - { series: 'mutastat_recent_mmu_ratio{pid="2",curve="cpu",window_seconds="1"}', values: 0.9+0x20 }
      - { series: 'mutastat_recent_mmu_ratio{pid="2",curve="cpu",window_seconds="0.01"}', values: 0+0x20 }
      - { series: 'mutastat_cpu_seconds_total{pid="1",role="gc"}', values: 0+30x20 }
      - { series: 'mutastat_cpu_seconds_total{pid="1",role="mutator"}', values: 0+30x20 }
      - { series: 'mutastat_cpu_seconds_total{pid="2",role="gc"}', values: 0+3x20 }
      - { series: 'mutastat_cpu_seconds_total{pid="2",role="mutator"}', values: 0+30x20 }
      - { series: 'mutastat_cpu_seconds_total{pid="3",role="gc"}', values: 0+1x20 }
      - { series: 'mutastat_cpu_seconds_total{pid="3",role="mutator"}', values: 0+1x20 }
      - { series: 'mutastat_pause_seconds_count{pid="1"}', values: 0+10x20 }
      - { series: 'mutastat_pause_seconds_bucket{pid="1",le="1"}', values: 0+9x20 }
      - { series: 'mutastat_pause_seconds_count{pid="2"}', values: 1+10x20 }
      - { series: 'mutastat_pause_seconds_bucket{pid="2",le="1"}', values: 0+10x20 }
      - { series: 'mutastat_stall_seconds_sum{pid="1"}', values: 0+6x20 }
      - { series: 'mutastat_stall_seconds_sum{pid="2"}', values: 0+1x20 }
      - { series: 'mutastat_pause_throttled_seconds_total{pid="1"}', values: 0+2x20 }
      - { series: 'mutastat_pause_throttled_seconds_total{pid="2"}', values: 5+0x20 }
    promql_expr_test:
      - expr: count by (pid) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{ labels: '{pid="1"}', value: 5 }]
