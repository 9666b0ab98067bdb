#' Compare fits by likelihood ratio
#'
#' Each fit is tested against the one with the next fewest parameters. The chi-squared test needs
#' nested models for the same data. It is not valid between different numbers of states, where the
#' smaller model lies on the boundary of the larger and leaves parameters unidentified. Where the
#' test is seen to be invalid, the p-value is `NA` and a warning and the heading say why.
#'
#' @param object,... Two or more fits.
#' @return A data frame of class `anova`.
#' @examples
#' free <- hmm_fit(faithful$waiting, n_states = 2)
#' anova(update(free, tied = "sd"), free)
#' @importFrom stats anova
#' @export
anova.hmmkit_fit <- function(object, ...) {
  fits <- lapply(list(object, ...), check_fit, "...")
  if (length(fits) < 2) {
    abort("argument", "`anova()` needs two or more fits to compare.")
  }
  labels <- vapply(
    as.list(substitute(list(object, ...)))[-1],
    function(x) if (is.name(x)) as.character(x) else "",
    ""
  )
  labels <- make.unique(ifelse(labels == "", paste("Model", seq_along(fits)), labels))
  table <- do.call(rbind, lapply(fits, fit_criteria))
  order <- order(table$df)
  fits <- fits[order]
  table <- table[order, ]
  rownames(table) <- labels[order]
  table$Chisq <- c(NA, 2 * diff(table$loglik))
  table$Df <- c(NA, diff(table$df))
  faults <- c("", unlist(Map(test_fault, fits[-length(fits)], fits[-1])))
  table$`Pr(>Chisq)` <- ifelse(
    faults == "",
    stats::pchisq(pmax(table$Chisq, 0), table$Df, lower.tail = FALSE),
    NA
  )
  notes <- paste0("The test of ", rownames(table), " is not valid: ", faults, ".")[faults != ""]
  lapply(notes, warn)
  structure(
    table,
    heading = c("Likelihood ratio tests", notes, ""),
    class = c("anova", "data.frame")
  )
}

fit_criteria <- function(fit) {
  loglik <- logLik(fit)
  data.frame(
    n_states = length(fit$states),
    df = attr(loglik, "df"),
    loglik = fit$loglik,
    AIC = stats::AIC(loglik),
    BIC = stats::BIC(loglik)
  )
}

response_values <- function(fit) {
  obs <- model_observations(fit, NULL, NULL)
  lapply(seq_along(emissions_of(fit)), function(k) {
    c(unname(as.matrix(whole(raw_response(k, fit, obs)))))
  })
}

# Why the test of `small` within `large` is invalid, or "".
test_fault <- function(small, large) {
  families <- function(fit) unname(vapply(emissions_of(fit), `[[`, "", "family"))
  terms <- function(fit) {
    table <- parameter_table(fit)
    paste(table$owner, table$field, table$term)[!table$term %in% c("", "(Intercept)")]
  }
  has_data <- !is.null(small[["data"]]) && !is.null(large[["data"]])
  faults <- c(
    "the fits are not to the same observations" = nobs(small) != nobs(large) ||
      has_data && !isTRUE(all.equal(response_values(small), response_values(large))),
    "the numbers of states differ, so the statistic is not chi-squared; use AIC or BIC" = length(
      small$states
    ) !=
      length(large$states),
    "the models are not nested" = !identical(families(small), families(large)) ||
      !all(terms(small) %in% terms(large)) ||
      degrees_of_freedom(small) == degrees_of_freedom(large),
    "the smaller model lies on the boundary of the larger" = boundary_count(small) >
      boundary_count(large),
    "the larger model fits worse, so it is not nested or not at its maximum" = large$loglik <
      small$loglik - 1e-6
  )
  c(names(which(faults)), "")[1]
}

# How many probabilities, components or zero masses a model lacks by construction.
boundary_count <- function(fit) {
  table <- parameter_table(fit)
  held <- held_parameters(fit, table)
  roles <- unlist(lapply(fit$covariates, `[[`, "roles"))
  sum(
    table$value[held] == 0 & table$link[held] %in% c("simplex", "logit"),
    roles == role_impossible
  ) -
    sum(table$field %in% c("zero_mass", "weight"))
}
