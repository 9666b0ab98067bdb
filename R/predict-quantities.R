# What predict() can say of a model at given covariates.

# A quantity has the `labels` of its values, their `link`, and the function that computes them `at`
# a model.
transition_quantity <- function(part, obs) {
  n <- length(part$states)
  check_size(obs$rows * n^2 * 8, "The table of transitions")
  x <- logit_rows(part$covariates$transition, obs)
  at <- function(model) {
    if (is.null(x)) {
      return(rep(c(t(as.matrix(model$transition))), obs$rows))
    }
    c(aperm(array(checked(engine_transitions(chain_spec_at(x, model))), c(nrow(x), n, n))))
  }
  list(labels = state_grid(part, obs, c("from", "to")), link = "logit", at = at)
}

# A chain whose transitions follow the rows of the design `x`, with nothing observed.
chain_spec_at <- function(x, model) {
  roles <- model$covariates$transition$roles
  n <- nrow(roles)
  list(
    n = n,
    lengths = nrow(x),
    transition = list(kind = "logit", roles = roles, design = design_spec(x)),
    parameters = c(rep(1 / n, n), transition_block(model)$values)
  )
}

logit_rows <- function(logit, obs) {
  if (!is.null(logit)) design_values(logit$design, obs, function() rep(obs$is_new, obs$rows))$x
}

# Each row with each state under each of the `names`, the last of which changes fastest.
state_grid <- function(part, obs, names) {
  states <- as_states(seq_along(part$states), part$states)
  axes <- c(list(row = seq_len(obs$rows)), stats::setNames(rep(list(states), length(names)), names))
  rev(expand.grid(rev(axes), KEEP.OUT.ATTRS = FALSE))
}

initial_quantity <- function(part, obs) {
  x <- logit_rows(part$covariates$initial, obs)
  at <- function(model) {
    if (is.null(x)) {
      return(rep(unname(with_derived_fields(model)$initial), obs$rows))
    }
    c(t(logit_probabilities(model$covariates$initial, t(x))))
  }
  list(labels = state_grid(part, obs, "state"), link = "logit", at = at)
}

stationary_quantity <- function(part, obs) {
  x <- logit_rows(part$covariates$transition, obs)
  at <- function(model) {
    if (is.null(x)) {
      return(rep(stationary_of(model$transition), obs$rows))
    }
    checked(engine_stationary(chain_spec_at(x, model)))
  }
  list(labels = state_grid(part, obs, "state"), link = "logit", at = at)
}

mean_quantity <- function(part, obs) {
  responses <- lawful_responses(part)
  n <- length(part$states)
  sizes <- lapply(emissions_of(part), function(e) if (has_own_sizes(e)) rep(1, obs$rows))
  blank <- blank_spec(part, obs, sizes)
  rows <- rep(seq_len(obs$rows), each = n)
  weights <- certain_states(rep(seq_len(n), obs$rows), n)
  at <- function(model) {
    spec <- blank
    spec$model$emission <- model$emission
    spec$parameters <- flatten(model_blocks(spec$model))
    unlist(lapply(responses, function(k) mixture_means(spec, k, rows, weights)))
  }
  names <- lapply(responses, mean_columns, model = part)
  links <- vapply(emissions_of(part)[responses], mean_link, "")
  grid <- state_grid(part, obs, "state")
  labels <- as_frame(c(
    lapply(grid, rep, sum(lengths(names))),
    list(response = rep(unlist(names), each = nrow(grid)))
  ))
  list(labels = labels, link = rep(links, lengths(names) * length(rows)), at = at)
}

# The scale on which an interval for the mean stays in range.
mean_link <- function(emission) {
  is_one_trial <- emission$family == "binomial" && identical(emission[["size"]] %||% 1, 1)
  if (is_one_trial || emission$family %in% c("categorical", "beta")) {
    return("logit")
  }
  support <- support_of(emission)
  if (support %in% c("count", "positive")) "log" else "identity"
}
