# Time and peak memory of large jobs, at the usual size and at ten times it.

large_calls <- alist(
  loglik = hmm_loglik(model, y),
  em = hmm_fit(model, y, method = "em", max_iter = 1, tol = 0),
  decode = hmm_decode(model, y),
  smooth = hmm_smooth(model, y)
)

# Drawing every step would take longer than the calls, so a drawn stretch is repeated.
long_inputs <- function(n_states, n_steps) {
  job <- new_job("categorical", n_states, min(n_steps, 1e6), width = 16)
  list(model = hmmkit_model(job), y = rep_len(job$y, n_steps))
}

large_case <- function(kind, inputs, n_states, n_steps) {
  list(kind = kind, inputs = inputs, n_states = n_states, n_steps = n_steps)
}

large_cases <- function() {
  dense_ring_inputs <- function(...) ring_inputs(..., storage = as.matrix)
  list(
    large_case("dense", long_inputs, 8, 1e7),
    large_case("dense", long_inputs, 8, 1e8),
    large_case("dense", long_inputs, 8, 1e9),
    large_case("3 moves, stored dense", dense_ring_inputs, 1000, 5000),
    large_case("3 moves, sparse", ring_inputs, 1000, 5000),
    large_case("3 moves, sparse", ring_inputs, 1e4, 5000),
    large_case("3 moves, sparse", ring_inputs, 1e5, 5000)
  )
}

# Linux keeps a process's peak resident size, and forgets it on request.
measure_once <- function(call, inputs) {
  force(inputs)
  gc()
  if (file.exists("/proc/self/clear_refs")) {
    cat("5", file = "/proc/self/clear_refs")
  }
  before <- proc_megabytes("self/status", "VmRSS")
  seconds <- seconds_for(function() eval(call, inputs, globalenv()))
  list(seconds = seconds, megabytes = proc_megabytes("self/status", "VmHWM") - before)
}

measure_large <- function(case, operation) {
  data_mb <- 4 * case$n_steps / 1e6
  result_mb <- result_bytes(operation, case$n_states, case$n_steps) / 1e6
  fits <- !isTRUE(data_mb + result_mb > 0.6 * proc_megabytes("meminfo", "MemAvailable"))
  result <- if (fits) {
    in_child(function() {
      measure_once(large_calls[[operation]], case$inputs(case$n_states, case$n_steps))
    }, timeout = 300)
  }
  data.frame(
    transitions = case$kind, states = count_text(case$n_states), steps = count_text(case$n_steps),
    operation = operations[[operation]], seconds = or_na(result$seconds),
    ns_per_state_step = 1e9 * or_na(result$seconds) / (case$n_states * case$n_steps),
    data_MB = data_mb, result_MB = result_mb, peak_MB_above_data = or_na(result$megabytes),
    problem = if (fits) result$problem else ""
  )
}

bench_large <- function() {
  set.seed(1)
  table <- bind_rows(lapply(large_cases(), function(case) {
    bind_rows(lapply(names(large_calls), measure_large, case = case))
  }))
  write_report("large", "Large jobs", table, paste(
    "One call each, in a new process. The peak includes the result, and is measured on Linux",
    "only. A row with no time and no problem was skipped, as its result would not fit in memory."
  ))
  all(table$problem == "")
}
