#' Compare numbers of states
#'
#' @param x,data,... Passed to [hmm_fit()].
#' @param n_states The numbers of states to fit.
#' @param criterion What picks the best fit. A fit with a collapsed state is never the best, unless
#'   all are.
#' @return A list of class `hmmkit_selection`: a `table` with a row for each fit (`n_states`, `df`,
#'   `loglik`, `AIC`, `BIC`, `converged` and `collapsed`), the `fits` named by their numbers of
#'   states, and the `best` of them.
#' @examples
#' choice <- hmm_select(as.vector(discoveries), n_states = 1:3, family = "poisson")
#' choice
#' choice$best
#' @export
hmm_select <- function(x, data = NULL, n_states = 1:5, ..., criterion = c("BIC", "AIC")) {
  criterion <- check_choice(criterion, c("BIC", "AIC"), "criterion")
  if (missing(x)) {
    stop_missing("x")
  }
  if (!describes_model(x) && !is.null(data)) {
    n_states <- states_after_data(data, if (!missing(n_states)) n_states)
    data <- NULL
  }
  n_states <- sort(unique(check_counts(n_states, "n_states")))
  fits <- list()
  for (n in n_states) {
    # Messages are about the data, so the first fit has given them all.
    once <- if (length(fits) == 0) identity else suppressMessages
    fits[[as.character(n)]] <- once(naming_size(n, hmm_fit(x, data, n, ...)))
  }
  table <- do.call(rbind, unname(lapply(fits, fit_criteria)))
  table$converged <- unname(vapply(fits, `[[`, TRUE, "converged"))
  table$collapsed <- unname(vapply(
    fits,
    function(fit) fit$starts$outcome[fit$starts$best] == "collapsed",
    TRUE
  ))
  best <- fits[[order(table$collapsed, table[[criterion]])[1]]]
  structure(
    list(table = table, fits = fits, best = best, criterion = criterion),
    class = "hmmkit_selection"
  )
}

# Says which of the fits a warning is about.
naming_size <- function(n, expr) {
  withCallingHandlers(expr, hmmkit_warning = function(warning) {
    warn("With ", counted(n, "state"), ": ", conditionMessage(warning))
    invokeRestart("muffleWarning")
  })
}

#' @export
print.hmmkit_selection <- function(x, ...) {
  reading("selection", {
    print(x$table, row.names = FALSE)
    say("\nBest by ", x$criterion, ": ", counted(length(x$best$states), "state"))
  })
  invisible(x)
}

#' @export
as.data.frame.hmmkit_selection <- function(x, ...) {
  x$table
}
