# Stops with advice unless cargo and a recent enough rustc are installed.

required_rust <- function() {
  requirements <- read.dcf("DESCRIPTION", "SystemRequirements")[[1]]
  numeric_version(sub(".*rustc[^0-9]*([0-9]+(\\.[0-9]+)+).*", "\\1", requirements))
}

stop_rust <- function(problem) {
  message(
    "\nhmmkit needs Rust ", required_rust(), " or later to build, but ", problem, ".\n",
    "  * If you have rustup, run: rustup update stable\n",
    "  * If not, install Rust from https://rustup.rs (a Linux distribution's is often too old).\n",
    "Then restart R and install hmmkit again.\n"
  )
  quit(status = 1)
}

check_rust_tool <- function(tool) {
  if (!nzchar(Sys.which(tool))) {
    stop_rust(paste0("`", tool, "` is not on the PATH"))
  }
  banner <- suppressWarnings(system2(tool, "--version", stdout = TRUE))[1]
  version <- regmatches(banner, regexpr("[0-9]+\\.[0-9]+\\.[0-9]+", banner))
  if (length(version) == 0) {
    stop_rust(paste0("`", tool, " --version` failed"))
  }
  if (numeric_version(version) < required_rust()) {
    stop_rust(paste(Sys.which(tool), "is version", version))
  }
  # CRAN asks for the versions in the installation log.
  message("Using ", banner)
}

# An R started from a desktop does not read the shell profile that puts rustup on the PATH.
rustup_bin <- file.path(Sys.getenv("CARGO_HOME", path.expand("~/.cargo")), "bin")
Sys.setenv(PATH = paste(Sys.getenv("PATH"), rustup_bin, sep = .Platform$path.sep))

check_rust_tool("cargo")
check_rust_tool("rustc")
