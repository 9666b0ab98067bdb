# A track is what a stream keeps of one sequence.
#
# It has `held` its last rows: `context` rows that are only lags, then a window of `lag + 1`. It has
# the log-likelihood `settled` before that window, and the `logs` of the state at its first row.

is_track <- function(track, n_states) {
  is_finite <- function(x, size) are_finite(x) && length(x) == size
  is.list(track) &&
    all(vapply(track[c("n", "settled", "context", "loglik", "time")], is_finite, TRUE, 1)) &&
    all(vapply(track[c("probs", "filtered")], is_finite, TRUE, n_states)) &&
    holds_its_window(track)
}

holds_its_window <- function(track) {
  held <- NROW(track[["held"]])
  (is.atomic(track[["held"]]) || is.data.frame(track[["held"]])) &&
    track$context %in% (seq_len(held) - 1) &&
    is.null(track[["logs"]]) == (track$n == held - track$context)
}

advance_track <- function(track, rows, model, id, options) {
  track <- track %||% list(n = 0, settled = 0, context = 0)
  obs <- track_observations(track, rows, id)
  if (!is.null(track$logs)) {
    model <- without_initial(model)
  }
  if (identical(options$unknown, "missing")) {
    track$tolerated <- obs$passed + obs$rows
  } else if (isTRUE(track$tolerated > obs$passed)) {
    # The held rows keep their unknown symbols as missing, so the new ones are checked alone.
    make_spec(model, track_observations(track["n"], rows, id), options$threads, options$unknown)
    options$unknown <- "missing"
  }
  spec <- make_spec(model, obs, options$threads, options$unknown)
  last <- obs$rows
  start <- max(last - options$lag, track$context + 1)
  if (start > track$context + 1) {
    settling <- stretch_spec(spec, track$context + 1, start - 1, track$logs)
    carried <- checked(engine_carry(settling), settling)
    track$logs <- carried$logs
    track$settled <- track$settled + carried$loglik
  }
  window <- stretch_spec(spec, start, last, track$logs)
  posterior <- state_probabilities(window)
  lags <- max(unlist(lapply(responses_of(model), `[[`, "ar")), 0)
  track$context <- min(lags, start - 1)
  track$held <- take(obs$data, (start - track$context):last)
  track$n <- obs$passed + last
  track$time <- obs$passed + start
  track$loglik <- track$settled + total_loglik(window)
  track$probs <- posterior[1, ]
  track$filtered <- posterior[nrow(posterior), ]
  track
}

# The held rows and the new ones. `passed` counts the rows before them.
track_observations <- function(track, rows, id) {
  data <- if (is.null(track$held)) rows else bind_pieces(list(track$held, rows), "new_data")
  list(
    data = data,
    lengths = NROW(data),
    rows = NROW(data),
    arg = "new_data",
    passed = track$n - NROW(track$held),
    ids = id
  )
}

# The spec for some rows. Any `logs` of the state at the first replace the initial distribution.
stretch_spec <- function(spec, first, last, logs) {
  part <- slice_spec(spec, first:last, 1, as.integer(last - first + 1))
  part$obs$passed <- spec$obs$passed + first - 1
  if (!is.null(logs)) {
    part$initial <- list(kind = "carried", logs = logs)
    part$parameters <- flatten(model_blocks(without_initial(spec$model)))
  }
  part
}

# Like a stationary initial distribution, a carried one has no parameters and no covariates.
without_initial <- function(model) {
  model$stationary <- TRUE
  model$covariates$initial <- NULL
  model
}
