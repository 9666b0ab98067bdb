# The data that a function on a model works on. A fit brings its own, and its id column.
model_observations <- function(model, data = NULL, id = NULL) {
  if (!is.null(data) || !inherits(model, "hmmkit_fit")) {
    return(as_observations(data, id %||% own_id(model$settings[["id"]], data)))
  }
  if (is.null(model[["data"]])) {
    abort("data", "This fit does not hold the data that it was fitted on.", hint = "Pass `data`.")
  }
  obs <- as_observations(model$data, id %||% model$settings[["id"]])
  with_row_extras(obs, model$settings$known_states, if (is.null(id)) model$settings[["weights"]])
}

# The name of a fit's id column, if `data` has it.
own_id <- function(name, data) {
  if (rlang::is_string(name) && name %in% colnames(data)) name
}

with_row_extras <- function(obs, known_states, weights) {
  if (!is.null(known_states)) {
    known <- if (is_pieces(known_states)) bind_vectors(known_states) else known_states
    obs$known <- per_row(known, obs$data, obs$rows, "known_states")
    obs$used_columns <- if (rlang::is_string(known)) known
  }
  if (!is.null(weights)) {
    obs$weights <- check_weights(weights, obs)
    obs$used_columns <- c(obs$used_columns, if (is.character(weights)) weights)
  }
  obs
}

check_weights <- function(weights, obs) {
  if (is.character(weights)) {
    by_row <- in_sequence_order(per_row(weights, obs$data, obs$rows, "weights"), obs)
    weights <- by_row[pmin(first_rows(obs), obs$rows)]
    if (!identical(rep(weights, obs$lengths), by_row)) {
      abort("data", "The column of `weights` must be constant within each sequence.")
    }
  }
  if (!is.numeric(weights) || length(weights) != length(obs$lengths)) {
    wanted <- paste("a number for each sequence, so", length(obs$lengths), "in all")
    stop_argument("weights", wanted, weights)
  }
  if (!is.null(obs$ids) && !is.null(full_names(names(weights)))) {
    weights <- weights[as.character(obs$ids)]
  }
  if (!isTRUE(all(weights >= 0 & weights < 1e15) && any(weights > 0))) {
    abort(
      "argument",
      "`weights` must be finite, none negative or missing, and not all zero.",
      hint = if (!is.null(names(weights))) "Named weights are matched to the ids of the sequences."
    )
  }
  as.double(weights)
}
