#' Log-likelihood of data under a model
#'
#' The log of \eqn{P(y_1, \ldots, y_T)}, summed over all paths of states and over the sequences. An
#' impossible sequence gives `-Inf`.
#'
#' @param model A model from [hmm_model()], or a fit from [hmm_fit()].
#' @param data A vector, factor, `ts`, matrix (whose columns are variables) or data frame, or a list
#'   of these with one element for each sequence. `NA` and the empty string are missing
#'   observations: the chain still moves. Symbols are matched by label. Numbers are labels when all
#'   of the model's symbols are numbers, and otherwise positions. For a fit, `NULL` means the data
#'   that it was fitted on, with any weights and known states.
#' @param id A column name or a vector that splits the rows into sequences, which may be interleaved
#'   and of any lengths. A fit's own id column is used if `data` has it.
#' @param ... Must be empty.
#' @param by_sequence Whether to return each sequence's own, unweighted log-likelihood.
#' @param unknown What a symbol that the model does not know is: an `"error"`, or `"missing"`.
#' @param threads The most threads to use; see [hmmkit-package]. It never changes the result.
#' @return A number, or one for each sequence in order of first appearance.
#' @examples
#' model <- hmm_model(rbind(c(0.1, 0.9), c(0.6, 0.4)), emit_normal(c(55, 80), 6))
#' hmm_loglik(model, faithful$waiting)
#' hmm_loglik(model, faithful$waiting, id = rep(c("a", "b"), each = 136), by_sequence = TRUE)
#' @export
hmm_loglik <- function(
  model,
  data = NULL,
  id = NULL,
  ...,
  by_sequence = FALSE,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  if (!check_flag(by_sequence, "by_sequence")) {
    each <- if_tidy(model, data, id, threads, unknown, engine_loglik)
    return(
      if (is.null(each)) total_loglik(prepare(model, data, id, threads, unknown)) else sum(each)
    )
  }
  spec <- prepare(model, data, id, threads, unknown)
  stats::setNames(checked(engine_loglik(spec), spec), spec$obs$ids)
}

total_loglik <- function(spec) {
  each <- checked(engine_loglik(spec), spec)
  if (is.null(spec$weights)) sum(each) else sum((each * spec$weights)[spec$weights > 0])
}

#' State probabilities
#'
#' `hmm_filter()` gives \eqn{P(S_t = i \mid y_1, \ldots, y_t)}, which uses only the past.
#' `hmm_smooth()` gives \eqn{P(S_t = i \mid y_1, \ldots, y_T)}, which uses the whole sequence.
#'
#' @inheritParams hmm_loglik
#' @return A matrix with a row for each row of `data`, in the same order, and a column for each
#'   state. A list of sequences gives a list of matrices.
#' @examples
#' fit <- hmm_fit(Nile, n_states = 2)
#' round(cbind(past = hmm_filter(fit)[26:31, 1], all = hmm_smooth(fit)[26:31, 1]), 3)
#' @export
hmm_smooth <- function(model, data = NULL, id = NULL, ..., unknown = "error", threads = NULL) {
  check_no_dots(...)
  shaped_states(model, data, id, threads, unknown, smooth = TRUE)
}

#' @rdname hmm_smooth
#' @export
hmm_filter <- function(model, data = NULL, id = NULL, ..., unknown = "error", threads = NULL) {
  check_no_dots(...)
  shaped_states(model, data, id, threads, unknown, smooth = FALSE)
}

# In sequence order. `leave_out` drops each row's own observation from what it is conditioned on.
state_probabilities <- function(spec, smooth = TRUE, leave_out = FALSE, as_list = FALSE) {
  checked(engine_states(spec, smooth, leave_out, as_list, list(NULL, spec$model$states)), spec)
}

shaped_states <- function(model, data, id, threads, unknown, smooth) {
  result <- if_tidy(model, data, id, threads, unknown, function(spec) {
    engine_states(spec, smooth, FALSE, FALSE, list(NULL, .subset2(model, "states")))
  })
  if (!is.null(result)) {
    return(result)
  }
  spec <- prepare(model, data, id, threads, unknown)
  as_list <- isTRUE(spec$obs$as_list)
  result <- state_probabilities(spec, smooth, as_list = as_list)
  if (as_list) stats::setNames(result, spec$obs$ids) else in_input_order(result, spec$obs)
}

#' Decode the hidden states
#'
#' The Viterbi path is the single most probable sequence of states. Posterior decoding takes the
#' most probable state at each time, which gets the most states right on average but may string
#' together an impossible path. Ties go to the lowest state.
#'
#' @inheritParams hmm_loglik
#' @param method `"viterbi"` or `"posterior"`.
#' @return A factor with a state for each row of `data`, or a list of them for a list of sequences.
#'   A Viterbi path has the attribute `log_prob`: the log of its joint probability with the data.
#' @seealso [hmm_segments()], [hmm_best_paths()] and [hmm_sample_paths()].
#' @examples
#' fit <- hmm_fit(faithful$waiting, n_states = 2)
#' table(state = hmm_decode(fit), long_eruption = faithful$eruptions > 3)
#' @export
hmm_decode <- function(
  model,
  data = NULL,
  id = NULL,
  ...,
  method = c("viterbi", "posterior"),
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  method <- check_choice(method, c("viterbi", "posterior"), "method")
  path <- if (method == "viterbi") {
    if_tidy(model, data, id, threads, unknown, function(spec) {
      engine_viterbi(spec, FALSE, .subset2(model, "states"))
    })
  }
  if (!is.null(path)) {
    return(path)
  }
  spec <- prepare(model, data, id, threads, unknown)
  obs <- spec$obs
  if (method == "posterior") {
    return(shaped_like_input(decoded_states(spec, method), obs))
  }
  path <- checked(engine_viterbi(spec, isTRUE(obs$as_list), model$states), spec)
  if (isTRUE(obs$as_list)) {
    stats::setNames(path, obs$ids)
  } else if (is.null(obs$order)) {
    path
  } else {
    structure(in_input_order(path, obs), log_prob = attr(path, "log_prob"))
  }
}

as_states <- function(numbers, states) {
  structure(as.integer(numbers), levels = states, class = "factor")
}

# In sequence order.
decoded_states <- function(spec, method, posterior = state_probabilities(spec)) {
  if (method == "viterbi") {
    return(checked(engine_viterbi(spec, FALSE, spec$model$states), spec))
  }
  as_states(max.col(posterior, ties.method = "first"), spec$model$states)
}
