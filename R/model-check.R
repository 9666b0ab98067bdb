# Checks of a model that may have been saved, or edited by hand.

# Quick enough for every call, since the engine checks the numbers.
check_model <- function(model, arg = "model") {
  if (missing(model)) {
    stop_missing(arg)
  }
  if (!is.list(model) || !inherits(model, "hmmkit_model")) {
    stop_argument(arg, "a model from `hmm_model()` or `hmm_fit()`", model)
  }
  fields <- unclass(model)
  check_format(fields, arg)
  if (!is_well_formed(fields)) {
    explain_model(model)
  }
  model
}

is_well_formed <- function(model) {
  states <- model[["states"]]
  emissions <- if (is.list(model[["emission"]])) emissions_of(model)
  has_chain_of(model, states) &&
    has_emissions_of(emissions, states) &&
    has_designs_for(model, emissions)
}

has_chain_of <- function(model, states) {
  are_states(states) &&
    has_transition_of(model[["transition"]], states) &&
    rlang::is_bool(model[["stationary"]]) &&
    is_numeric_by_state(model[["initial"]], states)
}

# Whether `x` is NULL, or a list whose elements all pass. A loop costs less here than vapply().
holds_for_all <- function(x, passes, ...) {
  if (!is.list(x)) {
    return(is.null(x))
  }
  for (element in x) {
    if (!passes(element, ...)) {
      return(FALSE)
    }
  }
  TRUE
}

are_states <- function(x) {
  is.character(x) && is.null(dim(x)) && !anyNA(x) && !anyDuplicated(x)
}

is_by_state <- function(x, states) {
  labels <- first_names(x)
  NROW(x) == length(states) && (is.null(labels) || identical(labels, states))
}

is_numeric_by_state <- function(x, states) {
  is.numeric(x) && is_by_state(x, states)
}

has_transition_of <- function(transition, states) {
  # A model that was read from a file may be the first to need Matrix.
  is_usable <- if (isS4(transition)) {
    requireNamespace("Matrix", quietly = TRUE) && inherits(transition, "dgCMatrix")
  } else {
    is.numeric(transition)
  }
  is_usable &&
    identical(dim(transition), rep(length(states), 2)) &&
    is_by_state(transition, states) &&
    identical(full_names(dimnames(transition)[[2]]) %||% states, states)
}

has_emissions_of <- function(emissions, states) {
  is_sound <- function(emission) {
    is_emission(emission) &&
      has_shape(unclass(emission)) &&
      has_arrays_of(unclass(emission), states)
  }
  length(emissions) > 0 && holds_for_all(emissions, is_sound)
}

has_arrays_of <- function(emission, states) {
  arrays <- state_arrays(emission)
  if (is_multivariate(emission$family)) {
    sigma <- arrays[["sigma"]]
    if (!is.list(sigma) || !is.numeric(unlist(sigma, use.names = FALSE))) {
      return(FALSE)
    }
    arrays$sigma <- stats::setNames(seq_along(sigma), names(sigma))
  }
  holds_for_all(arrays, is_numeric_by_state, states)
}

# Whether an emission has the fields from which R reads its size.
has_shape <- function(emission) {
  switch(
    emission$family,
    custom = is.list(emission[["parameters"]]) && rlang::is_named(emission$parameters),
    categorical = ,
    mvnormal = ,
    mvnormal_mixture = isTRUE(emission_width(emission) > 0),
    TRUE
  )
}

# The fields that only a fit has.
has_designs_for <- function(model, emissions) {
  holds_for_all(model[["covariates"]], is_logit) &&
    holds_for_all(model[["responses"]], is_response) &&
    length(model[["responses"]]) %in% c(0, length(emissions)) &&
    is.list(model[["settings"]] %||% list())
}

are_names <- function(x) {
  is.null(x) || is.character(x) && is.null(dim(x)) && !anyNA(x)
}

are_finite <- function(x) {
  is.numeric(x) && all(is.finite(x))
}

is_design <- function(design) {
  is.list(design) &&
    holds_for_all(design[c("variables", "columns", "sources")], are_names) &&
    is.numeric(design[["means"]]) &&
    length(design$means) == length(design$columns) &&
    length(design[["sources"]]) %in% c(0, length(design$columns))
}

is_logit <- function(logit) {
  is.list(logit) && is_design(logit[["design"]]) && has_roles(logit)
}

has_roles <- function(logit) {
  shape <- dim(logit[["coefficients"]])
  length(shape) == 3 &&
    is.numeric(logit$coefficients) &&
    is.integer(logit[["roles"]]) &&
    identical(dim(logit$roles), shape[1:2]) &&
    all(logit$roles %in% c(role_impossible, role_reference, role_free))
}

is_response <- function(response) {
  is.list(response) &&
    holds_for_all(response[c("name", "variables", "columns")], are_names) &&
    length(response[["name"]]) < 2 &&
    (is.null(response[["design"]]) || is_regression(response))
}

is_regression <- function(response) {
  lags <- response[["ar"]]
  is_design(response$design) &&
    is_number(lags) &&
    (lags == 0 || lags > 0 && are_finite(response[["centre"]]))
}

# Says what is wrong with a model that the quick check or the engine has refused.
explain_model <- function(model) {
  suppressMessages(reading("model", {
    build_model(model$transition, model$emission, model$initial %||% NA)
    lapply(emissions_of(model), recheck_emission)
  }))
  abort(
    "model",
    "The model is not valid: its parts do not fit together, or its numbers are out of range.",
    hint = "If its fields were edited by hand, pass them through `hmm_model()` again."
  )
}
