# For `dagster dev` from the checkout: it shares its runs with `ghost run` on ./warehouse.
# `ghost ui` reads the dagster.yaml inside the warehouse instead.
storage:
  sqlite:
    base_dir: warehouse/dagster
concurrency:
  runs:
    max_concurrent_runs: 2
telemetry:
  enabled: false
nux:
  enabled: false
