#!/bin/sh
# Usage: tools/require.sh NEED...
#
# Makes sure of R, a C compiler and each NEED: an R package, a field of DESCRIPTION (Imports,
# Suggests), or one of the programs in `debian_package`. What is missing is installed where apt
# manages R, and named otherwise.
set -eu

debian_package() {
  case $1 in
    R) echo r-base-core ;;
    cc) echo r-base-dev ;;
    xz) echo xz-utils ;;
    venv) echo python3-venv ;;
    checkbashisms) echo devscripts ;;
    git | pandoc | qpdf) echo "$1" ;;
  esac
}

has() {
  case $1 in
    venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    cc) ! has R || has_r_compiler ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# On Debian, R runs without the libraries that packages link against.
has_r_compiler() {
  if apt_manages_r; then
    dpkg-query -W -f '${Status}' r-base-dev 2>/dev/null | grep -q 'ok installed'
  else
    command -v "$(R CMD config CC | cut -d ' ' -f 1)" >/dev/null
  fi
}

apt_manages_r() {
  has apt-get && { ! has R || [ "$(R RHOME)" = /usr/lib/R ]; }
}

apt_install() {
  echo "Installing with apt: $*"
  as_root=
  [ "$(id -u)" = 0 ] || as_root=sudo
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

missing_programs() {
  for need in "$@"; do
    [ -z "$(debian_package "$need")" ] || has "$need" || echo "$need"
  done
}

missing_r_packages() {
  for need in "$@"; do
    [ -n "$(debian_package "$need")" ] || echo "$need"
  done | xargs Rscript tools/missing-packages.R
}

# R comes first, as only R can tell what else it lacks.
for programs in R "cc $*"; do
  missing=$(missing_programs $programs)
  [ -n "$missing" ] || continue
  if ! apt_manages_r; then
    echo "Please install these programs and put them on the PATH:" $missing >&2
    exit 1
  fi
  apt_install $(for program in $missing; do debian_package "$program"; done)
done

missing=$(missing_r_packages "$@")
if [ -n "$missing" ] && apt_manages_r; then
  apt_install $(printf 'r-cran-%s\n' $missing | tr '[:upper:]' '[:lower:]')
  missing=$(missing_r_packages "$@")
fi
if [ -n "$missing" ]; then
  echo "Some R packages are missing. Please run this in $(command -v R):" >&2
  echo "  install.packages(c($(printf '"%s", ' $missing | sed 's/, $//')))" >&2
  exit 1
fi
