#' Predict from a model
#'
#' The first three types describe the rows of `newdata` as a sequence, given its responses. The
#' others describe the model at each row's covariates, and for a fit come with intervals from the
#' delta method, on the log or logit scale where that keeps them in range. What rests on an estimate
#' at the boundary, or on one that the data do not determine, has `NA` for its interval. A row of
#' the fit's own data that lacks a covariate has no estimate.
#'
#' @param object A model or a fit.
#' @param newdata Data, as in [hmm_loglik()]. For those others it needs only the covariates,
#'   and for a fit defaults to its own.
#' @param type One of
#' * `"response"`: the [fitted values][residuals.hmmkit_model];
#' * `"state"`: the Viterbi path;
#' * `"posterior"`: the smoothed state probabilities;
#' * `"transition"`: the probability of each move into a row with these covariates;
#' * `"stationary"`: the long-run state probabilities, were the covariates to stay as they are;
#' * `"initial"`: the state probabilities of a first row with these covariates;
#' * `"mean"`: each state's mean response, or symbol probabilities. Lags are at the response's
#'   average, and a `cbind(successes, failures)` whose trials vary has one trial.
#' @param level The confidence level, or `NULL` for no intervals.
#' @inheritParams hmm_loglik
#' @return For the first three types, a value for each row. For the others, a data frame with the
#'   covariates, the `row` of `newdata`, what is predicted (`from` and `to`; `state`; or `state` and
#'   `response`), its `estimate`, and for a fit `lower` and `upper`.
#' @seealso [hmm_forecast()] for the future.
#' @examples
#' roads <- as.data.frame(Seatbelts)
#' fit <- hmm_fit(DriversKilled ~ law, roads, n_states = 2, transition = ~PetrolPrice)
#' predict(fit, data.frame(PetrolPrice = c(0.09, 0.12)), type = "transition")
#' predict(fit, data.frame(law = 0:1), type = "mean")
#' @export
predict.hmmkit_model <- function(
  object,
  newdata = NULL,
  type = c("response", "state", "posterior", "transition", "stationary", "initial", "mean"),
  id = NULL,
  ...,
  level = 0.95,
  unknown = "error",
  threads = NULL
) {
  check_no_dots(...)
  check_model(object, "object")
  type <- check_choice(type, eval(formals()$type), "type")
  by_row <- switch(type, response = fitted, state = hmm_decode, posterior = hmm_smooth)
  if (!is.null(by_row)) {
    return(withCallingHandlers(
      by_row(object, newdata, id, unknown = unknown, threads = threads),
      hmmkit_error = blame_newdata
    ))
  }
  source <- if (type == "stationary") "transition" else type
  part <- if (source == "mean") emission_part(object) else chain_part(object, source)
  obs <- covariate_observations(object, part, newdata)
  quantity <- switch(
    type,
    transition = transition_quantity,
    stationary = stationary_quantity,
    initial = initial_quantity,
    mean = mean_quantity
  )(part, obs)
  result <- cbind(quantity$labels, estimate = quantity$at(object))
  if (!is.null(level) && holds_data(object)) {
    level <- check_level(level)
    errors <- delta_errors(check_fit(object, "object"), quantity$at, source)
    result[c("lower", "upper")] <- wald_interval(result$estimate, errors, quantity$link, level)
  }
  # A missing covariate had a stand-in, which must not show.
  result[result$row %in% unlist(obs$gaps), -seq_along(quantity$labels)] <- NA
  at_rows <- function(x, gaps) take(x, replace(result$row, result$row %in% gaps, NA))
  covariates <- Map(at_rows, obs$data, obs$gaps)
  # The result's own columns keep their names.
  names(covariates) <- make.unique(c(names(result), names(covariates)))[-seq_along(result)]
  as_frame(c(covariates, result))
}

# The functions that do the work know this argument as `data`.
blame_newdata <- function(error) {
  error$message <- sub("^`data`", "`newdata`", error$message)
  stop(error)
}

# The model cut down to one part, so that it needs no other covariates.
chain_part <- function(model, name) {
  list(states = model$states, covariates = model$covariates[name], emission = emit_log_density())
}

emission_part <- function(model) {
  model[intersect(
    names(model),
    c("transition", "initial", "states", "format_version", "emission", "responses")
  )]
}

# Each row is its own sequence, so that no row is anyone's lag.
covariate_observations <- function(model, part, newdata) {
  variables <- covariate_names(part)
  if (is_pieces(newdata) && length(variables) > 0 && all(variables %in% names(newdata))) {
    newdata <- blaming(
      "data",
      "`newdata` is not a table.",
      data.frame(newdata, check.names = FALSE)
    )
  }
  obs <- if (is.null(newdata) && length(variables) == 0) {
    list(data = NULL, lengths = 1L, rows = 1, arg = "newdata")
  } else {
    replace(model_observations(model, newdata), "arg", "newdata")
  }
  data <- covariate_frame(variables, obs, function() rep(!is.null(newdata), obs$rows))
  list(
    data = data,
    lengths = rep(1L, obs$rows),
    rows = obs$rows,
    arg = "newdata",
    is_new = !is.null(newdata),
    gaps = lapply(variables, function(name) which(is_missing_value(column_of(obs$data, name))))
  )
}

# The standard errors of `quantity(model)`, from small steps along each root of the covariance. It
# depends on the parameters of one `source`. What the data do not determine is NA.
delta_errors <- function(fit, quantity, source) {
  estimates <- fit_covariance(fit)
  table <- estimates$table
  blocks <- model_blocks(fit)
  fields <- c(source, if (isTRUE(fit$stationary)) "transition")
  is_read <- if (source == "mean") table$owner > 0 else table$owner == 0 & table$field %in% fields
  room <- ifelse(is_probability(table$link) | table$link == "log", table$value, Inf)
  room <- pmin(room, ifelse(table$link == "logit", 1 - table$value, Inf))
  variance_along <- function(root) {
    slope <- function(direction) {
      step <- min(1e-3, 1e-3 * (room / abs(direction))[direction != 0])
      moved <- function(sign) {
        quantity(unflatten(fit, table$value + sign * step * direction, blocks))
      }
      (moved(1) - moved(-1)) / (2 * step)
    }
    root <- root * is_read
    Reduce(function(total, k) total + slope(root[, k])^2, which(colSums(root != 0) > 0), 0)
  }
  variance <- variance_along(estimates$root)
  is_flat <- variance_along(estimates$flat_root) > variance
  is_stuck <- variance == 0 & any(estimates$on_boundary & is_read)
  rep_len(ifelse(is_flat | is_stuck, NA_real_, sqrt(variance)), length(quantity(fit)))
}
