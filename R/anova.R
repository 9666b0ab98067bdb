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

observed_values <- function(fit) {
  obs <- model_observations(fit)
  responses <- lapply(seq_along(emissions_of(fit)), function(k) {
    c(unname(as.matrix(whole(raw_response(k, fit, obs)))))
  })
  list(responses, unname(obs$lengths), obs$order, obs$weights, as.character(obs$known))
}

# Why the test of `small` within `large` is invalid, or "".
test_fault <- function(small, large) {
  if (!has_same_observations(small, large)) {
    "the fits are not to the same observations"
  } else if (length(small$states) != length(large$states)) {
    "the numbers of states differ, so the statistic is not chi-squared; use AIC or BIC"
  } else if (!maximizes_likelihood(small) || !maximizes_likelihood(large)) {
    "Viterbi training and pseudocounts do not maximise the likelihood"
  } else if (!is_nested(small, large)) {
    "the models are not nested"
  } else if (boundary_count(small) > boundary_count(large)) {
    "the smaller model lies on the boundary of the larger"
  } else if (!has_free_initial(small) && has_free_initial(large) && min(large$initial) < 1e-5) {
    "the free initial distribution is estimated on its boundary"
  } else if (large$loglik < small$loglik - 1e-6) {
    "the larger model fits worse, so it is not nested or not at its maximum"
  } else {
    ""
  }
}

has_same_observations <- function(small, large) {
  nobs(small) == nobs(large) &&
    (!holds_data(small, large) || isTRUE(all.equal(observed_values(small), observed_values(large))))
}

maximizes_likelihood <- function(fit) {
  control <- fit_control(fit$settings)
  control$method != "viterbi" && control$pseudocount == 0
}

has_free_initial <- function(fit) {
  !isTRUE(fit$stationary) && !1 %in% fit$constraints$fixed
}

is_nested <- function(small, large) {
  all(
    degrees_of_freedom(small) < degrees_of_freedom(large),
    isTRUE(small$stationary) >= isTRUE(large$stationary),
    meets_constraints(unname(coef(small)[names(coef(large))]), large$constraints),
    contains_families(emissions_of(large), emissions_of(small))
  ) &&
    (!holds_data(small, large) || spans_designs(large, small))
}

contains_families <- function(large, small) {
  contains <- function(outer, inner) {
    identical(inner$family, outer$family) &&
      (outer[["covariance"]] %||% "full") %in% c("full", inner[["covariance"]])
  }
  length(small) == length(large) && all(unlist(Map(contains, large, small)))
}

# Whether each linear predictor of `small` is one that `large` can take, as poly(x, 2) can take x.
spans_designs <- function(large, small) {
  inner <- refit_problem(small)
  outer <- refit_problem(large)
  is_spanned <- function(block) {
    rows <- used_rows(inner$spec, block)
    rows <- evenly_spaced(rows, 5000)
    designs <- lapply(list(inner, outer), function(problem) {
      design <- spec_part(problem$spec, design_path(block))$design
      x <- if (is.null(design)) matrix(1, length(rows)) else take(design$x, rows)
      list(x = x, offset = design$offset[rows] %||% 0)
    })
    wanted <- cbind(designs[[1]]$x, designs[[1]]$offset - designs[[2]]$offset)
    all(abs(qr.resid(qr(designs[[2]]$x), wanted)) <= 1e-6 * max(abs(wanted)))
  }
  regressions <- Filter(function(block) !is.null(block$terms), c(inner$blocks, outer$blocks))
  all(vapply(regressions, is_spanned, TRUE))
}

# How many probabilities, components or zero masses a model lacks by construction.
boundary_count <- function(fit) {
  table <- parameter_table(fit)
  held <- held_parameters(fit, table)
  roles <- unlist(lapply(fit$covariates, `[[`, "roles"))
  sum(table$value[held] == 0 & is_probability(table$link[held]), roles == role_impossible) -
    sum(table$field %in% c("zero_mass", "weight"))
}
