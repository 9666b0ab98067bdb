#!/bin/sh
# Installs the peers in the environments that the Makefile names, unless they are there already.
set -eu

tools/python-env.sh "$HMMKIT_PYTHON_ENV" bench/requirements.txt

for peer in depmixS4 HiddenMarkov mhsmm; do
  [ ! -d "$HMMKIT_R_PEERS_ENV/lib/R/library/$peer" ] || continue
  if ! command -v micromamba >/dev/null; then
    echo "Please install micromamba, which fetches depmixS4, HiddenMarkov and mhsmm." >&2
    exit 1
  fi
  action=create
  [ ! -d "$HMMKIT_R_PEERS_ENV/conda-meta" ] || action=install
  micromamba "$action" --yes --quiet --prefix "$HMMKIT_R_PEERS_ENV" --channel conda-forge \
    r-base=4.5 r-depmixs4 r-hiddenmarkov r-mhsmm
done
