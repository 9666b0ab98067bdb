#' Forecast states and responses
#'
#' The state probabilities at the end of each sequence are carried `h` steps on, and the response
#' at each step is a mixture of the states' laws. Intervals are that mixture's quantiles, and take
#' the parameters as known. For an autoregression the means are exact, and the quantiles come from
#' 20,000 simulated paths; for a custom family they come from its `draw` function.
#'
#' @inheritParams hmm_loglik
#' @param h The number of steps ahead. It defaults to 1, or to what `newdata` covers.
#' @param newdata The future values of any covariates: a data frame with `h` rows, or with `h` rows
#'   for each sequence in turn. A binomial whose trials varied needs them in a column `size`.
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
  check_model(model)
  level <- check_level(level, several = TRUE)
  past <- model_observations(model, data, id)
  count <- length(past$lengths)
  if (!is.null(newdata) && !is.data.frame(newdata)) {
    stop_argument("newdata", "a data frame of future covariates", newdata)
  }
  h <- check_count(
    h %||% max(NROW(newdata) / if (NROW(newdata) %% count == 0) count else 1, 1),
    "h",
    most = 1e6
  )
  check_size((past$rows + as.double(h) * count) * length(model$states), "The forecast")
  observed <- make_spec(model, past, threads, unknown)
  obs <- with_future(model, past, h, newdata)
  spec <- make_spec(model, obs, threads, unknown)
  rows <- rep(cumsum(obs$lengths) - h, each = h) + seq_len(h)
  spec <- with_future_sizes(spec, rows, newdata)
  states <- state_probabilities(spec, smooth = FALSE)[rows, , drop = FALSE]

  steps <- data.frame(id = rep(sequence_labels(past), each = h), step = seq_len(h))[c(
    has_sequences(past),
    TRUE
  )]
  families <- vapply(emissions_of(model), `[[`, "", "family")
  response <- do.call(
    c,
    lapply(
      unname(which(families != "log_density")),
      forecast_response,
      spec,
      rows,
      states,
      h,
      level
    )
  )
  response <- lapply(response, function(columns) cbind(steps, columns))
  if (has_sequences(past)) {
    states <- shaped_like_input(
      states,
      list(as_list = TRUE, lengths = rep(h, count), ids = past$ids)
    )
  }
  result <- list(
    states = states,
    response = if (length(response) == 1) {
      response[[1]]
    } else if (length(response) > 1) {
      response
    }
  )
  structure(result, class = "hmmkit_forecast", level = level, history = recent_history(observed))
}

# The last rows of each numeric variable, which a plot shows before the forecast.
recent_history <- function(spec, most = 200) {
  ends <- cumsum(spec$lengths)
  kept <- pmin(spec$lengths, most)
  rows <- rep(ends - kept, kept) + sequence(kept)
  history <- data.frame(id = rep(sequence_labels(spec$obs), kept), step = rows - rep(ends, kept))
  for (k in seq_along(emissions_of(spec$model))) {
    if (!emissions_of(spec$model)[[k]]$family %in% c("categorical", "log_density")) {
      y <- whole((spec$emissions[[k]]$inner %||% spec$emissions[[k]])[["y"]])
      history[law_columns(spec$model, k)] <- if (NCOL(y) == length(law_columns(spec$model, k))) {
        unclass(take(y, rows))
      }
    }
  }
  history
}

# The observations in sequence order, with `h` missing rows after each sequence.
with_future <- function(model, past, h, newdata) {
  lengths <- past$lengths + h
  is_past <- sequence(lengths) <= rep(past$lengths, lengths)
  source <- replace(rep(NA_integer_, length(is_past)), is_past, past$order %||% seq_len(past$rows))
  extended <- function(x) {
    x <- whole(x)
    if (is.data.frame(x)) as_frame(lapply(x, take, source), length(source)) else take(x, source)
  }
  variables <- covariate_names(replace(model, "covariates", list(model$covariates["transition"])))
  data <- if (has_covariates(model)) extended(as_data_frame(past$data)[covariate_names(model)])
  future <- future_covariates(variables, newdata, h, past)
  for (name in variables) {
    labelled <- function(x) if (is.factor(x)) as.character(x) else x
    data[[name]] <- labelled(data[[name]])
    if (is.matrix(data[[name]])) {
      data[[name]][!is_past, ] <- future[[name]]
    } else {
      data[[name]][!is_past] <- labelled(future[[name]])
    }
  }
  list(
    data = data,
    lengths = lengths,
    rows = length(source),
    ids = past$ids,
    as_list = past$as_list,
    arg = "data",
    responses = lapply(seq_along(emissions_of(model)), function(k) {
      extended(raw_response(k, model, past))
    }),
    known = if (!is.null(past$known)) extended(past$known)
  )
}

future_covariates <- function(variables, newdata, h, past) {
  if (length(variables) == 0) {
    return(NULL)
  }
  wanted <- h * length(past$lengths)
  if (!NROW(newdata) %in% c(h, wanted)) {
    abort(
      "data",
      "The forecast needs the future values of ",
      listed(code(variables)),
      ", in `newdata`.",
      hint = paste0(
        "Give a data frame with ",
        counted(h, "row"),
        if (wanted > h) ", or that many for each sequence",
        "."
      )
    )
  }
  newdata <- as.data.frame(newdata)
  frame <- covariate_frame(
    variables,
    list(data = newdata, lengths = nrow(newdata), rows = nrow(newdata), arg = "newdata"),
    function() rep(TRUE, nrow(newdata))
  )
  rows <- rep_len(seq_len(nrow(frame)), wanted)
  if (isTRUE(past$id_column %in% names(newdata))) {
    sequence <- match(newdata[[past$id_column]], past$ids)
    rows <- order(sequence)
    if (!identical(sequence[rows], rep(seq_along(past$ids), each = h))) {
      abort(
        "data",
        "`newdata` must have ",
        counted(h, "row"),
        " for each value of ",
        code(past$id_column),
        " in the data."
      )
    }
  }
  take(frame, rows)
}

with_future_sizes <- function(spec, rows, newdata) {
  for (k in which(vapply(emissions_of(spec$model), has_own_sizes, TRUE))) {
    if (is.null(newdata[["size"]]) || length(rows) %% nrow(newdata) != 0) {
      abort(
        "data",
        "The forecast needs the future numbers of trials, in a column `size` of `newdata`."
      )
    }
    spec$emissions[[k]]$sizes[rows] <- check_counts(newdata$size, "size")
  }
  spec
}

# A data frame for each variable of response `k`.
forecast_response <- function(k, spec, rows, states, h, level) {
  emission <- emissions_of(spec$model)[[k]]
  names <- law_columns(spec$model, k)
  if (emission$family == "categorical") {
    chances <- mixture_means(spec, k, rows, states)
    columns <- lapply(seq_len(ncol(chances)), function(symbol) chances[, symbol])
    return(stats::setNames(
      list(as_frame(stats::setNames(columns, emission_symbols(emission)))),
      names
    ))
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
    stats::setNames(as.data.frame(own), c("mean", bounds))
  })
}

lagged_forecast <- function(spec, k, rows, states, h, probs) {
  first <- seq(1, length(rows), by = h)
  if (any(spec$emissions[[k]]$unconditioned[rows[first]])) {
    abort(
      "data",
      "An autoregression cannot be forecast unless the last `ar` values of each sequence are observed."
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
  cat("State probabilities by step\n")
  print(if (is.list(x$states)) utils::head(x$states, 3) else x$states, digits = digits)
  responses <- if (is.data.frame(x$response)) list(response = x$response) else x$response
  for (name in names(responses)) {
    bounded <- "lower" %in% names(responses[[name]])
    cat(
      "\nForecast of ",
      name,
      if (bounded) paste0(", with ", 100 * attr(x, "level")[1], "% intervals"),
      "\n",
      sep = ""
    )
    print(responses[[name]], digits = digits, row.names = FALSE)
  }
  invisible(x)
}
