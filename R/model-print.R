# Prints a matrix, or its corner if it is large.
print_corner <- function(x, digits, are_probabilities = FALSE, most = c(12, 30)) {
  shown <- as.matrix(x[
    seq_len(min(nrow(x), most[1])),
    seq_len(min(ncol(x), most[2])),
    drop = FALSE
  ])
  if (are_probabilities && all(shown >= 0 & shown <= 1)) {
    # A tiny probability is not a structural zero, and must not look like one.
    text <- formatC(shown, digits = digits, format = "f")
    text[shown == 0] <- "0"
    text[shown > 0 & shown < 0.5 * 10^-digits] <- paste0("<1e-", digits)
    print(text, quote = FALSE, right = TRUE)
  } else {
    print(shown, digits = digits)
  }
  if (any(dim(x) > most)) {
    cat("(the corner of a ", big(nrow(x)), " x ", big(ncol(x)), " table)\n", sep = "")
  }
}

print_logit <- function(logit, title, rows, digits) {
  cat("\n", title, "\n", sep = "")
  free <- logit$roles == role_free
  table <- matrix(logit$coefficients, length(free), dimnames = list(rows, logit$design$columns))
  print_corner(table[c(free), , drop = FALSE], digits)
}

print_parts <- function(model, digits) {
  states <- model$states
  at_average <- function(part) if (!is.null(model$covariates[[part]])) ", at the average covariates"
  cat(
    "\nInitial",
    if (isTRUE(model$stationary)) " (stationary)",
    at_average("initial"),
    "\n",
    sep = ""
  )
  print_corner(matrix(model$initial, 1, dimnames = list("", states)), digits, TRUE)
  if (!is.null(model$covariates$initial)) {
    print_logit(model$covariates$initial, "Initial log-odds", states, digits)
  }
  cat("\nTransition", at_average("transition"), "\n", sep = "")
  transition <- model$transition
  dimnames(transition) <- list(from = states, to = states)
  print_corner(transition, digits, TRUE)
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
  digits <- check_count(digits, "digits", most = 15)
  cat("Hidden Markov model with ", counted(length(x$states), "state"), "\n", sep = "")
  blaming("model", "The model has been damaged.", {
    if (inherits(x, "hmmkit_fit")) {
      print_fit_header(x)
    }
    print_parts(x, digits)
  })
  invisible(x)
}
