# Clocks.

seconds_for <- function(run, calls = 1) {
  start <- Sys.time()
  for (call in seq_len(calls)) run()
  (as.numeric(Sys.time()) - as.numeric(start)) / calls
}

# The best time for one call, and that call's value. Repeats go on for `budget` seconds, and a
# first call slower than `too_slow` has none.
best_time <- function(run, budget = 0.1, too_slow = 2) {
  first <- new.env()
  best <- seconds_for(function() first$value <- run())
  spent <- 0
  repeats <- 0
  while (best < too_slow && (spent < budget || repeats < 2)) {
    # Batches of a millisecond keep the clock's own cost out of the shortest calls.
    calls <- ceiling(1e-3 / max(best, 1e-6))
    seconds <- seconds_for(run, calls)
    best <- min(best, seconds)
    spent <- spent + seconds * calls
    repeats <- repeats + 1
  }
  list(seconds = best, value = first$value)
}

or_na <- function(value) if (is.null(value)) NA_real_ else value

# Times an unevaluated call among the objects of `inputs`, an environment or list.
time_call <- function(call, inputs) {
  result <- in_child(function() {
    # Inputs that are built at first use must be built before the clock starts.
    mget(intersect(all.vars(call), names(inputs)), as.environment(inputs))
    run <- eval(bquote(function() .(call)), inputs, globalenv())
    # A forked child copies each page that it first writes, so it needs longer to settle.
    best_time(run, budget = 0.6)["seconds"]
  })
  data.frame(ms = 1e3 * or_na(result$seconds), problem = result$problem)
}
