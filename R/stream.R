#' Follow a sequence as it arrives
#'
#' A stream keeps only its last few rows and one vector, so its memory does not grow. However the
#' data are split between updates, it gives what [hmm_loglik()] and [hmm_filter()] would give on all
#' of them. It is a plain list, and can be saved with [saveRDS()] and resumed.
#'
#' @inheritParams hmm_loglik
#' @param lag How many later observations to wait for before reporting a state, which makes the
#'   report surer.
#' @param object A stream.
#' @param new_data The next observations, with any covariates.
#' @param id To follow several sequences in one stream: a column name or a vector, in every update.
#' @return A list of class `hmmkit_stream`, with the fields
#' * `n` and `loglik`: the rows so far, and their log-likelihood;
#' * `probs`: the state probabilities at `time`, which is `lag` rows before the last (or the first
#'   row, until there are that many), given all rows so far;
#' * `filtered`: those at the last row.
#'
#' With `id`, `probs` and `filtered` have a row for each sequence, and `time` a value.
#' @examples
#' stream <- hmm_stream(hmm_fit(Nile, n_states = 2), lag = 2)
#' for (flow in Nile[1:31]) stream <- update(stream, flow)
#' stream
#' @export
hmm_stream <- function(model, lag = 0, ...) {
  check_no_dots(...)
  check_model(model)
  model <- structure(unclass(model)[!names(model) %in% fit_fields], class = "hmmkit_model")
  before <- stats::setNames(model$initial, model$states)
  stream <- list(
    n = 0,
    loglik = 0,
    probs = before,
    filtered = before,
    time = 0,
    lag = check_count(lag, "lag", least = 0),
    model = model,
    tracks = list(),
    format_version = format_version
  )
  structure(stream, class = "hmmkit_stream")
}

#' @rdname hmm_stream
#' @export
update.hmmkit_stream <- function(
  object,
  new_data,
  id = NULL,
  ...,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  check_stream(object)
  if (missing(new_data)) {
    stop_missing("new_data")
  }
  if (!is.null(new_data) && NROW(new_data) == 0) {
    return(object)
  }
  obs <- as_observations(new_data, id, "new_data")
  keys <- stream_keys(object, obs)
  data <- in_sequence_order(whole(obs$data), obs)
  if (!is.null(obs$id_column)) {
    data <- data[, colnames(data) != obs$id_column, drop = FALSE]
  }
  for (s in which(obs$lengths > 0)) {
    rows <- if (length(keys) > 1) first_rows(obs)[s] - 1L + seq_len(obs$lengths[s])
    slot <- match(keys[s], names(object$tracks), nomatch = length(object$tracks) + 1)
    track <- advance_track(
      object$tracks[slot][[1]],
      take(data, rows),
      object,
      obs$ids[s],
      unknown,
      threads
    )
    object$tracks[[slot]] <- track
    names(object$tracks)[slot] <- keys[s]
  }
  gathered <- function(field, join) {
    values <- lapply(object$tracks, `[[`, field)
    if (identical(names(values), "")) values[[1]] else join(values)
  }
  object[c("n", "loglik")] <- lapply(c("n", "loglik"), gathered, function(x) sum(unlist(x)))
  object[c("probs", "filtered")] <- lapply(c("probs", "filtered"), gathered, function(x) {
    do.call(rbind, x)
  })
  object$time <- gathered("time", unlist)
  object
}

check_stream <- function(stream) {
  if (!is.list(stream)) {
    stop_argument("object", "a stream from `hmm_stream()`", stream)
  }
  check_format(stream, "object")
  check_model(stream[["model"]], "object$model")
  check_count(stream[["lag"]], "object$lag", least = 0)
  is_track <- function(track) {
    is.list(track) && is_number(track[["n"]]) && is_number(track[["settled"]])
  }
  if (!is.list(stream[["tracks"]]) || !all(vapply(stream$tracks, is_track, TRUE))) {
    abort("model", "The stream has been damaged.")
  }
}

# The one sequence of a stream without ids has the key "".
stream_keys <- function(stream, obs) {
  keys <- as.character(obs$ids %||% if (length(obs$lengths) > 1) seq_along(obs$lengths) else "")
  if (length(stream$tracks) > 0 && identical(keys, "") != identical(names(stream$tracks), "")) {
    abort("argument", "Give `id` in every update of a stream, or in none.")
  }
  keys
}

# A track holds its last rows: first those that are only lags, then a window of `lag + 1`. It also has
# the log-likelihood `settled` before that window, and the `logs` of the state at its first row.
advance_track <- function(track, rows, stream, id, unknown, threads) {
  track <- track %||% list(n = 0, settled = 0, context = 0)
  held <- NROW(track$held)
  data <- if (held == 0) rows else bind_pieces(list(track$held, rows), "new_data")
  total <- NROW(data)
  obs <- list(
    data = data,
    lengths = total,
    rows = total,
    arg = "new_data",
    passed = track$n - held,
    ids = id,
    as_list = !is.null(id)
  )
  model <- stream$model
  # A carried vector takes the place of the initial law, and like a stationary one has no parameters.
  carrying <- replace(
    model,
    c("stationary", "covariates"),
    list(TRUE, model$covariates["transition"])
  )
  spec <- make_spec(if (is.null(track$logs)) model else carrying, obs, threads, unknown)
  stretch <- function(first, last) {
    part <- slice_spec(spec, first:last, 1, as.integer(last - first + 1))
    part$obs$passed <- obs$passed + first - 1
    if (!is.null(track$logs)) {
      part$initial <- list(kind = "carried", logs = track$logs)
      part$parameters <- flatten(model_blocks(carrying))
    }
    part
  }
  window_start <- max(total - stream$lag, track$context + 1)
  if (window_start > track$context + 1) {
    settling <- stretch(track$context + 1, window_start - 1)
    carried <- checked(engine_carry(settling), settling)
    track$logs <- carried$logs
    track$settled <- track$settled + carried$loglik
  }
  window <- stretch(window_start, total)
  posterior <- state_probabilities(window)
  lags <- max(unlist(lapply(responses_of(model), `[[`, "ar")), 0)
  track$context <- min(lags, window_start - 1)
  track$held <- take(data, (window_start - track$context):total)
  track$n <- track$n + total - held
  track$time <- track$n - (total - window_start)
  track$loglik <- track$settled + total_loglik(window)
  track$probs <- posterior[1, ]
  track$filtered <- posterior[nrow(posterior), ]
  track
}

#' @export
print.hmmkit_stream <- function(x, digits = 4, ...) {
  cat(
    "Stream of ",
    counted(x$n, "observation"),
    ", with log-likelihood ",
    format(x$loglik),
    "\n",
    sep = ""
  )
  cat(
    "State probabilities",
    if (length(x$time) == 1) paste(" at time", big(x$time)),
    if (x$lag > 0) paste0(", with a lag of ", x$lag),
    "\n",
    sep = ""
  )
  print(x$probs, digits = digits)
  invisible(x)
}
