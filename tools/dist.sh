#!/bin/sh
# Usage: tools/dist.sh TARBALL
#
# Builds the source tarball, with the crates that it needs to install offline.
set -eu

tarball=$1
size_limit=10000000 # CRAN's
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# R CMD build copies a folder whole before it applies .Rbuildignore, cargo's gigabytes included.
mkdir "$stage/source"
git ls-files --cached --others --exclude-standard | while read -r file; do
  [ ! -e "$file" ] || echo "$file"
done | tar -c --format=pax -f - -T - | tar -x -f - -C "$stage/source"

# The crates go in afterwards, so that the install behind the vignettes reuses the usual build.
(cd "$stage" && R CMD build source && tar -xzf hmmkit_*.tar.gz)
package=$stage/hmmkit
(
  cd "$package/src/rust"
  cargo vendor --locked vendor >vendor-config.toml 2>"$stage/log" || { cat "$stage/log" >&2; exit 1; }
  tar -cJf vendor.tar.xz vendor
  rm -r vendor
)
mkdir -p "$package/inst" "$(dirname "$tarball")"
Rscript tools/crate-authors.R >"$package/inst/AUTHORS"
tar -cz --format=ustar -f "$tarball" -C "$stage" hmmkit

size=$(wc -c <"$tarball")
echo "$tarball: $size bytes"
if [ "$size" -ge "$size_limit" ]; then
  echo "The tarball must be under $size_limit bytes." >&2
  exit 1
fi
