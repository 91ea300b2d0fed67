#!/usr/bin/env bash
# Runs chapters (by default all) from their .py files, and stores the outputs in their .ipynb files.
set -euo pipefail
[ $# -gt 0 ] || set -- "$(dirname "$0")"/*.py
for script in "$@"; do
    jupytext --quiet --to ipynb "$script"
    jupyter nbconvert --log-level WARN --execute --inplace "${script%.py}.ipynb" \
        --ExecutePreprocessor.record_timing=False --ExecutePreprocessor.store_widget_state=False \
        --ExecutePreprocessor.skip_cells_with_tag=dataset
done
