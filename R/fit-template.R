# The model that a fit fills in: the given start, or placeholders, with any covariates added.

most_automatic_states <- 1000

fit_template <- function(settings, obs, start) {
  model <- if (is.null(start)) {
    blank_chain(settings, obs)
  } else {
    unclass(start)[setdiff(names(start), c(fit_fields, "constraints"))]
  }
  model <- with_initial(model, settings[["initial"]], obs)
  model <- with_transition(model, settings[["transition"]], settings[["fixed"]], obs)
  formulas <- formulas_in(settings[["x"]])
  ar <- if (!is.null(settings[["ar"]])) check_count(settings$ar, "ar", least = 0, most = 1000)
  if (is.null(start) || !is.null(formulas)) {
    model <- with_responses(model, formulas, settings[["family"]], obs, start)
  } else {
    check_same_families(settings[["family"]], model)
  }
  model <- with_regressions(model, formulas, ar, obs)
  if (!isS4(model$transition) && is.null(model$covariates$transition)) {
    model$pattern <- transition_pattern(model)[c("kind", "p", "i")]
  }
  structure(model, class = "hmmkit_model")
}

blank_chain <- function(settings, obs) {
  labels <- if (is_text(obs$known)) symbols_in(obs$known)
  n <- settings[["n_states"]] %||%
    if (length(labels) > 0) length(labels) else highest_known(obs$known)
  if (is.null(n)) {
    abort("argument", "`n_states` is missing.", hint = "To compare several, use `hmm_select()`.")
  }
  n <- check_count(n, "n_states", most = most_automatic_states)
  if (n > obs$rows || n < length(labels)) {
    abort(
      "argument",
      "`n_states` is ",
      n,
      ", but there are ",
      if (n > obs$rows) {
        paste("only", counted(obs$rows, "observation"))
      } else {
        paste(length(labels), "states among `known_states`")
      },
      "."
    )
  }
  states <- as.character(seq_len(n))
  if (!all(labels %in% states)) {
    states <- make.unique(replace(states, seq_along(labels), labels))
  } else if (is.numeric(settings[["initial"]]) && length(first_names(settings$initial)) == n) {
    states <- check_labels(names(settings$initial), "State names")
  }
  list(
    transition = matrix(1 / n, n, n, dimnames = list(states, states)),
    emission = NULL,
    initial = stats::setNames(rep(1 / n, n), states),
    states = states,
    stationary = FALSE,
    format_version = format_version
  )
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

move_names <- function(states) {
  outer(states, states, function(from, to) paste0("transition[", from, ",", to, "]"))
}

# A logit has no parameter for a move's probability, so one fixed at zero is made impossible instead.
forbidden_moves <- function(fixed, states) {
  zeros <- names(Filter(function(value) is_number(value) && value == 0, as.list(fixed)))
  which(move_names(states) %in% zeros | move_names(seq_along(states)) %in% zeros)
}

# Each row's reference is the outcome that `preferred` names if that is possible, and else the first.
logit_roles <- function(base, preferred) {
  roles <- ifelse(unname(base) > 0, role_free, role_impossible)
  if (any(rowSums(roles) == 0)) {
    abort("argument", "`fixed` leaves a state with no possible move.")
  }
  rows <- seq_len(nrow(base))
  reference <- ifelse(
    roles[cbind(rows, preferred)] == role_free,
    preferred,
    max.col(roles, "first")
  )
  replace(roles, cbind(rows, reference), role_reference)
}

log_odds <- function(base, roles) {
  ifelse(roles == role_free, log(base / rowSums(base * (roles == role_reference))), 0)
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

with_logit <- function(model, part, formula, base, obs) {
  if (length(formula) != 2) {
    abort("argument", code(part), " must be a formula with no left side, such as `~ x`.")
  }
  old <- model$covariates[[part]]
  model$covariates[[part]] <- NULL
  if (is_intercept_only(formula)) {
    return(model)
  }
  design <- new_design(detach_formula(formula, colnames(obs$data)), obs, chain_rows(part, obs))
  if (!is.null(attr(design$terms, "offset")) || length(design$columns) == 0) {
    abort("argument", code(part), " needs at least one term, and cannot have an offset.")
  }
  roles <- old$roles %||% logit_roles(base, seq_len(nrow(base)))
  labels <- list(if (part == "transition") model$states, model$states)
  coefficients <- start_coefficients(
    log_odds(base, roles),
    labels,
    design$columns,
    old$coefficients
  )
  model$covariates[[part]] <- list(design = design, roles = roles, coefficients = coefficients)
  if (part == "transition") {
    model$transition <- as.matrix(model$transition)
    model$pattern <- NULL
  }
  model
}

# The probabilities of a logit at one row of its design.
logit_probabilities <- function(logit, x) {
  linear <- matrix(matrix(logit$coefficients, length(logit$roles)) %*% x, nrow(logit$roles))
  linear[logit$roles == role_impossible] <- -Inf
  weights <- exp(linear - apply(linear, 1, max))
  weights / rowSums(weights)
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
  set_emissions(
    model,
    lapply(emissions_of(model), function(emission) {
      if (emission$family == "vonmises") {
        emission$mu[] <- ifelse(
          abs(emission$mu) <= pi,
          emission$mu,
          (emission$mu + pi) %% (2 * pi) - pi
        )
      }
      emission
    })
  )
}
