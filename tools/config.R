# Writes src/Makevars (or Makevars.win) from its template.
#
# A source tarball carries its crates, and builds offline in folders of its own that are removed
# afterwards. A checkout builds as cargo would by hand, in CARGO_TARGET_DIR or src/rust/target,
# and keeps that folder for the next build.

source("tools/msrv.R")

is_windows <- .Platform$OS.type == "windows"
# pkgload::load_all() sets DEBUG.
is_debug <- !tolower(Sys.getenv("DEBUG")) %in% c("", "false", "0")
vendor_archive <- "src/rust/vendor.tar.xz"
is_vendored <- file.exists(vendor_archive)

absolute_dir <- function(path) {
  dir.create(path, showWarnings = FALSE, recursive = TRUE)
  normalizePath(path, winslash = "/")
}

quoted <- function(path) paste0('"', path, '"')

# Unpacks the crates, and returns a cargo home that takes them from there.
unpack_vendored <- function() {
  cargo_home <- absolute_dir("src/.cargo")
  utils::untar(vendor_archive, exdir = "src", tar = "internal")
  file.copy("src/rust/vendor-config.toml", file.path(cargo_home, "config.toml"), overwrite = TRUE)
  cargo_home
}

# Hiding the archive's symbols lets the linker drop those that R_init_hmmkit never reaches.
shrinking_link_flags <- function() {
  switch(Sys.info()[["sysname"]],
    Linux = "-Wl,--gc-sections,--exclude-libs,ALL,--strip-debug,--discard-all",
    Darwin = "-Wl,-dead_strip,-S,-exported_symbol,_R_init_hmmkit",
    Windows = "-Wl,--gc-sections",
    ""
  )
}

windows_target <- function() {
  if (R.version$arch == "aarch64") "aarch64-pc-windows-gnullvm" else "x86_64-pc-windows-gnu"
}

cargo_env <- if (!is_windows) paste0("PATH=", quoted(paste0("$(PATH):", rustup_bin)))
cargo_flags <- if (!is_debug) "--release"

if (is_vendored) {
  cargo_home <- unpack_vendored()
  target_dir <- absolute_dir("src/.cargo/target")
  cargo_env <- c(cargo_env, paste0("CARGO_HOME=", quoted(cargo_home)))
  cargo_flags <- c(cargo_flags, "--offline", "--locked", "-j 2")
  leftovers <- c(".cargo", "vendor")
} else {
  chosen_dir <- Sys.getenv("CARGO_TARGET_DIR")
  target_dir <- absolute_dir(if (nzchar(chosen_dir)) chosen_dir else "src/rust/target")
  leftovers <- if (!is_debug) quoted("$(LIBDIR)/libhmmkit.a")
}

settings <- list(
  CARGO_ENV = cargo_env,
  CARGO_FLAGS = cargo_flags,
  LEFTOVERS = leftovers,
  LINK_FLAGS = if (!is_debug) shrinking_link_flags(),
  PROFILE_DIR = if (is_debug) "debug" else "release",
  TARGET_DIR = target_dir,
  WINDOWS_TARGET = windows_target()
)

makevars <- if (is_windows) "src/Makevars.win" else "src/Makevars"
text <- readLines(paste0(makevars, ".in"))
for (name in names(settings)) {
  text <- gsub(paste0("@", name, "@"), paste(settings[[name]], collapse = " "), text, fixed = TRUE)
}
# Binary mode keeps the line endings that make expects on Windows.
writeBin(charToRaw(paste0(text, "\n", collapse = "")), makevars)
