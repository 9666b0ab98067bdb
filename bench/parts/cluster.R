# What a socket cluster adds to a fit: once to send the data, and then in each iteration.

undelayed_cluster <- function(n_workers) {
  old <- options(socketOptions = "no-delay")
  on.exit(options(old))
  setting <- shQuote("options(socketOptions = 'no-delay')")
  parallel::makeCluster(n_workers, rscript_args = c("-e", setting))
}

# Two fits of different lengths separate the fixed cost from that of an iteration.
fit_costs <- function(job, cluster, iterations = c(2, 22)) {
  model <- hmmkit_model(job)
  id <- sequence_ids(job)
  timings <- lapply(iterations, function(max_iter) {
    best_time(function() {
      hmm_fit(model, job$y, id = id, method = "em", max_iter = max_iter, tol = 0, cluster = cluster)
    })
  })
  seconds <- vapply(timings, `[[`, 1, "seconds")
  each <- diff(seconds) / diff(iterations)
  list(ms = 1e3 * each, once = 1e3 * (seconds[1] - iterations[1] * each), fit = timings[[2]]$value)
}

measure_cluster <- function(n_states, n_rows, clusters) {
  job <- new_job("normal", n_states, rep(1000, n_rows / 1000))
  local <- fit_costs(job, NULL)
  remote <- lapply(clusters, fit_costs, job = job)
  data.frame(
    states = n_states, rows = count_text(n_rows), local_ms = local$ms,
    cluster_ms = remote$plain$ms, no_delay_ms = remote$undelayed$ms,
    set_up_ms = remote$undelayed$once,
    largest_gap = max(abs(coef(remote$plain$fit) - coef(local$fit)))
  )
}

bench_cluster <- function() {
  set.seed(1)
  clusters <- list(plain = parallel::makeCluster(2), undelayed = undelayed_cluster(2))
  on.exit(lapply(clusters, parallel::stopCluster))
  sizes <- expand.grid(n_rows = c(1e5, 1e6), n_states = c(3, 30))
  table <- bind_rows(Map(measure_cluster, sizes$n_states, sizes$n_rows, list(clusters)))
  write_report("cluster", "Clusters", table, paste(
    "One EM iteration on normal data, with threads alone and on two local workers. The gap is",
    "between the two fits' parameters after 22 iterations."
  ))
  all(table$largest_gap < 1e-10)
}
