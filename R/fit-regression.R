# Turns emissions into regressions.

lagged_families <- c("normal", "t", "mvnormal")

with_regressions <- function(model, formulas, ar, obs) {
  emissions <- emissions_of(model)
  takes_lags <- families_of(model) %in% lagged_families
  if (isTRUE(ar > 0) && !any(takes_lags)) {
    abort("argument", "`ar` needs a normal, t or multivariate normal response.")
  }
  responses <- responses_of(model)
  for (k in seq_along(emissions)) {
    lags <- if (takes_lags[k]) ar %||% responses[[k]][["ar"]] %||% 0L else 0L
    formula <- formulas[[k]]
    if (keeps_its_form(emissions[[k]], responses[[k]], formula, lags)) {
      next
    }
    responses[[k]] <- with_design(responses[[k]], formula, lags, raw_response(k, model, obs), obs)
    emissions[[k]] <- as_regression(emissions[[k]], responses[[k]], model$states)
    model$responses <- responses
  }
  set_emissions(model, emissions)
}

# Whether an emission is plain and stays so, or is already the regression that is asked for.
keeps_its_form <- function(emission, response, formula, lags) {
  is_plain <- lags == 0 && is.null(emission[["coefficients"]]) && is_intercept_only(formula %||% ~1)
  is_plain || is.null(formula) && identical(lags, response[["ar"]])
}

with_design <- function(response, formula, ar, y, obs) {
  y <- whole(y)
  is_observed <- function() if (NCOL(y) > 1) rowSums(!is.na(y)) > 0 else !c(is_missing_value(y))
  if (!is.null(formula) || is.null(response$design)) {
    formula <- detach_formula(formula %||% ~1, colnames(obs$data))
    response$design <- new_design(formula, obs, is_observed)
  }
  response$ar <- ar
  if (ar > 0) {
    response$centre <- unname(colMeans(as.matrix(as_numbers(y, "The response", obs)), na.rm = TRUE))
  }
  response
}

as_regression <- function(emission, response, states) {
  family <- univariate_families[[emission$family]]
  if (is.null(family$regress) && !emission$family %in% c("categorical", "mvnormal")) {
    abort(
      "argument",
      sprintf("The %s family takes no covariates, so its formula must be `~ 1`.", emission$family)
    )
  }
  columns <- regression_columns(emission, response)
  labels <- c(list(states), if (is.null(family)) list(emission_labels(emission)))
  old <- emission[["coefficients"]]
  if (is.null(old)) {
    field <- names(family$links)[1] %||% intersect(c("prob", "mean"), names(emission))
    emission$roles <- if (emission$family == "categorical") logit_roles(emission$prob, 1)
    intercept <- linear_intercept(emission, field)
    emission[[field]] <- NULL
  } else {
    intercept <- array(0, utils::head(dim(old), -1))
  }
  coefficients <- start_coefficients(intercept, labels, columns, old)
  others <- emission[!names(emission) %in% c("family", "coefficients")]
  regression <- new_emission(emission$family, c(list(coefficients = coefficients), others))
  structure(regression, outcomes = attr(emission, "outcomes"))
}

regression_columns <- function(emission, response) {
  variables <- if (emission$family == "mvnormal") response_columns(response, emission)
  columns <- c(response$design$columns, if (response$ar > 0) lag_names(response$ar, variables))
  if (length(columns) == 0 || anyDuplicated(columns)) {
    abort(
      "argument",
      sprintf("The formula of `%s` ", response$name %||% "y"),
      "needs at least one term, and distinct names for them."
    )
  }
  columns
}

linear_intercept <- function(emission, field) {
  value <- emission[[field]]
  switch(
    emission$family,
    categorical = log_odds(value, emission$roles),
    mvnormal = value,
    gamma = log(emission$shape / value),
    switch(
      univariate_families[[emission$family]]$links[[1]],
      identity = value,
      log = log(pmax(value, 1e-10)),
      logit = stats::qlogis(pmin(pmax(value, 1e-10), 1 - 1e-10))
    )
  )
}

# An array with a last dimension for `columns`: the `old` one's terms if all are kept, and otherwise
# `intercept` with zero slopes.
start_coefficients <- function(intercept, labels, columns, old = NULL) {
  values <- matrix(0, length(intercept), length(columns), dimnames = list(NULL, columns))
  old_columns <- dimnames(old)[[length(labels) + 1]]
  if (length(old_columns) > 0) {
    shared <- intersect(old_columns, columns)
    values[, shared] <- matrix(old, length(intercept), dimnames = list(NULL, old_columns))[, shared]
  } else {
    values[, columns == "(Intercept)"] <- intercept
  }
  array(values, c(dim(intercept) %||% length(intercept), length(columns)), c(labels, list(columns)))
}
