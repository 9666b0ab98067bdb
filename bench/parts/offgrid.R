# Shapes drawn from a new seed at each run, so that no tuning can be fitted to them.

log_uniform <- function(low, high) round(exp(stats::runif(1, log(low), log(high))))

# From 5,000 steps up to what keeps a peer's sweep to some hundredths of a second.
draw_length <- function(n_states) {
  log_uniform(5000, max(5000, min(1e6, 5e7 / (n_states^2 + 20 * n_states))))
}

draw_ragged_lengths <- function(n_steps) {
  typical <- log_uniform(20, n_steps / 10)
  2 + stats::rgeom(n_steps %/% typical, 1 / typical)
}

draw_offgrid_job <- function(kind, n_states, timed = names(operations)) {
  n_steps <- draw_length(n_states)
  job <- function(family = "categorical", lengths = n_steps, width = log_uniform(2, 64), ...) {
    new_job(family, n_states, lengths, width, timed = timed, ...)
  }
  switch(kind,
    plain = job(),
    ragged = job(lengths = draw_ragged_lengths(n_steps)),
    alphabet = job(width = log_uniform(1000, 8000)),
    sticky = job(chain = "sticky"),
    "left-right" = job(chain = "left-right"),
    normal = job("normal"),
    poisson = job("poisson"),
    mvnormal = job("mvnormal", width = log_uniform(2, 8))
  )
}

# Every kind meets every operation at a few states. Then every state count from 2 to 64 takes one
# kind and one operation, since dynamax has to compile each cell afresh.
offgrid_jobs <- function() {
  kinds <- c("plain", "ragged", "alphabet", "sticky", "left-right", "normal", "poisson", "mvnormal")
  pairs <- expand.grid(kind = kinds, operation = names(operations), stringsAsFactors = FALSE)
  counts <- 2:64
  dealt <- pairs[sample(rep_len(sample(nrow(pairs)), length(counts))), ]
  unname(c(
    lapply(kinds, function(kind) draw_offgrid_job(kind, log_uniform(2, 12))),
    Map(draw_offgrid_job, dealt$kind, counts, dealt$operation),
    list(draw_offgrid_job("plain", 256))
  ))
}

bench_offgrid <- function() {
  seed <- as.integer(Sys.getenv("HMMKIT_BENCH_SEED", as.integer(Sys.time())))
  set.seed(seed)
  race <- run_race("offgrid", offgrid_jobs(), seed, hmmkit_engines()[c("hmmkit", "one_thread")])
  report_race("offgrid", "Off the grid", race)
}
