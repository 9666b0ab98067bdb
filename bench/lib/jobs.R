# A job is a random model with data drawn from it. hmmkit has no part in drawing either, so a seed
# gives the same job whatever changes in the package.

operations <- c(
  loglik = "Likelihood", smooth = "Smoothing", decode = "Viterbi", em = "EM iteration"
)
em_iterations <- 5

result_bytes <- function(operation, n_states, n_steps) {
  n_steps * switch(operation, smooth = 8 * n_states, decode = 4, 0)
}

bind_rows <- function(rows) do.call(rbind, unname(rows))

take_rows <- function(y, rows) if (is.matrix(y)) y[rows, , drop = FALSE] else y[rows]

count_text <- function(n) format(n, big.mark = ",", scientific = FALSE, trim = TRUE)

sequence_ids <- function(job) rep.int(seq_along(job$lengths), job$lengths)

first_rows <- function(lengths) cumsum(lengths) - lengths + 1

draw_transition <- function(chain, n_states, n_steps) {
  staying <- function(stay, moves) stay * diag(n_states) + (1 - stay) * moves
  next_state <- diag(n_states)[c(2:n_states, n_states), ]
  switch(chain,
    mixing = staying(0.8, random_rows(n_states, n_states)),
    sticky = staying(0.9995, prop.table(random_rows(n_states, n_states) * (1 - diag(n_states)), 1)),
    # Expected to reach its last state a third of the way through.
    "left-right" = staying(1 - 3 * (n_states - 1) / n_steps, next_state)
  )
}

draw_states <- function(initial, transition, lengths) {
  start <- length(initial) + 1L
  thresholds <- apply(rbind(transition, initial), 1, cumsum)[-length(initial), , drop = FALSE]
  uniform <- stats::runif(sum(lengths))
  is_first <- sequence(lengths) == 1
  states <- integer(sum(lengths))
  for (t in seq_along(states)) {
    from <- if (is_first[t]) start else states[t - 1L]
    states[t] <- 1L + sum(uniform[t] > thresholds[, from])
  }
  states
}

draw_observations <- function(family, emission, states) {
  rows <- split(seq_along(states), states)
  draws <- Map(families[[family]]$draw, lengths(rows), list(emission), as.integer(names(rows)))
  by_state <- if (is.matrix(draws[[1]])) bind_rows(draws) else unlist(draws, use.names = FALSE)
  take_rows(by_state, order(unlist(rows, use.names = FALSE)))
}

describe_shape <- function(family, n_states, width, lengths, chain) {
  unit <- switch(family, categorical = "symbols", mvnormal = "dimensions")
  size <- paste(unique(count_text(range(lengths))), collapse = " to ")
  paste0(family, ": ", toString(c(
    paste(n_states, "states"),
    if (!is.null(unit)) paste(count_text(width), unit),
    if (chain != "mixing") chain,
    if (length(lengths) > 1) paste(count_text(length(lengths)), "sequences of", size) else size
  )))
}

new_job <- function(family, n_states, lengths, width = 1, chain = "mixing",
                    timed = names(operations)) {
  initial <- prop.table(if (chain == "left-right") diag(n_states)[1, ] else rep(1, n_states))
  transition <- draw_transition(chain, n_states, sum(lengths))
  emission <- families[[family]]$parameters(n_states, width)
  states <- draw_states(initial, transition, lengths)
  list(
    shape = describe_shape(family, n_states, width, lengths, chain),
    family = family, chain = chain, n_states = n_states, timed = timed,
    initial = initial, transition = transition, emission = emission,
    lengths = as.integer(lengths), states = states, y = draw_observations(family, emission, states)
  )
}

# The job cut to its first `n_steps` observations.
job_head <- function(job, n_steps) {
  job$lengths <- tabulate(sequence_ids(job)[seq_len(n_steps)])
  job$y <- take_rows(job$y, seq_len(n_steps))
  job
}

# The T x N densities of the observations.
job_densities <- function(job) {
  density <- families[[job$family]]$density
  vapply(seq_len(job$n_states), function(j) density(job$y, job$emission, j), numeric(NROW(job$y)))
}

hmmkit_model <- function(job) {
  constructor <- getExportedValue("hmmkit", paste0("emit_", job$family))
  hmmkit::hmm_model(job$transition, do.call(constructor, job$emission), job$initial)
}
