# Checks of a model that may have been saved, or edited by hand.

# Quick enough for every call, since the engine checks the numbers.
check_model <- function(model, arg = "model") {
  if (missing(model)) {
    stop_missing(arg)
  }
  if (!is.list(model) || !inherits(model, "hmmkit_model")) {
    stop_argument(arg, "a model from `hmm_model()` or `hmm_fit()`", model)
  }
  check_format(model, arg)
  if (!is_well_formed(unclass(model))) {
    explain_model(model)
  }
  model
}

is_well_formed <- function(model) {
  states <- model[["states"]]
  if (!is.character(states) || anyNA(states) || anyDuplicated(states)) {
    return(FALSE)
  }
  emissions <- if (is.list(model[["emission"]])) emissions_of(model)
  has_transition_of(model[["transition"]], states) &&
    is.numeric(model[["initial"]]) &&
    is_by_state(model$initial, states) &&
    has_emissions_of(emissions, states) &&
    has_designs_for(model, emissions)
}

is_by_state <- function(x, states) {
  if (!is.numeric(x) && !is.list(x) && !isS4(x)) {
    return(FALSE)
  }
  labels <- first_names(x)
  NROW(x) == length(states) && (is.null(labels) || identical(labels, states))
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
    is_emission(emission) && all(vapply(state_arrays(emission), is_by_state, TRUE, states))
  }
  length(emissions) > 0 && all(vapply(emissions, is_sound, TRUE))
}

# The fields that only a fit has.
has_designs_for <- function(model, emissions) {
  is_part <- function(part) is.list(part) && (is.null(part$design) || is.list(part$design))
  are_parts <- function(x) is.null(x) || is.list(x) && all(vapply(x, is_part, TRUE))
  are_parts(model[["covariates"]]) &&
    are_parts(model[["responses"]]) &&
    length(model[["responses"]]) %in% c(0, length(emissions)) &&
    is.list(model[["settings"]] %||% list())
}

# Says what is wrong with a model that the quick check or the engine has refused.
explain_model <- function(model, ...) {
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
