#' Forecast states and responses
#'
#' The state probabilities at the end of each sequence are carried `h` steps on, and the response
#' at each step is a mixture of the states' laws. Intervals are that mixture's quantiles, and take
#' the parameters as known. For an autoregression the means are exact, and the quantiles come from
#' 20,000 simulated paths; for a custom family they come from its `draw` function. An autoregression
#' needs the last `ar` values of each sequence. The interval of an angle is an arc about its mean
#' direction, so an end may lie beyond \eqn{\pm\pi}.
#'
#' @inheritParams hmm_loglik
#' @param h The number of steps ahead. It defaults to 1, or to what `newdata` covers.
#' @param newdata The future values of any covariates: a data frame with `h` rows, or with `h` rows
#'   for each sequence, in turn or matched by the fit's id column. A binomial whose trials vary
#'   needs them too: in their own column or, for `cbind(successes, failures)`, in a column `size`.
#' @param level The coverage of the intervals. Further levels add columns such as `lower_80`.
#' @return A list of class `hmmkit_forecast`.
#' * `states`: a matrix of steps by states, or with several sequences a list of them.
#' * `response`: a data frame with a row for each `step` (and `id`), and its `mean`, `lower` and
#'   `upper`, or the probability of each symbol. With several responses or variables, it is a named
#'   list of such data frames.
#' @examples
#' fit <- hmm_fit(as.vector(discoveries), n_states = 2, family = "poisson")
#' hmm_forecast(fit, h = 5)
#' @export
hmm_forecast <- function(
  model,
  data = NULL,
  id = NULL,
  h = NULL,
  ...,
  newdata = NULL,
  level = 0.95,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  level <- unique(check_level(level, several = TRUE))
  observed <- prepare(model, data, id, threads, unknown)
  past <- observed$obs
  count <- length(past$lengths)
  h <- check_horizon(h, newdata, count)
  check_size((past$rows + as.double(h) * count) * observed$n, "The forecast")
  spec <- make_spec(model, with_future(model, past, h, newdata), threads, unknown)
  rows <- rep(cumsum(spec$lengths) - h, each = h) + seq_len(h)
  spec <- with_future_sizes(spec, rows, newdata, past)
  states <- forecast_states(spec, observed, rows)
  tables <- forecast_tables(spec, rows, states, h, level)
  response <- if (length(tables) == 1) {
    tables[[1]]
  } else if (length(tables) > 1) {
    tables
  }
  result <- list(states = states, response = response)
  if (has_sequences(past)) {
    steps <- list(as_list = TRUE, lengths = rep(h, count), ids = past$ids)
    result$states <- shaped_like_input(states, steps)
  }
  structure(
    result,
    class = "hmmkit_forecast",
    level = level,
    variables = names(tables),
    history = recent_history(observed)
  )
}

check_horizon <- function(h, newdata, count) {
  if (!is.null(newdata) && !is.data.frame(newdata)) {
    stop_argument("newdata", "a data frame of future covariates", newdata)
  }
  covered <- if (NROW(newdata) %% count == 0) NROW(newdata) / count else NROW(newdata)
  check_count(h %||% max(covered, 1), "h", most = 1e6)
}

# The future is a run of missing rows, so filtering carries the states through it.
forecast_states <- function(spec, observed, rows) {
  filtered <- withCallingHandlers(
    state_probabilities(spec, smooth = FALSE),
    # The data as given fail in the same place, and name it by the user's own rows.
    hmmkit_error_impossible = function(error) state_probabilities(observed, smooth = FALSE)
  )
  filtered[rows, , drop = FALSE]
}

# A data frame for each variable.
forecast_tables <- function(spec, rows, states, h, level) {
  steps <- list(step = rep_len(seq_len(h), length(rows)))
  if (has_sequences(spec$obs)) {
    steps <- c(list(id = rep(sequence_labels(spec$obs), each = h)), steps)
  }
  families <- families_of(spec$model)
  tables <- lapply(
    which(families != "log_density"),
    forecast_response,
    spec,
    rows,
    states,
    h,
    level
  )
  lapply(do.call(c, tables), function(columns) as_frame(c(steps, columns)))
}

# The last rows of each numeric variable, which a plot shows before the forecast.
recent_history <- function(spec, most = 200) {
  ends <- cumsum(spec$lengths)
  kept <- pmin(spec$lengths, most)
  rows <- rep(ends - kept, kept) + sequence(kept)
  history <- list(id = rep(sequence_labels(spec$obs), kept), step = rows - rep(ends, kept))
  for (k in seq_along(emissions_of(spec$model))) {
    part <- response_part(spec$emissions[[k]])
    y <- whole(part[["y"]])
    names <- law_columns(spec$model, k)
    if (part$family != "categorical" && !is.null(y) && NCOL(y) == length(names)) {
      history <- c(history, named_columns(matrix(as.double(take(y, rows)), length(rows)), names))
    }
  }
  as_frame(history)
}

# A list of columns for each variable of response `k`.
forecast_response <- function(k, spec, rows, states, h, level) {
  emission <- emissions_of(spec$model)[[k]]
  names <- law_columns(spec$model, k)
  if (emission$family == "categorical") {
    chances <- mixture_means(spec, k, rows, states)
    return(stats::setNames(list(named_columns(chances, emission_symbols(emission))), names))
  }
  probs <- c(rbind(1 - level, 1 + level)) / 2
  values <- if (emission$family == "custom") {
    custom_forecast(spec, k, states, probs)
  } else if (isTRUE(responses_of(spec$model)[[k]][["ar"]] > 0)) {
    lagged_forecast(spec, k, rows, states, h, probs)
  } else {
    cbind(
      mixture_means(spec, k, rows, states),
      mixture_of(spec, k, rows, states, "quantile", probs)
    )
  }
  bounds <- c(outer(c("lower", "upper"), c("", paste0("_", 100 * level)[-1]), paste0))
  lapply(stats::setNames(seq_along(names), names), function(variable) {
    own <- values[, seq(variable, ncol(values), by = length(names)), drop = FALSE]
    named_columns(own, c("mean", bounds))
  })
}

lagged_forecast <- function(spec, k, rows, states, h, probs) {
  first <- seq(1, length(rows), by = h)
  if (any(spec$emissions[[k]]$unconditioned[rows[first]])) {
    abort(
      "data",
      "To forecast an autoregression, the last `ar` values of each sequence must be observed."
    )
  }
  checked(
    engine_forecast_lagged(spec, k, h, states[first, , drop = FALSE], probs, draw_seed()),
    spec
  )
}

custom_forecast <- function(spec, k, states, probs, draws = 20000) {
  emission <- emissions_of(spec$model)[[k]]
  quantiles <- matrix(NA_real_, nrow(states), length(probs))
  means <- if (!is.null(emission[["mean"]])) mixture_means(spec, k, NULL, states)
  if (is.null(means) || !is.null(emission[["draw"]])) {
    state <- rep(seq_len(spec$n), each = draws)
    values <- draw_custom(emission, state)
    means <- means %||% (states %*% colMeans(matrix(values, draws)))
    order <- order(values)
    for (row in seq_len(nrow(states))) {
      below <- findInterval(probs, cumsum(states[row, state[order]]) / draws)
      quantiles[row, ] <- values[order][pmin(below + 1, length(values))]
    }
  }
  cbind(means, quantiles)
}

#' @export
print.hmmkit_forecast <- function(x, digits = 4, ...) {
  digits <- check_digits(digits)
  reading("forecast", {
    print_forecast_states(x$states, digits)
    responses <- if (is.data.frame(x$response)) list(x$response) else x$response
    names(responses) <- attr(x, "variables")
    intervals <- paste0(", with ", 100 * attr(x, "level")[1], "% intervals")
    for (name in names(responses)) {
      say("\nForecast of ", name, if ("lower" %in% names(responses[[name]])) intervals)
      print(responses[[name]], digits = digits, row.names = FALSE, max = 400)
    }
  })
  invisible(x)
}

print_forecast_states <- function(states, digits, most = 3) {
  each <- if (is.list(states)) utils::head(states, most) else list(states)
  for (k in seq_along(each)) {
    say("State probabilities", if (is.list(states)) paste(" of sequence", names(each)[k] %||% k))
    labels <- list(step = seq_len(nrow(each[[k]])), state = colnames(each[[k]]))
    print_corner(each[[k]], digits, TRUE, most = c(24, 30), labels = labels)
  }
  if (is.list(states) && length(states) > most) {
    say("(and ", counted(length(states) - most, "more sequence"), ")")
  }
}
