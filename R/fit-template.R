# The model that a fit fills in: the given start, or placeholders, with any covariates added.

most_automatic_states <- 1000

fit_template <- function(settings, obs, start) {
  model <- if (is.null(start)) blank_chain(settings, obs) else unclass(bare_model(start))
  model$constraints <- NULL
  formulas <- formulas_in(settings[["x"]])
  # A `.` in any formula leaves out every response.
  obs$used_columns <- c(obs$used_columns, unlist(lapply(formulas, response_variables)))
  model <- with_initial(model, settings[["initial"]], obs)
  model <- with_transition(model, settings[["transition"]], settings[["fixed"]], obs)
  ar <- if (!is.null(settings[["ar"]])) check_count(settings$ar, "ar", least = 0, most = 1000)
  if (is.null(start) || !is.null(formulas)) {
    model <- with_responses(model, formulas, settings[["family"]], obs, start)
  } else {
    if (!is.null(settings[["family"]])) {
      check_same_families(settings$family, model)
    }
    model <- with_response_name(model, obs)
  }
  model <- with_regressions(model, formulas, ar, obs)
  if (!isS4(model$transition) && is.null(model$covariates$transition)) {
    model$pattern <- transition_pattern(model)[c("kind", "p", "i")]
  }
  structure(model, class = "hmmkit_model")
}

blank_chain <- function(settings, obs) {
  states <- new_states(settings, obs)
  list(
    transition = state_array(1 / length(states), states, states),
    emission = NULL,
    initial = state_array(1 / length(states), states),
    states = states,
    stationary = FALSE,
    format_version = format_version
  )
}

# Named by the labels of `known_states`, or else by a fixed `initial`, or else by number.
new_states <- function(settings, obs) {
  labels <- if (is_text(obs$known)) symbols_in(obs$known)
  n <- count_states(settings[["n_states"]], labels, obs)
  states <- as.character(seq_len(n))
  initial <- settings[["initial"]]
  if (!all(labels %in% states)) {
    make.unique(replace(states, seq_along(labels), labels))
  } else if (is.numeric(initial) && length(first_names(initial)) == n) {
    check_labels(names(initial), "State names")
  } else {
    states
  }
}

count_states <- function(n, labels, obs) {
  n <- n %||% if (length(labels) > 0) length(labels) else highest_known(obs$known)
  if (is.null(n)) {
    abort("argument", "`n_states` is missing.", hint = "To compare several, use `hmm_select()`.")
  }
  n <- check_count(n, "n_states", most = most_automatic_states)
  if (n > obs$rows) {
    abort(
      "argument",
      sprintf("`n_states` is %s, but the data have only %s.", n, counted(obs$rows, "row"))
    )
  }
  if (n < length(labels)) {
    abort("argument", "`n_states` is ", n, ", but `known_states` has ", length(labels), ".")
  }
  n
}

highest_known <- function(known) {
  if (is.numeric(known) && !all(is.na(known))) max(known, na.rm = TRUE)
}

with_initial <- function(model, initial, obs) {
  if (is.null(initial)) {
    return(model)
  }
  model$stationary <- identical(initial, "stationary")
  if (is_formula(initial)) {
    return(with_logit(model, "initial", initial, t(model$initial), obs))
  }
  model$covariates$initial <- NULL
  if (is.numeric(initial)) {
    given <- check_initial(initial, length(model$states), c("n_states", "", "initial"))
    model$initial[] <- take(given, match_states(first_names(given), model$states, "`initial`"))
  } else if (!model$stationary && !identical(initial, "free")) {
    stop_argument(
      "initial",
      "\"free\", \"stationary\", a vector of probabilities or a formula",
      initial
    )
  }
  model
}

with_transition <- function(model, formula, fixed, obs) {
  if (!is.null(formula)) {
    if (!is_formula(formula)) {
      stop_argument(
        "transition",
        "a formula such as `~ x`",
        formula,
        "To give a matrix, start from `hmm_model()`."
      )
    }
    base <- as.matrix(model$transition)
    base[forbidden_moves(fixed, model$states)] <- 0
    model <- with_logit(model, "transition", formula, base, obs)
  }
  if (!is.null(model$covariates$transition) && model$stationary) {
    abort(
      "argument",
      "Transitions that depend on covariates have no one stationary distribution.",
      hint = "Use `initial = \"free\"`."
    )
  }
  model
}

# Brings the fields that follow from the parameters up to date.
with_derived_fields <- function(model) {
  for (part in names(model$covariates)) {
    logit <- model$covariates[[part]]
    model[[part]][] <- logit_probabilities(logit, logit$design$means)
  }
  if (isTRUE(model$stationary)) {
    model$initial[] <- stationary_of(model$transition, model)
  }
  for (k in which(families_of(model) == "vonmises")) {
    emissions <- emissions_of(model)
    emissions[[k]]$mu[] <- wrap_angle(emissions[[k]]$mu)
    model <- set_emissions(model, emissions)
  }
  model
}

wrap_angle <- function(x) {
  ifelse(abs(x) <= pi, x, (x + pi) %% (2 * pi) - pi)
}
