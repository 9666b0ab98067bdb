# The multinomial logits of transitions and of the initial state.

move_names <- function(states) {
  outer(states, states, function(from, to) paste0("transition[", from, ",", to, "]"))
}

# A logit has no parameter for a move's probability, so one fixed at zero is made impossible
# instead.
forbidden_moves <- function(fixed, states) {
  zeros <- names(Filter(function(value) is_number(value) && value == 0, as.list(fixed)))
  which(move_names(states) %in% zeros | move_names(seq_along(states)) %in% zeros)
}

# Each row's reference is the outcome that `preferred` names if that is possible, and else the
# first.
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

# The likelihood is flat far out in a logit, so a start near zero could not come back.
log_odds <- function(base, roles) {
  base <- pmax(base, 1e-6)
  ifelse(roles == role_free, log(base / rowSums(base * (roles == role_reference))), 0)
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
  design <- new_design(
    detach_formula(formula, colnames(obs$data)),
    obs,
    chain_rows(part, obs),
    TRUE
  )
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

# The probabilities of a logit at one row of its design, or at each column of a matrix of such rows.
# The result has a row for each group, and those of one column follow those of the last.
logit_probabilities <- function(logit, x) {
  roles <- logit$roles
  linear <- matrix(logit$coefficients, length(roles)) %*% x
  linear[c(roles == role_impossible), ] <- -Inf
  linear <- matrix(aperm(array(linear, c(dim(roles), NCOL(x))), c(1, 3, 2)), ncol = ncol(roles))
  weights <- exp(linear - row_maxima(linear))
  weights / rowSums(weights)
}
