# The engines, and how to run one in a worker process of its own.

r_command <- function() file.path(R.home("bin"), "Rscript")

# The peers' R must not see this R's folders.
peer_r_command <- function() {
  inherited <- c(grep("^R_", names(Sys.getenv()), value = TRUE), "LD_LIBRARY_PATH")
  c(rbind("-u", inherited), file.path(Sys.getenv("HMMKIT_R_PEERS_ENV"), "bin", "Rscript"))
}

# These overrides, meant for old builds of OpenBLAS, would slow a current NumPy.
python_command <- function() {
  python <- file.path(Sys.getenv("HMMKIT_PYTHON_ENV"), "bin", "python")
  c("-u", "OPENBLAS_CORETYPE", "-u", "OPENBLAS_L2_SIZE", python)
}

# Each command is a vector of arguments to env(1).
run_command <- function(command) system2("env", shQuote(command))

r_engine <- function(rscript, package, ...) {
  list(command = c(rscript, "bench/engines/worker.R", package), options = c(...))
}

hmmkit_engines <- function() {
  capped <- function(simd) r_engine(c(paste0("HMMKIT_SIMD=", simd), r_command()), "hmmkit")
  Filter(Negate(is.null), list(
    hmmkit = r_engine(r_command(), "hmmkit"),
    one_thread = r_engine(r_command(), "hmmkit", threads = 1),
    avx2 = if ("avx512f" %in% cpu_flags()) capped("avx2"),
    portable = capped("portable")
  ))
}

# Runs in the peers' R if the package is installed there, or else in this one. NULL if in neither.
optional_engine <- function(package) {
  if (dir.exists(file.path(Sys.getenv("HMMKIT_R_PEERS_ENV"), "lib", "R", "library", package))) {
    r_engine(peer_r_command(), package)
  } else if (nzchar(system.file(package = package))) {
    r_engine(r_command(), package)
  }
}

optional_peers <- c("LaMa", "seqHMM")

# The usual winners come first, so that the others can be stopped once they are behind. The
# optional peers come last, so that they stop none of those that every run has.
peer_engines <- function() {
  python <- function(name) list(command = c(python_command(), "bench/engines/worker.py", name))
  c(
    sapply(c("dynamax", "hmmlearn", "hmmlearn_log"), python, simplify = FALSE),
    sapply(
      c("mhsmm", "HiddenMarkov", "depmixS4"), r_engine,
      rscript = peer_r_command(), simplify = FALSE
    ),
    Filter(Negate(is.null), sapply(optional_peers, optional_engine, simplify = FALSE))
  )
}

# Returns a row for each row of `plan`, with the engine's seconds and status.
run_engine <- function(name, engine, plan, folder) {
  file <- function(suffix) exchange_file(folder, name, suffix)
  utils::write.csv(plan, file("plan.csv"), row.names = FALSE)
  command <- c(engine$command, name, folder, engine$options)
  seconds <- system.time(status <- run_command(command))[["elapsed"]]
  if (status != 0) {
    stop("The worker for ", name, " failed.", call. = FALSE)
  }
  message(sprintf("%s: %d cells in %.0f s", name, nrow(plan), seconds))
  times <- utils::read.csv(file("times.csv"), colClasses = c(seconds = "numeric"))
  cbind(engine = name, version = readLines(file("version")), times)
}
