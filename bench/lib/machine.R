# What the machine is, and the most that it can do.

# A field of one of Linux's "name: value" files, or NA on other systems.
proc_field <- function(file, name) {
  path <- file.path("/proc", file)
  lines <- if (file.exists(path)) readLines(path)
  trimws(sub("^[^:]*:", "", grep(paste0("^", name, "\\s*:"), lines, value = TRUE)[1]))
}

proc_megabytes <- function(file, name) {
  as.numeric(sub(" kB", "", proc_field(file, name))) * 1024 / 1e6
}

cpu_flags <- function() strsplit(proc_field("cpuinfo", "flags"), " ")[[1]]

usable_cores <- function() {
  allowed <- length(parallel::mcaffinity())
  if (allowed > 0) allowed else parallel::detectCores()
}

describe_machine <- function() {
  simd <- c(avx512f = "AVX-512", avx2 = "AVX2")
  cap <- Sys.getenv("HMMKIT_SIMD")
  toString(stats::na.omit(c(
    proc_field("cpuinfo", "model name"), paste(usable_cores(), "cores"),
    simd[names(simd) %in% cpu_flags()][1], if (nzchar(cap)) paste("hmmkit capped at", cap),
    R.version$platform, paste("R", getRversion())
  )))
}

# Multiply-adds, bytes read, and bytes written to fresh memory, per second on all cores.
machine_limits <- function() {
  program <- tempfile()
  flags <- c("-O3", "-march=native", "-ffp-contract=fast", "-pthread")
  stopifnot(system2("cc", c(flags, "-o", program, "bench/limits.c")) == 0)
  rates <- as.numeric(system2(program, usable_cores(), stdout = TRUE))
  stats::setNames(as.list(rates), c("multiply_adds", "read", "write"))
}

# The least time that the machine could take on a cell, by each of its two limits.
least_seconds <- function(job, operation, limits) {
  n_steps <- NROW(job$y)
  # EM sweeps forward, backward, and once more for the transition counts.
  sweeps <- c(loglik = 1, smooth = 2, decode = 1, em = 3)[[operation]]
  bytes_in <- length(job$y) * if (is.integer(job$y)) 4 else 8
  bytes_out <- result_bytes(operation, job$n_states, n_steps)
  c(
    arithmetic = sweeps * n_steps * job$n_states^2 / limits$multiply_adds,
    memory = bytes_in / limits$read + bytes_out / limits$write
  )
}
