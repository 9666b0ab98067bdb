#' Fit a hidden Markov model
#'
#' Finds the maximum likelihood model. Unless it is given a start, it tries many, drawn from the
#' data and at random, and drops the weaker ones early. A start whose variance collapses on a few
#' values never beats a sound one. [set.seed()] fixes the result.
#'
#' @section Formulas:
#' `y ~ x` gives each state its own regression, as [glm()] would, on the mean of the normal,
#' multivariate normal and t, the mean log of the lognormal, the log mean of the Poisson, negative
#' binomial and gamma, the log scale of the Weibull, the log-odds of the binomial, and the log-odds
#' against the first symbol of the categorical. The other families take no covariates. A response's
#' formula may have an offset. `scale()`, `poly()` and splines keep what they learnt from the fit's
#' data; other expressions, such as `y - mean(y)`, are worked out again on new data.
#' `cbind(a, b) ~ 1` is multivariate, and `list(a ~ 1, b ~ x)` has responses that are independent
#' given the state.
#'
#' `transition = ~ x` is a multinomial logit for each row of the matrix, against staying. Row t's
#' covariates drive the move into t. `initial = ~ x` is a logit against the first state, on the
#' first row of each sequence. A covariate may be missing only where it is not used. Transitions
#' with covariates have no one stationary distribution, so they rule out `initial = "stationary"`.
#'
#' @section The order of the states:
#' States found from automatic starts are sorted by the mean of the first response, taken over the
#' data's covariates. For symbols that is the mean position among them, for a multivariate response
#' the mean of its first variable, for angles the mean cosine, and for a custom family its first
#' parameter. They are left alone where `fixed`, `tied`, `initial` or `known_states` tell them
#' apart.
#'
#' @section Collapse:
#' The likelihood of a continuous family grows without bound as a state shrinks onto tied values. A
#' standard deviation is therefore kept above 1e-4 of the median gap between distinct values (1e-7
#' in a regression), and a relative spread above 1e-5. A start that reaches such a floor, or whose
#' state is a narrow spike on fewer than five observations, wins only if all do, with a warning.
#'
#' @section Clusters:
#' With `cluster`, the sequences are shared among the workers once, and only parameters and
#' statistics travel in each iteration. `data` may instead be `function(worker, n_workers)`, which
#' each worker calls to load its own sequences; `id`, `weights` and `known_states` must then be
#' column names, and the fit holds no data. Automatic starts are raced on a sample on this machine.
#' If a worker dies, the error has the last good model in its field `model`. After that or an
#' interrupt, make a new cluster, since answers may still be on their way.
#'
#' An iteration costs a few milliseconds more on a local cluster. From about 15 states, its
#' messages outgrow one write, and a socket then waits 40 ms or more unless both ends have
#' `options(socketOptions = "no-delay")` when it opens. Set that here, and pass
#' `rscript_args = c("-e", shQuote("options(socketOptions = 'no-delay')"))` to `makeCluster()`.
#'
#' @param x What to fit: data (as in [hmm_loglik()]), a formula or a list of formulas, or a model to
#'   start from. Zeros among a start's probabilities are structural: they stay zero and are not
#'   counted as parameters. Zeros that an earlier fit estimated are free to move, and such a fit
#'   hands on its constraints and weights.
#' @param data The data for a formula or a model.
#' @param n_states The number of states.
#' @param ... Must be empty.
#' @param family For each response, a name, an [hmm_family()] or an [emit_custom()]: several in a
#'   vector or a `list()`, in order or by name. By default labels are categorical, numbers normal,
#'   and several numeric columns multivariate normal. Exact zeros under a positive family add a mass
#'   at zero, with a message.
#' @param initial `"free"` (the default), `"stationary"`, a fixed vector, or a formula.
#' @param transition A formula, or `NULL` for a constant matrix.
#' @param ar How many earlier values of each normal, t or multivariate normal response enter its
#'   mean. Lags never cross sequences. The likelihood conditions on the first `ar` rows of each, and
#'   on rows that follow a missing value: these count as missing.
#' @param known_states A column name or a vector of states, `NA` where unknown. The likelihood is
#'   then joint with them. Labels name the states, in sorted order or that of a factor's levels.
#' @param weights One for each sequence, or a column that is constant within each. A weight of 2
#'   counts a sequence twice, and 0 leaves it out.
#' @param fixed Parameters that keep their values: a named vector or list such as
#'   `c("transition[1,2]" = 0, sd = 1)` or, with a start, just their names. Names are those of
#'   [coef()][coef.hmmkit_model], or a whole block such as `"sd"`, or a term of a formula such as
#'   `"x"` or `"ar1"`.
#' @param tied Parameters that share a value. A block or term, such as `"sd"`, is tied across the
#'   states; in the transitions, that joins the moves into one state. Single names in one vector are
#'   tied to each other, and a list gives several such sets.
#' @param pseudocount Added to the expected count of each possible transition and symbol that has no
#'   covariates. `trace` then includes the log-prior that this amounts to.
#' @param start A model to start from, when `x` is a formula. New slopes start at zero.
#' @param method `"auto"` is EM with quasi-Newton acceleration. `"em"` is plain Baum-Welch, one
#'   update an iteration; an update with no closed form is one scoring step. `"viterbi"` fits to the
#'   best path alone, whose log-probability is then the `trace`.
#' @param n_starts The number of automatic starts. The default is 12 for each state, but at most 64;
#'   small data get more, up to 200.
#' @param max_iter The most iterations for one start, 2000 by default. 0 returns the start.
#' @param tol It stops when the log-likelihood rises by less than this. 0 runs all `max_iter`.
#' @param progress Whether long fits show a progress bar.
#' @param cluster A cluster of the parallel package, with hmmkit installed on its workers.
#' @inheritParams hmm_loglik
#' @return A model of class `hmmkit_fit`, with the further fields `loglik`; `trace`, its value at
#'   the start and after each iteration; `iterations`; `converged`; and `starts`, a data frame with
#'   each `start`'s `loglik`, `iterations` and `outcome` (`"converged"`, `"unfinished"`,
#'   `"dropped"`, `"collapsed"` or `"failed"`), the `rows` that it was judged on, and whether it is
#'   the `best`. In a regression, `emission$coefficients` takes the place of the parameter that it
#'   predicts. The chain's are `covariates$transition$coefficients` and
#'   `covariates$initial$coefficients`. All are in the data's units.
#' @seealso [summary()][summary.hmmkit_model], [vcov()][vcov.hmmkit_fit], [hmm_select()],
#'   [hmm_decode()], [hmm_forecast()], and [hmm_last_fit()] after an interrupt.
#' @examples
#' set.seed(1)
#' hmm_fit(faithful$waiting, n_states = 2)
#'
#' inventions <- data.frame(count = as.vector(discoveries))
#' hmm_fit(count ~ 1, inventions, n_states = 2, family = "poisson", initial = "stationary")
#'
#' roads <- as.data.frame(Seatbelts)
#' fit <- hmm_fit(DriversKilled ~ law, roads, n_states = 2, transition = ~kms, tied = "law")
#' coef(fit)
#' @export
hmm_fit <- function(
  x,
  data = NULL,
  n_states = NULL,
  ...,
  family = NULL,
  id = NULL,
  initial = NULL,
  transition = NULL,
  ar = NULL,
  known_states = NULL,
  weights = NULL,
  fixed = NULL,
  tied = NULL,
  pseudocount = NULL,
  start = NULL,
  method = "auto",
  n_starts = NULL,
  max_iter = NULL,
  tol = 1e-9,
  unknown = "error",
  threads = NULL,
  progress = interactive(),
  cluster = NULL
) {
  check_no_dots(...)
  if (missing(x)) {
    stop_missing("x")
  }
  settings <- mget(setting_names)
  if (!describes_model(x)) {
    settings$n_states <- states_after_data(data, n_states)
    settings$x <- NULL
    data <- x
  }
  fit_data(settings[!vapply(settings, is.null, TRUE)], data, cluster)
}

setting_names <- setdiff(names(formals(hmm_fit)), c("data", "...", "cluster"))

# When `x` is the data, a number in second place is `n_states`.
states_after_data <- function(data, n_states) {
  if (!is.null(data) && (!is.null(n_states) || !is.numeric(data))) {
    abort("argument", "`x` is data, so `data` must be left out.", hint = "Or make `x` a formula.")
  }
  n_states %||% data
}

describes_model <- function(x) {
  inherits(x, "hmmkit_model") || length(formulas_in(x)) > 0
}

formulas_in <- function(x) {
  if (is_formula(x)) {
    list(x)
  } else if (is_pieces(x) && length(x) > 0 && is_formula(x[[1]])) {
    x
  }
}

# `settings` are the arguments of hmm_fit() that are not NULL. Read them with `[[`.
fit_data <- function(settings, data, cluster = NULL) {
  if (inherits(settings[["x"]], "hmmkit_fit")) {
    settings <- with_inherited_settings(settings, data)
    data <- data %||% own_data(settings$x)
  }
  workers <- start_workers(cluster)
  on.exit(release_workers(workers))
  if (is.function(data)) {
    return(fit_observations(settings, load_on_workers(workers, data, settings), workers))
  }
  gathered <- gather_variables(settings, data)
  settings <- gathered$settings
  obs <- as_observations(
    gathered$data,
    settings[["id"]],
    if (is.null(settings[["x"]])) "x" else "data"
  )
  obs <- with_row_extras(obs, settings[["known_states"]], settings[["weights"]])
  fit_observations(settings, obs, workers, gathered$data)
}

fit_observations <- function(settings, obs, workers = NULL, data = NULL) {
  control <- fit_control(settings)
  problem <- if (is.null(workers)) tidy_problem(settings, obs, control)
  start <- problem$model %||% given_start(settings, control)
  problem <- problem %||% initial_problem(settings, obs, start, control)
  if (!is.null(start) && control$max_iter > 0 && is.null(obs$known)) {
    warn_if_identical(problem$model)
  }
  outcome <- run_fit(problem, is.null(start), control, workers)
  fit <- new_fit(problem, outcome, stored_settings(settings, obs), data)
  fit$nobs <- workers$nobs
  if (!is.null(outcome$stopped_by)) {
    the$last_fit <- fit
    stop_fit(outcome$stopped_by, problem, fit)
  }
  if (control$method == "viterbi") {
    fit$loglik <- full_loglik(problem, outcome$parameters, workers)
  }
  order <- if (is.null(start) && is.null(obs$known)) state_order(fit, obs)
  fit <- reorder_fit(fit, order)
  if (control$max_iter > 0) {
    outcome$narrow_state <- match(outcome$narrow_state, order %||% seq_along(fit$states))
    keep <- function(condition) assign("last_fit", fit, the)
    withCallingHandlers(review_fit(fit, problem, outcome, control), interrupt = keep)
  }
  fit
}
