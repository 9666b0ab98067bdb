#' Simulate from a model
#'
#' @param object A model or a fit.
#' @param nsim How many times to repeat the sequences that `n` or `data` describe.
#' @param seed `NULL`, or a seed for this call alone.
#' @param n The length of each sequence. For a fit it defaults to the lengths of its own.
#' @param data,id Covariates, with a row for each observation to draw, and their sequences. For a
#'   fit with covariates they default to its own. The trials of a `cbind(successes, failures)` come
#'   from the response, or else from a column `size`.
#' @param ... Must be empty.
#' @return A data frame with the `id` of each sequence (numbered from 1), the `state`, and the
#'   responses, with `y` for one that has no name. Any covariates follow. An autoregression starts
#'   from the mean of the data that it was fitted on.
#' @examples
#' fit <- hmm_fit(faithful$waiting, n_states = 2)
#' head(simulate(fit, n = 100, seed = 1))
#' @export
simulate.hmmkit_model <- function(
  object,
  nsim = 1,
  seed = NULL,
  n = NULL,
  data = NULL,
  id = NULL,
  ...
) {
  check_no_dots(...)
  check_model(object, "object")
  nsim <- check_count(nsim, "nsim")
  if (!is.null(seed)) {
    seed <- check_count(seed, "seed", least = -.Machine$integer.max)
    before <- get0(".Random.seed", globalenv(), inherits = FALSE)
    on.exit(restore_seed(before))
    set.seed(seed)
  }
  template <- simulation_template(object, n, data, id)
  check_size(template$rows * nsim * (2 + length(emissions_of(object))), "The simulated data")
  allocating("The simulated data", simulated_frame(object, template, nsim))
}

simulated_frame <- function(model, template, nsim) {
  names <- stats::setNames(nm = covariate_names(model))
  rows <- if (length(names) > 0) rep(template$order %||% seq_len(template$rows), nsim)
  covariates <- lapply(names, function(name) take(column_of(template$data, name), rows))
  obs <- list(
    data = as_frame(covariates, template$rows * nsim),
    lengths = rep(template$lengths, nsim),
    rows = template$rows * nsim,
    arg = "data"
  )
  drawn <- draw_responses(model, obs, lapply(binomial_sizes(model, template), rep, nsim))
  responses <- Map(simulated_columns, drawn$responses, responses_of(model), emissions_of(model))
  columns <- c(do.call(c, unname(responses)), covariates)
  columns <- columns[!duplicated(names(columns))]
  # The model's own columns keep their names, so that the result can be passed back to it.
  hidden <- list(sequence_of_rows(obs), as_states(drawn$states, model$states))
  names(hidden) <- utils::tail(make.unique(c(names(columns), "id", "state")), 2)
  as_frame(c(hidden, columns))
}

restore_seed <- function(state) {
  if (is.null(state)) {
    rm(".Random.seed", envir = globalenv())
  } else {
    assign(".Random.seed", state, envir = globalenv())
  }
}

# Observations whose sequences and covariates the simulation copies.
simulation_template <- function(model, n, data, id) {
  needs_data <- has_covariates(model) || any(vapply(emissions_of(model), has_own_sizes, TRUE))
  if (!is.null(n)) {
    return(template_of_lengths(n, needs_data, has_data = !is.null(data) || !is.null(id)))
  }
  if (is.null(data) && !inherits(model, "hmmkit_fit")) {
    abort("argument", "`n` is missing: say how long a sequence to draw.")
  }
  obs <- model_observations(model, data, id)
  covariate_frame(covariate_names(model), obs, function() logical(obs$rows))
  obs
}

template_of_lengths <- function(n, needs_data, has_data) {
  if (needs_data || has_data) {
    abort(
      "argument",
      "Give `data`, with a row for each observation to draw, and leave out `n`.",
      hint = if (needs_data) "This model needs covariates or numbers of trials."
    )
  }
  lengths <- check_counts(n, "n")
  list(lengths = lengths, rows = sum(as.double(lengths)))
}

# For each emission, the trials by row in sequence order if the response itself holds them.
binomial_sizes <- function(model, obs) {
  lapply(seq_along(emissions_of(model)), function(k) {
    if (has_own_sizes(emissions_of(model)[[k]])) {
      has_response <- all(responses_of(model)[[k]]$variables %in% colnames(obs$data))
      sizes <- if (!has_response && "size" %in% colnames(obs$data)) {
        check_counts(column_of(obs$data, "size"), "size")
      } else {
        rowSums(as_numbers(raw_response(k, model, obs), "The response", obs))
      }
      in_sequence_order(sizes, obs)
    }
  })
}

# A spec with no responses, for questions about the model at the covariates of `obs`.
blank_spec <- function(model, obs, sizes = list()) {
  spec <- make_spec(model, blank_responses(model, obs))
  for (k in which(lengths(sizes) > 0)) {
    spec$emissions[[k]]$sizes <- as.double(sizes[[k]])
  }
  spec
}

# Rows whose emission is unknown because a covariate of it is missing, in sequence order.
rows_without_covariates <- function(response, obs) {
  gaps <- lapply(response$design$variables, function(name) {
    is_missing_value(column_of(obs$data, name))
  })
  in_sequence_order(Reduce(`|`, gaps, logical(obs$rows)), obs)
}

# The states, and each response in the form that data would hold it, in sequence order.
draw_responses <- function(model, obs, sizes) {
  spec <- blank_spec(model, obs, sizes)
  drawn <- checked(engine_simulate(spec, draw_seed()), spec)
  drawn$responses <- lapply(seq_along(drawn$responses), function(k) {
    emission <- emissions_of(model)[[k]]
    response <- responses_of(model)[[k]]
    values <- drawn$responses[[k]]
    if (emission$family == "custom") {
      return(draw_custom(emission, drawn$states))
    }
    trials <- spec$emissions[[k]][["sizes"]]
    if (!is.null(response$design) || !is.null(trials)) {
      values[rows_without_covariates(response, obs) | is.na(trials %||% 0), ] <- NA
    }
    as_response(values, emission, if (length(response$columns) == 2) trials %||% emission[["size"]])
  })
  drawn
}

draw_custom <- function(emission, states) {
  values <- double(length(states))
  for (state in unique(states)) {
    count <- sum(states == state)
    values[states == state] <- call_custom(emission, "draw", state, count, count)
  }
  values
}

as_response <- function(values, emission, trials) {
  if (is.null(values) || is_multivariate(emission$family)) {
    return(values)
  }
  dim(values) <- NULL
  if (emission$family == "categorical") {
    labels <- emission_labels(emission)
    return(if (is.null(labels)) as.integer(values) else as_states(values, labels))
  }
  if (support_of(emission) == "count" && max(values, 0, na.rm = TRUE) <= .Machine$integer.max) {
    values <- as.integer(values)
  }
  if (emission$family == "binomial" && !is.null(trials)) cbind(values, trials - values) else values
}

simulated_columns <- function(values, response, emission) {
  if (is.null(values)) list() else named_columns(values, response_columns(response, emission))
}
