# Each target first installs what it lacks (on Debian and Ubuntu) or says what that is.
#
#   make demo       run the main example
#   make test       run the Rust and R tests
#   make install    install into .local/library
#   make document   regenerate R/extendr-wrappers.R, NAMESPACE and man/
#   make lint       lint the Rust, R and Python
#   make dist       build the source tarball, in .local/dist
#   make check      run R CMD check --as-cran on the tarball
#   make bench      time hmmkit beside its peers; PARTS picks parts (see bench/README.md)

LOCAL := $(CURDIR)/.local
LIBRARY := $(LOCAL)/library
TARBALL := .local/dist/hmmkit_$(shell sed -n 's/^Version: *//p' DESCRIPTION).tar.gz
MANIFEST := --manifest-path src/rust/Cargo.toml

export PATH := $(PATH):$(HOME)/.cargo/bin
export R_LIBS := $(LIBRARY)$(if $(R_LIBS),:$(R_LIBS))
export CARGO_TARGET_DIR ?= $(CURDIR)/src/rust/target
export HMMKIT_PYTHON_ENV ?= $(LOCAL)/python
export HMMKIT_R_PEERS_ENV ?= $(LOCAL)/r-peers

.PHONY: demo test install document lint lint-rust lint-r lint-python dist check bench
.NOTPARALLEL:

demo: install
	Rscript demo/hmmkit.R

test: install
	@tools/require.sh Suggests
	@Rscript tools/test.R

install:
	@tools/require.sh Imports
	@mkdir -p "$(LIBRARY)"
	R CMD INSTALL --library="$(LIBRARY)" .

# Builds the library alone: the package may not load until its generated files are current.
document:
	@tools/require.sh Imports roxygen2 pkgload
	./configure
	cd src && R CMD SHLIB -o hmmkit.so entrypoint.c
	Rscript tools/document.R

lint: lint-rust lint-r lint-python

# extendr rebuilds whenever R_INCLUDE_DIR changes, so clippy runs under R's environment too.
lint-rust:
	@tools/require.sh
	cargo fmt $(MANIFEST) --all --check
	R CMD cargo clippy $(MANIFEST) --workspace --all-targets -- -D warnings

lint-r: install
	@tools/require.sh Suggests lintr
	Rscript tools/lint.R

lint-python:
	@tools/python-env.sh "$(HMMKIT_PYTHON_ENV)" tools/lint-requirements.txt
	cd bench && "$(HMMKIT_PYTHON_ENV)/bin/ruff" format --check .
	cd bench && "$(HMMKIT_PYTHON_ENV)/bin/ruff" check .
	cd bench && "$(HMMKIT_PYTHON_ENV)/bin/mypy"

dist:
	@tools/require.sh Imports Suggests jsonlite git pandoc xz
	tools/dist.sh $(TARBALL)

check: dist
	@tools/require.sh qpdf checkbashisms
	Rscript tools/check.R $(TARBALL)

bench: install
	@tools/require.sh ggplot2 jsonlite Matrix
	bench/install-peers.sh
	Rscript bench/run.R $(PARTS)
