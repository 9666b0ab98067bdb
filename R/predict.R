#' Predict from a model
#'
#' The first three types describe the rows of `newdata` as a sequence, given its responses. The other
#' three describe the model at each row's covariates, and for a fit come with intervals from the
#' delta method, on the log or logit scale where that keeps them in range.
#'
#' @param object A model or a fit.
#' @param newdata Data, as in [hmm_loglik()]. For the last three types it needs only the covariates,
#'   and for a fit defaults to its own.
#' @param type One of
#' * `"response"`: the [fitted values][residuals.hmmkit_model];
#' * `"state"`: the Viterbi path;
#' * `"posterior"`: the smoothed state probabilities;
#' * `"transition"`: the probability of each move into a row with these covariates;
#' * `"stationary"`: the long-run state probabilities, were the covariates to stay as they are;
#' * `"mean"`: each state's mean response, or symbol probabilities. Lags are at the response's
#'   average, and a binomial whose trials vary has one trial.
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
  type = c("response", "state", "posterior", "transition", "stationary", "mean"),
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
    return(by_row(object, newdata, id, unknown = unknown, threads = threads))
  }
  part <- if (type == "mean") emission_part(object) else chain_part(object)
  obs <- covariate_observations(object, part, newdata)
  quantity <- switch(
    type,
    transition = transition_quantity,
    stationary = stationary_quantity,
    mean = mean_quantity
  )(part, obs)
  result <- cbind(
    take(obs$data, quantity$labels$row),
    quantity$labels,
    estimate = quantity$at(part)
  )
  if (!is.null(level) && !is.null(object[["data"]])) {
    errors <- delta_errors(object, function(model) {
      quantity$at(replace(part, quantity$fields, model[quantity$fields]))
    })
    result[c("lower", "upper")] <- wald_interval(
      result[[ncol(result)]],
      errors,
      quantity$link,
      check_level(level)
    )
  }
  rownames(result) <- NULL
  result
}

# The model cut down to its transitions, or to its emissions, so that it needs no other covariates.
chain_part <- function(model) {
  part <- model[intersect(
    names(model),
    c("transition", "initial", "states", "format_version", "covariates")
  )]
  part$covariates$initial <- NULL
  c(part, list(emission = emit_log_density()))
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
  obs <- if (is.null(newdata) && length(variables) == 0) {
    list(data = NULL, lengths = 1L, rows = 1, arg = "newdata")
  } else {
    replace(model_observations(model, newdata, NULL), "arg", "newdata")
  }
  data <- covariate_frame(variables, obs, function() rep(!is.null(newdata), obs$rows))
  list(data = data, lengths = rep(1L, obs$rows), rows = obs$rows, arg = "newdata")
}

# A quantity has the `labels` of its values, their `link`, the function that computes them `at` a
# model, and the `fields` of the model that it reads.
transition_quantity <- function(part, obs) {
  states <- as_states(seq_along(part$states), part$states)
  check_size(obs$rows * length(states)^2 * 8, "The table of transitions")
  x <- if (!is.null(part$covariates$transition)) {
    design_values(part$covariates$transition$design, obs, function() rep(TRUE, obs$rows))$x
  }
  at <- function(model) {
    if (is.null(x)) {
      return(rep(c(t(as.matrix(model$transition))), obs$rows))
    }
    logit <- model$covariates$transition
    spec <- list(
      n = length(states),
      lengths = nrow(x),
      transition = list(kind = "logit", roles = logit$roles, design = design_spec(x)),
      parameters = c(rep(1 / length(states), length(states)), transition_block(model)$values)
    )
    c(aperm(array(checked(engine_transitions(spec)), c(nrow(x), length(states), length(states)))))
  }
  labels <- rev(expand.grid(
    to = states,
    from = states,
    row = seq_len(obs$rows),
    KEEP.OUT.ATTRS = FALSE
  ))
  list(
    labels = labels,
    link = "logit",
    at = at,
    fields = intersect(c("transition", "covariates"), names(part))
  )
}

stationary_quantity <- function(part, obs) {
  moves <- transition_quantity(part, obs)
  n <- length(part$states)
  at <- function(model) {
    c(apply(array(moves$at(model), c(n, n, obs$rows)), 3, function(x) stationary_of(t(x))))
  }
  labels <- rev(expand.grid(
    state = as_states(seq_len(n), part$states),
    row = seq_len(obs$rows),
    KEEP.OUT.ATTRS = FALSE
  ))
  list(labels = labels, link = "logit", at = at, fields = moves$fields)
}

mean_quantity <- function(part, obs) {
  responses <- lawful_responses(part)
  n <- length(part$states)
  spec <- blank_spec(
    part,
    obs,
    lapply(emissions_of(part), function(e) if (has_own_sizes(e)) rep(1, obs$rows))
  )
  rows <- rep(seq_len(obs$rows), each = n)
  weights <- diag(n)[rep(seq_len(n), obs$rows), , drop = FALSE]
  at <- function(model) {
    spec$model <- model
    spec$parameters <- flatten(model_blocks(model))
    unlist(lapply(responses, function(k) mixture_means(spec, k, rows, weights)))
  }
  names <- lapply(responses, mean_columns, model = part)
  links <- vapply(
    emissions_of(part)[responses],
    function(emission) {
      support <- univariate_families[[emission$family]]$support %||% "real"
      is_share <- emission$family %in%
        c("categorical", "beta") ||
        emission$family == "binomial" && identical(emission[["size"]] %||% 1, 1)
      if (is_share) {
        "logit"
      } else if (support %in% c("count", "positive")) {
        "log"
      } else {
        "identity"
      }
    },
    ""
  )
  labels <- expand.grid(
    state = as_states(seq_len(n), part$states),
    row = seq_len(obs$rows),
    response = unlist(names),
    KEEP.OUT.ATTRS = FALSE,
    stringsAsFactors = FALSE
  )
  list(
    labels = labels[c(2, 1, 3)],
    link = rep(links, lengths(names) * length(rows)),
    at = at,
    fields = "emission"
  )
}

# The standard errors of `quantity(model)`, from small steps along each root of the covariance.
delta_errors <- function(fit, quantity) {
  estimates <- fit_covariance(fit)
  blocks <- model_blocks(fit)
  value <- estimates$table$value
  room <- ifelse(estimates$table$link %in% c("simplex", "logit", "log"), value, Inf)
  room <- pmin(room, ifelse(estimates$table$link == "logit", 1 - value, Inf))
  centre <- quantity(fit)
  variance <- centre * 0
  for (k in seq_len(ncol(estimates$root))) {
    direction <- estimates$root[, k]
    step <- min(1e-4, 1e-3 * (room / abs(direction))[direction != 0])
    variance <- variance +
      ((quantity(unflatten(fit, value + step * direction, blocks)) - centre) / step)^2
  }
  sqrt(variance)
}
