#' Summarise a model or a fit
#'
#' @param object A model or a fit.
#' @param se Whether to compute standard errors, which takes two passes over the data for each free
#'   parameter. By default it does if that is quick.
#' @param level The level of the confidence intervals.
#' @param ... Must be empty.
#' @return A list of class `hmmkit_summary`. `coefficients` is a matrix of the estimates, with any
#'   standard errors and intervals. `states` has each state's expected `dwell` time in steps,
#'   \eqn{1 / (1 - a_{ii})}, at the average of any covariates, and for a fit its `share` of the rows.
#'   `criteria` has a fit's log-likelihood, AIC and BIC.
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
  result <- list(
    coefficients = cbind(Estimate = estimates),
    states = data.frame(state = object$states, dwell = 1 / unname(leaving)),
    families = stats::setNames(
      vapply(emissions_of(object), describe_family, ""),
      response_names(object)
    )
  )
  if (inherits(object, "hmmkit_fit")) {
    result <- summarize_fit(result, check_fit(object, "object"), se, level)
  }
  structure(result, class = "hmmkit_summary")
}

summarize_fit <- function(result, fit, se, level) {
  result$criteria <- cbind(fit_criteria(fit), nobs = nobs(fit))
  result$states$share <- unname(fit$occupancy / sum(fit$occupancy))
  result[c("converged", "iterations")] <- fit[c("converged", "iterations")]
  result$n_starts <- nrow(fit$starts)
  df <- result$criteria$df
  is_quick <- !is.null(fit[["data"]]) &&
    df <= 500 &&
    df * result$criteria$nobs * length(fit$states) < 2e9
  if (!check_flag(se %||% is_quick, "se")) {
    result$notes <- if (is.null(se)) {
      "Standard errors were left out to save time. Use `se = TRUE` for them."
    }
    return(result)
  }
  estimates <- fit_covariance(fit)
  table <- estimates$table
  errors <- standard_errors(estimates)
  bounds <- wald_interval(table$value, errors, table$link, level)
  colnames(bounds) <- paste0(format(50 * (1 + c(-1, 1) * level), trim = TRUE), "%")
  result$coefficients <- cbind(result$coefficients, `Std. Error` = errors, bounds)
  fixed <- table$name[fit$constraints$fixed]
  result$notes <- c(
    if (length(fixed) > 0) paste0("Fixed: ", listed(fixed), "."),
    boundary_notes(estimates)
  )
  result
}

#' @export
print.hmmkit_summary <- function(x, digits = 4, ...) {
  cat("Hidden Markov model with ", counted(nrow(x$states), "state"), "\n", sep = "")
  cat(paste0("Response ", names(x$families), ": ", x$families, "\n"), sep = "")
  cat("\nParameters:\n")
  shown <- utils::head(x$coefficients, 120)
  text <- ifelse(is.na(shown), "", formatC(shown, digits = digits, format = "g", flag = "#"))
  text[shown %in% 0] <- "0"
  print(sub("[.]$", "", text), quote = FALSE, right = TRUE)
  if (nrow(shown) < nrow(x$coefficients)) {
    cat("(", big(nrow(x$coefficients) - nrow(shown)), " more in `$coefficients`)\n", sep = "")
  }
  writeLines(strwrap(as.character(x$notes), exdent = 2))
  cat("\nStates, with the expected steps in each visit:\n")
  print(utils::head(x$states, 30), digits = digits, row.names = FALSE)
  if (!is.null(x$criteria)) {
    two <- function(name) formatC(x$criteria[[name]], format = "f", digits = 2)
    cat(
      "\nLog-likelihood: ",
      two("loglik"),
      " on ",
      x$criteria$df,
      " df, from ",
      counted(x$criteria$nobs, "observation"),
      "\nAIC: ",
      two("AIC"),
      ", BIC: ",
      two("BIC"),
      "\n",
      if (x$converged) "Converged" else "Stopped, not converged,",
      " after ",
      counted(x$iterations, "iteration"),
      if (x$n_starts > 1) paste0("; the best of ", x$n_starts, " starts"),
      "\n",
      sep = ""
    )
  }
  invisible(x)
}
