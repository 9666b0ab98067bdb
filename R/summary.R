#' Summarise a model or a fit
#'
#' @param object A model or a fit.
#' @param se Whether to compute standard errors, which takes two passes over the data for each free
#'   parameter. By default it does if that is quick.
#' @param level The level of the confidence intervals.
#' @param ... Must be empty.
#' @return A list of class `hmmkit_summary`. `coefficients` is a matrix of the estimates, with any
#'   standard errors, intervals and tests of regression coefficients, and is printed in the `order`
#'   of the states. `states` has each state's expected `dwell` time in steps,
#'   \eqn{1 / (1 - a_{ii})}, at the average of any covariates, its `mean` where no parameter is
#'   that, and for a fit its `share` of the rows. `criteria` has a fit's log-likelihood, AIC and
#'   BIC.
#' @examples
#' summary(hmm_fit(faithful$waiting, n_states = 2))
#' @export
summary.hmmkit_model <- function(object, ..., se = NULL, level = 0.95) {
  check_no_dots(...)
  estimates <- coef(object)
  level <- check_level(level)
  moves <- object$transition
  leaving <- if (isS4(moves)) {
    Matrix::rowSums(moves - Matrix::Diagonal(x = Matrix::diag(moves)))
  } else {
    rowSums(moves * (1 - diag(nrow(moves))))
  }
  means <- implied_means(object)
  result <- list(
    coefficients = cbind(Estimate = estimates),
    order = display_order(parameter_table(object)),
    states = data.frame(state = object$states, dwell = 1 / unname(leaving)),
    families = stats::setNames(
      vapply(emissions_of(object), describe_family, ""),
      response_names(object)
    )
  )
  result$states[names(means)] <- means
  result$has_moving_chain <- !is.null(object$covariates$transition)
  if (inherits(object, "hmmkit_fit")) {
    result <- summarize_fit(result, check_fit(object, "object"), se, level)
  }
  structure(result, class = "hmmkit_summary")
}

# The state means of the responses whose parameters do not show them.
implied_means <- function(model) {
  is_implied <- function(emission) {
    families <- c("gamma", "lognormal", "weibull", "beta", "normal_mixture")
    emission$family %in% families && is.null(emission[["coefficients"]])
  }
  chosen <- which(vapply(emissions_of(model), is_implied, TRUE) & length(model$states) <= 100)
  mean_of <- function(emission) {
    model$emission <- emission
    model$responses <- NULL
    mean_by_state(model, NULL)
  }
  names <- if (length(emissions_of(model)) > 1) paste0(response_names(model), ".mean") else "mean"
  stats::setNames(lapply(emissions_of(model)[chosen], mean_of), names[chosen])
}

# State by state within each block, with a regression's terms side by side.
display_order <- function(table) {
  cell <- sub("]:.*", "]", table$name)
  order(match(table$stem, table$stem), table$state, match(cell, cell))
}

summarize_fit <- function(result, fit, se, level) {
  result$criteria <- cbind(fit_criteria(fit), nobs = nobs(fit))
  result$states$share <- unname(fit$occupancy / sum(fit$occupancy))
  result$outcome <- describe_outcome(fit)
  df <- result$criteria$df
  is_quick <- df <= 500 && df * result$criteria$nobs * length(fit$states) < 2e9
  if (check_flag(se %||% (is_quick && holds_data(fit)), "se")) {
    return(with_inference(result, fit, level))
  }
  if (is.null(se)) {
    result$notes <- if (holds_data(fit)) {
      "Standard errors were left out to save time. Use `se = TRUE` for them."
    } else {
      "There are no standard errors, since the fit does not hold its data."
    }
  }
  result
}

with_inference <- function(result, fit, level) {
  estimates <- fit_covariance(fit)
  table <- estimates$table
  errors <- standard_errors(estimates)
  added <- cbind(
    errors,
    wald_interval(table$value, errors, table$link, level),
    wald_tests(table, errors)
  )
  colnames(added) <- c("Std. Error", interval_labels(level), "z value", "Pr(>|z|)")
  result$coefficients <- cbind(
    result$coefficients,
    added[, seq_len(if (any(table$term != "")) 5 else 3), drop = FALSE]
  )
  result$on_boundary <- estimates$on_boundary
  ties <- vapply(fit$constraints$ties, function(tie) paste(table$name[tie], collapse = " = "), "")
  result$notes <- c(
    if (length(ties) > 0) paste0("Tied: ", listed(ties), "."),
    boundary_notes(estimates)
  )
  result
}

format_coefficients <- function(x, digits) {
  rows <- utils::head(x$order, 120)
  shown <- x$coefficients[rows, , drop = FALSE]
  text <- sub("[.]$", "", formatC(shown, digits = digits, format = "g", flag = "#"))
  text[shown %in% 0] <- "0"
  if (ncol(shown) > 1) {
    # How near such an estimate came to zero depends only on when the search stopped.
    text[x$on_boundary[rows] & shown[, 1] > 0 & shown[, 1] < 1e-5, 1] <- "<1e-5"
    is_fixed <- shown[, 2] %in% 0
    text[is_fixed, -1] <- ""
    text[is_fixed, 2] <- "fixed"
  }
  if (ncol(shown) == 6) {
    text[, 5] <- formatC(shown[, 5], digits = 2, format = "f")
    text[, 6] <- vapply(shown[, 6], format.pval, "", digits = 3)
  }
  replace(text, is.na(shown), "")
}

#' @export
print.hmmkit_summary <- function(x, digits = 4, ...) {
  digits <- check_digits(digits)
  reading("summary", {
    say("Hidden Markov model with ", counted(nrow(x$states), "state"))
    writeLines(paste0("Response ", names(x$families), ": ", x$families))
    print_coefficients(x, digits)
    at <- if (x$has_moving_chain) ", at the average covariates"
    share <- if (!is.null(x$criteria)) "; share: of the rows"
    say("\nStates (dwell: expected steps in a visit", at, share, "):")
    print(utils::head(x$states, 30), digits = digits, row.names = FALSE)
    if (!is.null(x$criteria)) {
      print_criteria(x$criteria)
      say("The fit ", x$outcome)
    }
  })
  invisible(x)
}

print_coefficients <- function(x, digits) {
  say("\nParameters:")
  shown <- format_coefficients(x, digits)
  print(shown, quote = FALSE, right = TRUE)
  if (nrow(shown) < nrow(x$coefficients)) {
    say("(", big(nrow(x$coefficients) - nrow(shown)), " more in `$coefficients`)")
  }
  writeLines(strwrap(as.character(x$notes), exdent = 2))
}

print_criteria <- function(criteria) {
  two <- function(name) formatC(criteria[[name]], format = "f", digits = 2)
  rows <- counted(criteria$nobs, "observation")
  say("\nLog-likelihood: ", two("loglik"), " on ", criteria$df, " df, from ", rows)
  say("AIC: ", two("AIC"), ", BIC: ", two("BIC"))
}
