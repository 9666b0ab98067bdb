#!/bin/sh
# Usage: tools/python-env.sh FOLDER REQUIREMENTS
#
# Makes FOLDER a virtual environment, unless it is one, and installs the requirements in it.
set -eu

if [ ! -x "$1/bin/python" ]; then
  tools/require.sh venv
  python3 -m venv "$1"
fi
"$1/bin/python" -m pip install --quiet --requirement "$2"
