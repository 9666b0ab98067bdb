#' Follow a sequence as it arrives
#'
#' A stream keeps only its last few rows and one vector, so its memory does not grow. However the
#' data are split between updates, it gives what [hmm_loglik()] and [hmm_filter()] would give on all
#' of them. An impossible observation is an error, and leaves the stream as it was. It is a plain
#' list, and can be saved with [saveRDS()] and resumed.
#'
#' @inheritParams hmm_loglik
#' @param lag How many later observations to wait for before reporting a state, which makes the
#'   report surer.
#' @param object A stream.
#' @param new_data The next observations, with any covariates. For a model of several variables, a
#'   vector is one row.
#' @param id To follow several sequences in one stream: a column name or a vector, in every update.
#'   A fit's own id column is used if `new_data` has it.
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
  id <- model$settings[["id"]]
  model <- bare_model(model)
  before <- stats::setNames(model$initial, model$states)
  stream <- list(
    n = 0,
    loglik = 0,
    probs = before,
    filtered = before,
    time = 0,
    lag = check_count(lag, "lag", least = 0),
    model = model,
    id_column = if (rlang::is_string(id)) id,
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
  new_data <- as_rows(new_data, object$model)
  obs <- as_observations(new_data, id %||% own_id(object[["id_column"]], new_data), "new_data")
  keys <- stream_keys(object, obs)
  data <- in_sequence_order(stream_columns(object$model, obs), obs)
  options <- list(lag = object$lag, unknown = unknown, threads = threads)
  tracks <- object$tracks
  firsts <- first_rows(obs)
  for (s in which(obs$lengths > 0)) {
    rows <- take(data, if (length(keys) > 1) firsts[s] - 1L + seq_len(obs$lengths[s]))
    slot <- match(keys[s], names(tracks), nomatch = length(tracks) + 1)
    tracks[[slot]] <- advance_track(tracks[slot][[1]], rows, object$model, obs$ids[s], options)
    names(tracks)[slot] <- keys[s]
  }
  with_tracks(object, tracks)
}

# A row taken from a matrix arrives as a vector.
as_rows <- function(x, model) {
  emissions <- emissions_of(model)
  if (!is.atomic(x) || length(x) < 2 || !is.null(dim(x))) {
    return(x)
  }
  width <- if (length(emissions) > 1) length(x) else response_width(emissions[[1]], model)
  if (identical(width, length(x))) t(x) else x
}

# The columns that the model reads, so that others can come and go between updates.
stream_columns <- function(model, obs) {
  data <- whole(obs$data)
  columns <- colnames(data)
  if (is.null(columns)) {
    return(data)
  }
  read <- Map(columns_read, responses_of(model), emissions_of(model), list(columns))
  if (any(lengths(read) == 0)) {
    return(unnamed_response(obs, taken = NULL))
  }
  data[, columns %in% c(unlist(read), covariate_names(model)), drop = FALSE]
}

# The columns that hold a response by name, or NULL if there are none.
columns_read <- function(response, emission, columns) {
  variables <- if (is_multivariate(emission$family)) emission_labels(emission)
  candidates <- list(response$variables, response$columns %||% response$name, variables)
  Find(function(names) length(names) > 0 && all(names %in% columns), candidates)
}

with_tracks <- function(stream, tracks) {
  field <- function(name) lapply(tracks, `[[`, name)
  is_single <- identical(names(tracks), "")
  stacked <- function(name) if (is_single) tracks[[1]][[name]] else do.call(rbind, field(name))
  stream$n <- sum(unlist(field("n")))
  stream$loglik <- sum(unlist(field("loglik")))
  stream$probs <- stacked("probs")
  stream$filtered <- stacked("filtered")
  stream$time <- unlist(field("time"), use.names = !is_single)
  stream$tracks <- tracks
  stream
}

check_stream <- function(stream) {
  if (!is.list(stream)) {
    stop_argument("object", "a stream from `hmm_stream()`", stream)
  }
  check_format(stream, "object")
  check_model(stream[["model"]], "object$model")
  check_count(stream[["lag"]], "object$lag", least = 0)
  tracks <- stream[["tracks"]]
  is_keyed <- is.list(tracks) && length(names(tracks)) == length(tracks)
  if (!is_keyed || !all(vapply(tracks, is_track, TRUE, length(stream$model$states)))) {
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

#' @export
print.hmmkit_stream <- function(x, digits = 4, ...) {
  digits <- check_digits(digits)
  reading("stream", {
    check_format(x, "x")
    say("Stream of ", counted(x$n, "observation"), ", with log-likelihood ", format(x$loglik))
    say(
      "State probabilities",
      if (!is.matrix(x$probs)) paste(" at time", big(max(x$time, 1))),
      if (x$lag > 0) paste(", with a lag of", x$lag)
    )
    print_corner(if (is.matrix(x$probs)) x$probs else rbind(" " = x$probs), digits, TRUE)
  })
  invisible(x)
}
