#' Build a hidden Markov model
#'
#' States take their names from the dimnames or names given, and are otherwise `"1"`, `"2"` and so
#' on. Named inputs are matched by name. Probabilities typed to two or three decimals, such as
#' (0.33, 0.33, 0.33), are rescaled with a message.
#'
#' @param transition A square matrix whose rows are "from" and whose columns are "to". A sparse
#'   matrix of the Matrix package, or a dense one that is mostly zeros, costs in proportion to its
#'   non-zero entries.
#' @param emission An emission, such as [emit_categorical()] or [emit_normal()], or a named list
#'   with one for each column of the data. They are independent given the state.
#' @param initial The distribution of the state at the first observation: a vector,
#'   `"stationary"`, or `NULL` for uniform.
#' @param ... Must be empty.
#' @return A list of class `hmmkit_model`, with the fields `transition`, `emission`, `initial`
#'   (always as numbers) and `states`. It can be saved with [saveRDS()].
#' @seealso [hmm_loglik()] and [hmm_decode()] to use it, and [hmm_fit()] to learn one from data.
#' @examples
#' nile <- hmm_model(
#'   transition = rbind(high = c(0.98, 0.02), low = c(0.02, 0.98)),
#'   emission = emit_normal(mean = c(high = 1100, low = 850), sd = 125)
#' )
#' nile
#' hmm_segments(nile, Nile)
#' @export
hmm_model <- function(transition, emission, initial = NULL, ...) {
  check_no_dots(...)
  model <- build_model(transition, emission, initial)
  reading("emission", lapply(emissions_of(model), recheck_emission))
  model
}

# `args` gives the names that the user knows the three parts by.
build_model <- function(
  transition,
  emission,
  initial,
  args = c("transition", "emission", "initial")
) {
  transition <- check_transition(transition, args[1])
  n <- nrow(transition)
  model <- list(transition = transition, emission = check_emissions(emission, n, args))
  stationary <- identical(initial, "stationary")
  initial <- check_initial(if (!stationary) initial, n, args)
  labels <- c(
    list(first_names(transition), full_names(colnames(transition))),
    lapply(emissions_of(model), emission_states),
    list(first_names(initial))
  )
  states <- check_labels(Find(Negate(is.null), labels), "State names")

  columns <- match_states(labels[[2]], states, paste("the columns of", code(args[1])))
  if (!is.null(columns)) {
    model$transition <- transition[, columns, drop = FALSE]
  }
  model <- set_emissions(
    model,
    lapply(emissions_of(model), function(emission) {
      order <- match_states(emission_states(emission), states, code(args[2]))
      map_state_arrays(emission, function(x) take(x, order))
    })
  )
  model$initial <- take(initial, match_states(first_names(initial), states, code(args[3])))
  model$states <- states %||% as.character(seq_len(n))
  model$stationary <- stationary
  model$format_version <- format_version
  class(model) <- "hmmkit_model"
  if (stationary) {
    model$initial <- hmm_stationary(model)
  }
  model
}

most_dense_states <- 20000

check_sparse_transition <- function(transition, arg) {
  general <- methods::as(methods::as(transition, "dMatrix"), "generalMatrix")
  transition <- methods::as(general, "CsparseMatrix")
  cell <- function(k) c(transition@i[k] + 1, findInterval(k - 1, transition@p))
  check_nonnegative_entries(c(transition@x, 0), arg, cell)
  transition
}

check_transition <- function(transition, arg) {
  transition <- if (!missing(transition) && is_sparse(transition)) {
    check_sparse_transition(transition, arg)
  } else {
    check_nonnegative_entries(as_numeric_matrix(transition, arg), arg)
  }
  n <- nrow(transition)
  if (n != ncol(transition) || n == 0) {
    abort("model", code(arg), " must be a square matrix, not ", describe(transition), ".")
  }
  if (!isS4(transition) && n > most_dense_states) {
    abort(
      "memory",
      sprintf(
        "`%s` has %s states, and a dense matrix may have %s.",
        arg,
        big(n),
        big(most_dense_states)
      ),
      hint = "Use a sparse matrix of the Matrix package."
    )
  }
  check_row_sums(transition, arg)
}

is_emission <- function(x) {
  is.list(x) &&
    inherits(x, "hmmkit_emission") &&
    rlang::is_string(x[["family"]]) &&
    x$family %in% c(names(family_options), "custom", "log_density")
}

is_emission_list <- function(x) {
  is.list(x) && length(x) > 0 && rlang::is_dictionaryish(x) && all(vapply(x, is_emission, TRUE))
}

check_emissions <- function(emission, n, args) {
  if (missing(emission)) {
    stop_missing(args[2])
  }
  if (!is_emission(emission) && !is_emission_list(emission)) {
    hint <- if (is.matrix(emission)) "Wrap a matrix of probabilities in `emit_categorical()`."
    stop_argument(args[2], "an `emit_*()` object, or a named list of them", emission, hint)
  }
  emissions <- emissions_of(list(emission = emission))
  for (k in seq_along(emissions)) {
    one <- emissions[[k]]
    wrong <- setdiff(vapply(state_arrays(one), NROW, 1L), n)
    if (length(wrong) > 0) {
      abort(
        "model",
        sprintf(
          "`%s` describes %s, but `%s` has %s.",
          paste(c(args[2], names(emissions)[k]), collapse = "$"),
          counted(wrong[1], "state"),
          args[1],
          n
        ),
        hint = if (identical(emission_width(one), n)) "It may be transposed: each row is a state."
      )
    }
  }
  emission
}

check_initial <- function(initial, n, args) {
  if (is.null(initial)) {
    return(rep(1 / n, n))
  }
  if (identical(initial, base::pi)) {
    abort(
      "model",
      sprintf("`%s` is 3.14159, R's own constant, and not a distribution.", args[3]),
      hint = "Define it first, for example `pi <- c(0.2, 0.4, 0.4)`."
    )
  }
  if (is.character(initial)) {
    stop_argument(args[3], "a vector of probabilities or \"stationary\"", initial)
  }
  if (is.numeric(initial) && length(initial) != n) {
    abort(
      "model",
      sprintf("`%s` has %s, ", args[3], counted(length(initial), "value")),
      sprintf("but `%s` has %s.", args[1], counted(n, "state"))
    )
  }
  check_probability_vector(initial, args[3])
}

has_covariates <- function(model) {
  length(covariate_names(model)) > 0
}
