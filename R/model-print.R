print_logit <- function(logit, title, rows, digits) {
  say("\n", title)
  free <- logit$roles == role_free
  table <- matrix(logit$coefficients, length(free), dimnames = list(rows, logit$design$columns))
  print_corner(table[c(free), , drop = FALSE], digits)
}

print_parts <- function(model, digits) {
  states <- model$states
  at_average <- function(part) if (!is.null(model$covariates[[part]])) ", at the average covariates"
  say("\nInitial", if (isTRUE(model$stationary)) " (stationary)", at_average("initial"))
  print_corner(matrix(model$initial, 1, dimnames = list("", states)), digits, TRUE)
  if (!is.null(model$covariates$initial)) {
    print_logit(model$covariates$initial, "Initial log-odds", states, digits)
  }
  say("\nTransition", at_average("transition"))
  print_corner(model$transition, digits, TRUE, labels = list(from = states, to = states))
  if (!is.null(model$covariates$transition)) {
    moves <- outer(states, states, paste, sep = " -> ")
    print_logit(model$covariates$transition, "Transition log-odds", moves, digits)
  }
  responses <- responses_of(model)
  for (k in seq_along(responses)) {
    title <- paste(c("\nEmission", responses[[k]]$name), collapse = " of ")
    print_emission(emissions_of(model)[[k]], title, states, digits)
  }
}

#' @export
print.hmmkit_model <- function(x, digits = 4, ...) {
  check_model(x, "x")
  digits <- check_digits(digits)
  say("Hidden Markov model with ", counted(length(x$states), "state"))
  reading("model", {
    if (inherits(x, "hmmkit_fit")) {
      print_fit_header(x)
    }
    print_parts(x, digits)
  })
  invisible(x)
}
